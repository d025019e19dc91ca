// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of an id wheel on the four clocks, across steps of real time, and in time namespaces. */
#include "wheel.h"

#define MONOTONIC_OFFSET	(-(int64_t)(700 * MSEC))
#define BOOTTIME_OFFSET		((int64_t)(100000 * SEC + 300 * MSEC))

struct clock {
	uint32_t flag;
	clockid_t id;
	int64_t namespace_offset;
};

static const struct clock clocks[] = {
	{ 0, CLOCK_MONOTONIC, MONOTONIC_OFFSET },
	{ TICKWHEEL_CLOCK_BOOTTIME, CLOCK_BOOTTIME, BOOTTIME_OFFSET },
	{ TICKWHEEL_CLOCK_REALTIME, CLOCK_REALTIME, 0 },
};

static void check_clock(const struct clock *clock, int64_t offset)
{
	int fd = wheel_open(.flags = clock->flag);
	uint64_t before = clock_ns(clock->id), deadline = before + 40 * MSEC, cursor = 0;
	struct tickwheel_info info = wheel_info(fd);
	uint64_t id = wheel_add(fd, HOUR, 0), after = clock_ns(clock->id);
	struct tickwheel_timer timer;

	assert_int_equal(info.flags, clock->flag);
	assert_int_equal(info.offset_ns, offset);
	assert_in_range(info.now_ns, before, after);
	assert_in_range(wheel_query(fd, id).deadline_ns, before + HOUR, after + HOUR);
	assert_int_equal(wheel_try_advance(fd, 1, 0), -EOPNOTSUPP);

	wheel_do(fd, OP_RESET(id, .flags = TICKWHEEL_ABSOLUTE, .deadline_ns = deadline));
	assert_int_equal(wheel_list(fd, &cursor, &timer, 1), 1);
	assert_int_equal(timer.deadline_ns, deadline);
	assert_int_equal(wheel_wait(fd).deadline_ns, deadline);
	assert_at_least(clock_ns(clock->id), deadline);
}

TEST(times_are_those_of_clock_gettime_and_cannot_be_advanced)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		check_clock(&clocks[i], 0);
}

TEST(manual_clock_starts_at_zero_and_moves_only_when_told)
{
	int fd = wheel_open_manual();

	wheel_add(fd, MSEC, 0);
	sleep_ns(10 * MSEC);
	assert_silent(fd);
	assert_int_equal(wheel_info(fd).now_ns, 0);
	wheel_advance(fd, 7);
	wheel_advance(fd, 7);
	assert_int_equal(wheel_info(fd).now_ns, 14);
	wheel_advance_to(fd, SEC);
	wheel_advance_to(fd, SEC);
	assert_int_equal(wheel_info(fd).now_ns, SEC);
	assert_int_equal(wheel_info(fd).flags, TICKWHEEL_CLOCK_MANUAL);
}

TEST(bad_advance_leaves_the_clock_where_it_was)
{
	struct tickwheel_advance padded = { .ns = 1, .reserved = 1 };
	int fd = wheel_open_manual();

	wheel_advance(fd, SEC);
	assert_int_equal(wheel_try_advance(fd, SEC - 1, TICKWHEEL_ABSOLUTE), -EINVAL);
	assert_int_equal(wheel_try_advance(fd, 1, TICKWHEEL_KEEP), -EINVAL);
	assert_errno(ioctl(fd, TICKWHEEL_IOC_ADVANCE, &padded), EINVAL);
	assert_int_equal(wheel_try_advance(fd, TICKWHEEL_NEVER, TICKWHEEL_ABSOLUTE), -EOVERFLOW);
	assert_int_equal(wheel_try_advance(fd, TICKWHEEL_NEVER - SEC, 0), -EOVERFLOW);
	assert_int_equal(wheel_try_advance(fd, UINT64_MAX, 0), -EOVERFLOW);
	assert_int_equal(wheel_info(fd).now_ns, SEC);
}

TEST(step_forward_fires_real_time_timers_only)
{
	int fds[ARRAY_SIZE(clocks)];

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		fds[i] = wheel_open(.flags = clocks[i].flag);
		wheel_add(fds[i], HOUR / 2, 0);
	}
	step_wall_clock(HOUR);
	wheel_wait(fds[2]);
	assert_silent(fds[0]);
	assert_silent(fds[1]);
}

TEST(step_back_delays_a_real_time_timer)
{
	int fd = wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME);
	uint64_t deadline = wheel_query(fd, wheel_add(fd, 60 * SEC, 0)).deadline_ns;

	step_wall_clock(-HOUR);
	assert_silent(fd);
	step_wall_clock(HOUR / 2);
	assert_false(wheel_readable(fd, 20));
	step_wall_clock(HOUR / 2 + 60 * SEC);
	assert_int_equal(wheel_wait(fd).deadline_ns, deadline);
}

TEST(timer_set_after_a_step_back_is_on_time)
{
	int fd = wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME);
	uint64_t start, id;

	wheel_add(fd, HOUR, 0);
	step_wall_clock(-HOUR);
	start = clock_ns(CLOCK_REALTIME);
	id = wheel_add(fd, 30 * MSEC, 0);
	assert_int_equal(wheel_wait(fd).id, id);
	assert_at_least(clock_ns(CLOCK_REALTIME), start + 30 * MSEC);
}

TEST(due_timers_stay_due_across_a_step_back)
{
	int fd = wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME);

	wheel_fill(fd, 1000, clock_ns(CLOCK_REALTIME) + 60 * SEC, SEC, NULL);
	step_wall_clock(HOUR);
	assert_true(wheel_readable(fd, PATIENCE_MS));
	step_wall_clock(-HOUR);
	assert_int_equal(wheel_drain(fd), 1000);
}

TEST(periodic_timer_counts_the_periods_stepped_over)
{
	int fd = wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME);

	wheel_do(fd, OP_ADD(.deadline_ns = HOUR / 8, .interval_ns = HOUR / 4));
	step_wall_clock(HOUR);
	assert_int_equal(wheel_wait(fd).count, 4);
	step_wall_clock(-HOUR);
	assert_silent(fd);
}

static void in_namespace(void (*run)(void *arg), void *arg)
{
	in_time_namespace(MONOTONIC_OFFSET, BOOTTIME_OFFSET, run, arg);
}

static void check_shifted_clocks(void *arg UNUSED)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		check_clock(&clocks[i], clocks[i].namespace_offset);
	assert_int_equal(wheel_info(wheel_open_manual()).offset_ns, 0);
}

TEST(times_are_the_callers_in_a_time_namespace)
{
	in_namespace(check_shifted_clocks, NULL);
}

static void check_extremes(void *arg UNUSED)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		int fd = wheel_open(.flags = clocks[i].flag);
		uint64_t never = wheel_add_at(fd, TICKWHEEL_NEVER, 0);
		uint64_t past = wheel_add_at(fd, 0, 0);

		assert_int_equal(wheel_query(fd, never).deadline_ns, TICKWHEEL_NEVER);
		assert_int_equal(wheel_take(fd).id, past);
		assert_silent(fd);
	}
}

TEST(namespace_offset_wraps_neither_zero_nor_never)
{
	in_namespace(check_extremes, NULL);
}

static void check_whole_seconds(void *arg UNUSED)
{
	int fd = wheel_open(.flags = TICKWHEEL_CLOCK_BOOTTIME);
	uint64_t id = wheel_do(fd, OP_ADD(.flags = TICKWHEEL_ABSOLUTE, .interval_ns = SEC)).id;

	assert_int_equal(wheel_take(fd).deadline_ns, 100001 * SEC);
	assert_int_equal(wheel_query(fd, id).deadline_ns % SEC, 0);
}

TEST(period_that_began_before_host_time_keeps_its_phase)
{
	in_namespace(check_whole_seconds, NULL);
}

struct inheritance {
	struct wheel_map map;
	uint64_t id;
	int fd;
};

static void use_parents_wheel(void *arg)
{
	struct inheritance *wheel = arg;
	int64_t offset = wheel_info(wheel->fd).offset_ns;

	assert_int_equal(offset, BOOTTIME_OFFSET);
	assert_int_equal(wheel_query(wheel->fd, wheel->id).deadline_ns, 100 * HOUR + offset);
	/* The mapping is in host time for everyone. */
	assert_true(wheel_postpone(wheel->map, wheel->id, 200 * HOUR));
	assert_int_equal(wheel_query(wheel->fd, wheel->id).deadline_ns, 200 * HOUR + offset);
	wheel_add_at(wheel->fd, SEC + offset, 0);
}

TEST(wheel_shared_across_namespaces_shows_each_its_own_time)
{
	struct inheritance wheel = { .fd = wheel_open(.flags = TICKWHEEL_CLOCK_BOOTTIME) };

	wheel.id = wheel_add_at(wheel.fd, 100 * HOUR, 0);
	wheel.map = wheel_map(wheel.fd);
	in_namespace(use_parents_wheel, &wheel);
	assert_int_equal(wheel_query(wheel.fd, wheel.id).deadline_ns, 200 * HOUR);
	assert_int_equal(wheel_wait(wheel.fd).deadline_ns, SEC);
}

TEST_MAIN()
