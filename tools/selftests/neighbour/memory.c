// SPDX-License-Identifier: GPL-2.0
// runs: icount
/* Tests of a wheel's memory as its cgroup sees it. */
#include <signal.h>

#include "cgroup.h"
#include "meter.h"

#define MB	(1 << 20)
#define MILLION	1000000

struct sample {
	struct tickwheel_setup setup;
	uint32_t wheels, timers;
};

/* Charges are made in batches, so it takes many small wheels to see the cost of one. */
static void compare(void *arg)
{
	const struct sample *sample = arg;
	uint64_t before, reported = 0, cost;

	cgroup_join();
	before = cgroup_charged();
	for (uint32_t i = 0; i < sample->wheels; i++) {
		int fd = wheel_open_with(sample->setup);
		struct either wheel = { .fd = fd, .keyed = sample->setup.flags, .key_step = 1 };

		if (sample->timers) {
			assert_int_equal(tickwheel_adopt(fd, 0, &wheel.tw), 0);
			either_fill(&wheel, sample->timers, HOUR + tickwheel_now(wheel.tw), USEC);
		}
		reported += wheel_info(fd).memory_bytes;
	}
	cost = cgroup_charged() - before;
	note("%u slots, %u timers: %.1f KB reported, %.1f KB charged",
	     sample->setup.slots ?: TICKWHEEL_DEFAULT_SLOTS, sample->timers,
	     reported / 1024.0 / sample->wheels, cost / 1024.0 / sample->wheels);
	assert_in_range(reported, cost * 9 / 10, cost * 11 / 10);
}

TEST_EITHER(report_their_memory_within_a_tenth_of_the_charge)
{
	struct sample samples[] = {
		{ { .flags = kind }, 200, 0 },
		{ { .flags = kind, .slots = 2, .levels = 1 }, 500, 0 },
		{ { .flags = kind, .slots = 1024, .levels = 3 }, 60, 0 },
		{ { .flags = kind, .slots = TICKWHEEL_MAX_SLOTS, .levels = 2 }, 3, 0 },
		{ { .flags = kind }, 1, MILLION },
	};

	meter_prepare();
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		in_child(compare, &samples[i]);
		cgroup_remove();
	}
}

static void come_and_go(void *arg UNUSED)
{
	struct either wheel;
	uint64_t before, full, left;

	cgroup_join();
	before = cgroup_charged();
	wheel = either_open(.flags = TICKWHEEL_CLOCK_MANUAL);
	either_fill(&wheel, MILLION, MSEC, 0);
	full = cgroup_charged() - before;
	wheel_advance(wheel.fd, MSEC);
	assert_int_equal(either_drain(&wheel), MILLION);
	assert_int_equal(tickwheel_trim(wheel.tw), 0);
	left = cgroup_charged() - before;
	note("%.1f MB charged when full; after the trim %.2f MB, and %.2f MB reported",
	     (double)full / MB, (double)left / MB, (double)wheel_info(wheel.fd).memory_bytes / MB);
	assert_at_least(full, 40 * MB);
	assert_at_most(left, 2 * MB);
	assert_at_most(wheel_info(wheel.fd).memory_bytes, 2 * MB);
}

TEST(a_million_ids_that_came_and_went_leave_under_2_mb_after_a_trim)
{
	in_child(come_and_go, NULL);
	cgroup_remove();
}

static uint64_t ids[MILLION / 2];

/* A second wheel takes the cgroup to its limit. */
static void postpone_at_the_limit(void *fd)
{
	struct wheel_map map = wheel_map(*(int *)fd);
	int ballast = wheel_open_manual();

	cgroup_join();
	while (!wheel_try(ballast, OP_ADD(.deadline_ns = SEC)))
		;
	for (size_t i = 0; i < ARRAY_SIZE(ids); i += 256)
		assert_true(wheel_postpone(map, ids[i], HOUR));
}

/* The mapping needs page tables, as any other memory does, so the process may be killed. */
TEST(a_mapped_postpone_at_the_limit_loses_no_timer)
{
	int fd = wheel_open_manual(), status;

	wheel_fill(fd, ARRAY_SIZE(ids), SEC, 0, ids);
	cgroup_limit(MB);
	status = child_wait(child_start(postpone_at_the_limit, &fd));
	assert_int_equal(status, cgroup_remove() ? 128 + SIGKILL : 0);
	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_drain(fd), ARRAY_SIZE(ids));
}

TEST_MAIN()
