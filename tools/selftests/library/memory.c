// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of the memory that a burst of timers takes through the library, and that it goes back. */
#include <sys/resource.h>

#include "probe.h"

#define BURST	1000000
#define MB	(1024 * 1024ULL)
#define LITTLE	(2 * MB)

static uint64_t resident_at_start;

/* The arrays of the test itself are shared memory, which this does not count. */
static uint64_t resident_growth(void)
{
	uint64_t now = resident_bytes();

	return now > resident_at_start ? now - resident_at_start : 0;
}

/* Checks the wheel's own count of its memory, and for a local wheel the kernel's count too. */
static void assert_holds(struct tickwheel *tw, uint64_t least, uint64_t most)
{
	uint64_t held = handle_info(tw).memory_bytes, growth = resident_growth();

	note("the wheel holds %llu KB; the process grew by %llu KB",
	     (unsigned long long)held / 1024, (unsigned long long)growth / 1024);
	assert_in_range(held, least, most);
#ifndef __GLIBC__
	/* musl's malloc() adds a seventh to each allocation of a page. */
	most += most / 7;
#endif
	assert_in_range(growth, tickwheel_is_local(tw) ? least : 0, most);
}

TEST(keys_cost_twelve_bytes_each_until_a_trim_that_keeps_the_deadlines)
{
	struct tickwheel *tw;

	resident_at_start = resident_bytes();
	tw = handle_open_keyed();
	assert_holds(tw, 0, 256 * 1024);
	for (int round = 1; round <= 2; round++) {
		for (int key = 0; key < BURST; key++)
			tickwheel_key_set(tw, key, round * HOUR);
		handle_advance(tw, SEC);
		assert_int_equal(keys_claim_all(tw), 0);
		assert_holds(tw, 8 * BURST, 12 * BURST);
		for (int key = 0; key < BURST; key++)
			if (key != BURST / 3)
				tickwheel_key_clear(tw, key);
		assert_int_equal(tickwheel_trim(tw), 0);
		assert_holds(tw, 0, LITTLE);
		key_expect_at(tw, BURST / 3, round * HOUR);
	}
}

static void cancel_all(struct tickwheel *tw, const uint64_t *ids, size_t count)
{
	struct tickwheel_op ops[250];

	for (; count; count -= ARRAY_SIZE(ops)) {
		for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
			tickwheel_prep_cancel(&ops[i], *ids++);
		assert_int_equal(tickwheel_submit(tw, ops, ARRAY_SIZE(ops)), ARRAY_SIZE(ops));
	}
}

TEST(a_trim_gives_back_cancelled_ids_and_they_stay_dead)
{
	uint64_t *ids = guarded_alloc(BURST * sizeof(*ids)), survivor;
	struct tickwheel *tw;

	resident_at_start = resident_bytes();
	tw = handle_open_manual();
	handle_fill(tw, BURST, HOUR, 0, ids);
	survivor = handle_add(tw, SEC);
	assert_holds(tw, 16 * BURST, 48 * BURST);
	cancel_all(tw, ids, BURST);
	assert_int_equal(tickwheel_trim(tw), 0);
	assert_holds(tw, 0, LITTLE);

	handle_fill(tw, 5000, HOUR, 0, NULL);
	for (int i = 0; i < BURST; i += 997)
		assert_int_equal(tickwheel_reset(tw, ids[i], 2 * HOUR, 0, 0), -ENOENT);
	handle_expect_at(tw, survivor, SEC);
	handle_advance_to(tw, HOUR);
	assert_int_equal(handle_drain(tw), 5000);
}

static unsigned int released;

static void release(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	tickwheel_timeout_release(loop, timeout);
	released++;
}

static struct tickwheel_timeout *start_burst(size_t count, int64_t delay)
{
	struct tickwheel_timeout *timeouts = guarded_alloc(count * sizeof(*timeouts));

	resident_at_start = resident_bytes();
	rig_open_manual();
	for (size_t i = 0; i < count; i++) {
		if (tickwheel_timeout_init(rig.loop, &timeouts[i], release))
			fail();
		tickwheel_timeout_start(rig.loop, &timeouts[i], delay);
	}
	assert_runs_after(0, "");
	assert_holds(rig.tw, 8 * count, 48 * count);
	return timeouts;
}

TEST(timeouts_give_memory_back_by_themselves_though_the_last_one_stays)
{
	struct tickwheel_timeout *timeouts = start_burst(BURST, HOUR);

	for (int i = 0; i < BURST - 1; i++)
		tickwheel_timeout_release(rig.loop, &timeouts[i]);
	assert_runs_after(0, "");
	assert_holds(rig.tw, 0, LITTLE);
	released = 0;
	assert_runs_after(HOUR, "");
	assert_int_equal(released, 1);
}

TEST(timeouts_give_memory_back_after_a_burst_that_all_ran)
{
	start_burst(BURST / 5, SEC);
	released = 0;
	assert_runs_after(SEC, "");
	assert_int_equal(released, BURST / 5);
	assert_runs_after(0, "");
	assert_holds(rig.tw, 0, LITTLE);
}

static void run_without_memory(void *arg)
{
	struct tickwheel_timeout *timeouts = arg;
	unsigned int count = 0;
	int err;

	rig_open_manual();
	assert_ok(setrlimit(RLIMIT_AS, &(struct rlimit) { 0, 0 }));
	while (!(err = tickwheel_timeout_init(rig.loop, &timeouts[count], release)))
		assert_at_most(++count, BURST - 1);
	assert_int_equal(err, -ENOMEM);
	assert_at_least(count, 1);

	released = 0;
	for (unsigned int i = 0; i < count; i++)
		tickwheel_timeout_start(rig.loop, &timeouts[i], i % 2 * SEC);
	probe_start('a', SEC);
	assert_runs_after(SEC, "a");
	assert_int_equal(released, count);
}

TEST(without_memory_only_setting_up_fails_and_all_that_were_set_up_run)
{
	in_child(run_without_memory, guarded_alloc(BURST * sizeof(struct tickwheel_timeout)));
}

TEST_MAIN()
