// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of timeouts and keys in a driven loop, which has its own sleep and its own clock. */
#include "probe.h"

#define NEVER		TICKWHEEL_NEVER
#define DRIVEN_KEYS	(TICKWHEEL_KEYED | TICKWHEEL_DRIVEN)
#define MANY		2000

/* The calls must work both with TICKWHEEL_DRIVEN and without it. */
#define for_each_form(driven) \
	for (unsigned int driven = 0; driven <= TICKWHEEL_DRIVEN; driven += TICKWHEEL_DRIVEN)

static uint64_t sleep_until(struct tickwheel *tw, uint64_t next)
{
	uint64_t now = tickwheel_now(tw);

	assert_at_most(next, now + PATIENCE_NS);
	if (next > now)
		sleep_ns(next - now);
	return tickwheel_now(tw);
}

static const char *run_at(uint64_t now)
{
	assert_in_range(tickwheel_timeouts_run_at(rig.loop, now, 256), 0, 1);
	return rig_trail();
}

TEST(next_is_the_tick_of_the_earliest_deadline)
{
	for_each_form(driven) {
		rig_open(.flags = TICKWHEEL_CLOCK_MANUAL | driven);
		assert_int_equal(tickwheel_timeouts_next(rig.loop), NEVER);
		probe_start('a', HOUR);
		assert_int_equal(tickwheel_timeouts_next(rig.loop), HOUR);
		probe_start('b', SEC + 1);
		assert_int_equal(tickwheel_timeouts_next(rig.loop), SEC + MSEC);
		probe_start('c', 0);
		assert_int_equal(tickwheel_timeouts_next(rig.loop), 0);
		assert_string_equal(run_at(0), "c");
		assert_int_equal(tickwheel_timeouts_next(rig.loop), SEC + MSEC);
		handle_advance(rig.tw, SEC + MSEC);
		assert_string_equal(run_at(SEC + MSEC), "b");
		assert_int_equal(tickwheel_timeouts_next(rig.loop), HOUR);
		tickwheel_timeout_stop(rig.loop, TIMEOUT('a'));
		assert_int_equal(tickwheel_timeouts_next(rig.loop), NEVER);
		rig_close();
	}
}

TEST(a_run_goes_by_the_time_that_it_is_handed)
{
	for_each_form(driven) {
		rig_open(.flags = TICKWHEEL_CLOCK_MANUAL | driven);
		probe_start('a', SEC);
		probe_start('b', 2 * SEC);
		handle_advance(rig.tw, HOUR);
		assert_string_equal(run_at(SEC), "a");
		assert_int_equal(tickwheel_timeouts_now(rig.loop), SEC);
		assert_at_most(tickwheel_timeouts_next(rig.loop), 2 * SEC);
		assert_string_equal(run_at(SEC - MSEC), "");
		assert_int_equal(tickwheel_timeouts_now(rig.loop), SEC);
		assert_string_equal(run_at(2 * SEC), "b");
		rig_close();
	}
}

static void drive_timeouts(unsigned int flags)
{
	unsigned int turns = 0;
	uint64_t start;

	rig_open(.flags = flags);
	start = tickwheel_timeouts_now(rig.loop);
	probe_start('a', 30 * MSEC);
	probe_start('b', 10 * MSEC);
	for (; tickwheel_timeouts_count(rig.loop); turns++) {
		uint64_t deadline = start + (PROBE('b')->runs ? 30 : 10) * MSEC;
		uint64_t next = tickwheel_timeouts_next(rig.loop), now;

		assert_at_most(next, deadline + MSEC);
		now = sleep_until(rig.tw, next);
		assert_in_range(tickwheel_timeouts_run_at(rig.loop, now, 2), 0, 1);
		assert_true(!PROBE('a')->runs || now >= start + 30 * MSEC);
		assert_true(!PROBE('b')->runs || now >= start + 10 * MSEC);
	}
	assert_string_equal(rig_trail(), "ba");
	assert_at_most(turns, 6);
	if (handle_info(rig.tw).flags & TICKWHEEL_DRIVEN)
		assert_int_equal(handle_info(rig.tw).expiries, 0);
	rig_close();
}

static void drive_on_real_clocks(void *arg UNUSED)
{
	for_each_form(driven) {
		drive_timeouts(driven);
		drive_timeouts(driven | TICKWHEEL_CLOCK_BOOTTIME);
		drive_timeouts(driven | TICKWHEEL_CLOCK_REALTIME);
	}
}

TEST(a_loop_that_sleeps_until_next_misses_no_timeout_and_sets_no_timer)
{
	drive_on_real_clocks(NULL);
}

TEST(a_driven_loop_in_a_time_namespace_misses_no_timeout)
{
	needs_guest("it makes a time namespace");
	in_time_namespace(1000 * SEC, -100 * (int64_t)MSEC, drive_on_real_clocks, NULL);
}

TEST(keys_are_taken_at_their_ticks_and_next_is_seldom_early)
{
	for_each_form(driven) {
		struct tickwheel *tw = handle_open(.flags = TICKWHEEL_KEYED | driven |
							    TICKWHEEL_CLOCK_MANUAL);
		unsigned int claimed = 0, turns = 0;
		struct tickwheel_ticket tickets[16];
		uint64_t seed = random_seed();

		assert_int_equal(tickwheel_key_next(tw), NEVER);
		for (uint32_t key = 0; key < MANY; key++)
			tickwheel_key_set(tw, key, (1 + random_below(&seed, 100000)) * MSEC);
		for (uint64_t next, now = 0; (next = tickwheel_key_next(tw)) != NEVER; turns++) {
			int count;

			now = next > now ? next : now;
			handle_advance_to(tw, now);
			count = tickwheel_key_take_at(tw, now, tickets, ARRAY_SIZE(tickets));
			assert_in_range(count, 0, ARRAY_SIZE(tickets));
			while (count--) {
				assert_int_equal(tickets[count].deadline_ns, now);
				claimed += tickwheel_key_claim(tw, &tickets[count], NEVER);
			}
		}
		assert_int_equal(claimed, MANY);
		assert_at_most(turns, MANY + MANY / 10);
		tickwheel_close(tw);
	}
}

TEST(driven_keys_on_a_real_clock_set_no_timer)
{
	struct tickwheel *tw = handle_open(.flags = DRIVEN_KEYS);
	uint64_t deadline = tickwheel_now(tw) + 10 * MSEC, now;
	struct tickwheel_ticket ticket;

	tickwheel_key_set(tw, 1, deadline + HOUR);
	tickwheel_key_set(tw, 700, deadline);
	do {
		assert_at_most(tickwheel_key_next(tw), deadline + MSEC);
		now = sleep_until(tw, tickwheel_key_next(tw));
	} while (!tickwheel_key_take_at(tw, now, &ticket, 1));
	assert_int_equal(ticket.key, 700);
	assert_at_least(tickwheel_now(tw), deadline);
	assert_int_equal(handle_info(tw).expiries, 0);
	assert_int_equal(tickwheel_key_take_at(tw, now, &ticket, 1), 0);
	assert_costs(tickwheel_key_take_at(tw, now, &ticket, 1), 0, 0);
	assert_costs(tickwheel_key_next(tw) > now, true, 0);
}

TEST(a_driven_wheel_refuses_to_wait_and_a_local_one_has_no_descriptor)
{
	int fd = lowest_free_fd();
	struct tickwheel_ticket ticket;

	rig_open(.flags = TICKWHEEL_DRIVEN);
	assert_int_equal(tickwheel_timeouts_run(rig.loop, 1, -1), -EOPNOTSUPP);
	assert_int_equal(tickwheel_key_wait(rig.tw, &ticket, 1, SEC), -EOPNOTSUPP);
	assert_int_equal(tickwheel_interrupt(rig.tw), -EOPNOTSUPP);
	assert_int_equal(tickwheel_key_take_at(rig.tw, 0, &ticket, 0), -EINVAL);
	if (tickwheel_is_local(rig.tw)) {
		assert_int_equal(tickwheel_fd(rig.tw), -EOPNOTSUPP);
		assert_int_equal(lowest_free_fd(), fd);
	}
	probe_start('a', 0);
	assert_int_equal(tickwheel_timeouts_run(rig.loop, 1, 0), 0);
	assert_string_equal(rig_trail(), "a");
}

TEST(only_a_keyed_wheel_is_driven)
{
	struct tickwheel *tw = handle_open();
	struct tickwheel_ticket ticket;

	assert_refused(&CONFIG(.flags = TICKWHEEL_DRIVEN | backend_flag()), EINVAL);
	assert_int_equal(tickwheel_key_take_at(tw, 0, &ticket, 1), -EOPNOTSUPP);
}

TEST_MAIN()
