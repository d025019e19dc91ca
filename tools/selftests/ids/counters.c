// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of an id wheel's counters, in the info call and in fdinfo, and of the costs they show. */
#include "wheel.h"

TEST(new_wheel_has_every_counter_and_reserved_word_zero)
{
	struct tickwheel_info info, zero = {};

	memset(&info, 0xff, sizeof(info));
	assert_ok(ioctl(wheel_open(), TICKWHEEL_IOC_INFO, &info));
	assert_memory_equal(&info.live, &zero,
			    sizeof(info) - offsetof(struct tickwheel_info, live));
}

TEST(counters_follow_operations_and_reads)
{
	int fd = wheel_open_manual();
	struct tickwheel_info info;

	wheel_fill(fd, 10, MSEC, MSEC, NULL);
	assert_int_equal(wheel_cancel(fd, 0), -ENOENT);
	wheel_advance(fd, 4 * MSEC);
	wheel_take(fd);

	info = wheel_info(fd);
	assert_int_equal(info.live, 9);
	assert_int_equal(info.due, 3);
	assert_int_equal(info.ops, 11);
	assert_int_equal(info.events, 1);
	assert_int_equal(info.wakeups, 1);
	assert_int_equal(info.visits, 4);
	assert_int_equal(info.max_slice, 4);
	assert_int_equal(info.expiries, 0);
}

TEST(reader_lateness_lands_in_its_power_of_two_bin)
{
	static const struct {
		uint64_t late;
		int bin;
	} rows[] = {
		{ 0, 0 }, { USEC - 1, 0 }, { USEC, 1 }, { 2 * USEC - 1, 1 }, { 2 * USEC, 2 },
		{ 1024 * USEC - 1, 10 }, { 1024 * USEC, 11 }, { HOUR, TICKWHEEL_LATENESS_BINS - 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		int fd = wheel_open_manual();
		struct tickwheel_info info;

		wheel_add(fd, MSEC / 2, 0);
		wheel_advance(fd, MSEC);
		wheel_advance(fd, rows[i].late);
		wheel_take(fd);
		info = wheel_info(fd);
		assert_int_equal(info.reader_lateness.max_ns, rows[i].late);
		assert_int_equal(info.reader_lateness.bins[rows[i].bin], 1);
		assert_int_equal(lateness_count(info.reader_lateness), 1);
		assert_int_equal(info.kernel_lateness.max_ns, 0);
	}
}

TEST(hrtimer_expiry_and_its_lateness_are_counted)
{
	int fd = wheel_open();
	uint64_t deadline, seen;
	struct tickwheel_info info;

	wheel_add(fd, 20 * MSEC, 0);
	assert_true(wheel_readable(fd, PATIENCE_MS));
	seen = clock_ns(CLOCK_MONOTONIC);
	sleep_ns(20 * MSEC);
	deadline = wheel_take(fd).deadline_ns;

	info = wheel_info(fd);
	assert_at_most(info.expiries, 1);
	assert_int_equal(lateness_count(info.kernel_lateness), 1);
	assert_in_range(info.kernel_lateness.max_ns, 1, seen - deadline);
	assert_at_least(info.reader_lateness.max_ns, 20 * MSEC);
}

TEST(unread_event_holds_the_wheel_back)
{
	struct tickwheel_event events[11];
	int fd = wheel_open();
	struct tickwheel_info info;

	wheel_do(fd, OP_ADD(.interval_ns = MSEC));
	for (int ms = 1; ms <= 10; ms++)
		wheel_add(fd, ms * MSEC, 0);
	sleep_ns(50 * MSEC);

	info = wheel_info(fd);
	assert_int_equal(info.expiries, 0);
	assert_int_equal(info.visits, 0);
	assert_at_least(info.lag_ns, 48 * MSEC);
	assert_int_equal(wheel_read(fd, events, 11), 11);
}

TEST(lag_is_the_age_of_the_oldest_outstanding_tick)
{
	int fd = wheel_open();
	struct tickwheel_info info;
	uint64_t tick, before;

	wheel_add(fd, 0, 0);
	tick = (wheel_query(fd, wheel_add(fd, MSEC, 0)).deadline_ns + MSEC - 1) / MSEC * MSEC;
	sleep_ns(5 * MSEC);
	before = clock_ns(CLOCK_MONOTONIC);
	info = wheel_info(fd);
	assert_in_range(info.lag_ns, before - tick, info.now_ns - tick);
	assert_int_equal(wheel_drain(fd), 2);
	assert_int_equal(wheel_info(fd).lag_ns, 0);
}

TEST(crowded_slot_is_handled_in_slices_without_allocating)
{
	int fd = wheel_open_manual();
	uint64_t memory;

	wheel_fill(fd, 20 * SLICE, 100 * SEC, 0, NULL);
	memory = wheel_info(fd).memory_bytes;
	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_drain(fd), 20 * SLICE);
	assert_int_equal(wheel_info(fd).max_slice, SLICE);
	assert_int_equal(wheel_info(fd).memory_bytes, memory);
}

TEST(later_round_costs_one_visit_when_its_slot_is_reached)
{
	int fd = wheel_open_manual(.slots = 8, .levels = 1);

	wheel_add(fd, 803 * MSEC, 0);
	wheel_expect_at(fd, wheel_add(fd, 3 * MSEC, 0), 3 * MSEC);
	wheel_advance_to(fd, 802 * MSEC);
	assert_int_equal(wheel_info(fd).visits, 2);
}

TEST(memory_is_taken_as_the_wheel_grows)
{
	int fd = wheel_open_manual();
	uint64_t fixed = wheel_info(fd).memory_bytes;

	assert_in_range(fixed, 1, 256 * 1024);
	wheel_fill(fd, 20000, SEC, 0, NULL);
	assert_in_range(wheel_info(fd).memory_bytes - fixed, 32 * 20000, 48 * 20000);
}

TEST(timers_that_come_and_go_leave_memory_flat)
{
	int fd = wheel_open_manual();
	uint64_t memory = 0;

	for (int round = 0; round < 20; round++) {
		wheel_fill(fd, 1000, 0, 0, NULL);
		assert_int_equal(wheel_drain(fd), 1000);
		memory = memory ?: wheel_info(fd).memory_bytes;
	}
	assert_int_equal(wheel_info(fd).memory_bytes, memory);
}

TEST(fdinfo_shows_only_the_serial_before_setup)
{
	int fd = wheel_open_bare();
	uint64_t serial = wheel_fdinfo(fd, "serial");

	assert_false(wheel_fdinfo_has(fd, "tickwheel-clock"));
	assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) {}), 0);
	assert_int_equal(wheel_info(fd).serial, serial);
}

TEST(fdinfo_names_the_clock)
{
	assert_true(wheel_fdinfo_has(wheel_open(), "tickwheel-clock:\tmonotonic\n"));
	assert_true(wheel_fdinfo_has(wheel_open_manual(), "tickwheel-clock:\tmanual\n"));
	assert_true(wheel_fdinfo_has(wheel_open(.flags = TICKWHEEL_CLOCK_BOOTTIME),
				     "tickwheel-clock:\tboottime\n"));
	assert_true(wheel_fdinfo_has(wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME),
				     "tickwheel-clock:\trealtime\n"));
}

TEST(fdinfo_agrees_with_the_info_call)
{
	int fd = wheel_open(.tick_ns = 2 * MSEC, .slots = 32, .levels = 3, .max_timers = 999);
	struct tickwheel_info info;

	/* Leave the wheel with an unread event, a lag, and counters that differ from each other. */
	for (int i = 0; i < 5; i++) {
		wheel_add(fd, 3 * MSEC, 0);
		wheel_wait(fd);
	}
	wheel_fill(fd, 7, 0, 0, NULL);
	wheel_take(fd);
	wheel_add(fd, MSEC, 0);
	sleep_ns(5 * MSEC);

	info = wheel_info(fd);
	assert_int_equal(wheel_fdinfo(fd, "tick-ns"), 2 * MSEC);
	assert_int_equal(wheel_fdinfo(fd, "slots"), 32);
	assert_int_equal(wheel_fdinfo(fd, "levels"), 3);
	assert_int_equal(wheel_fdinfo(fd, "max-timers"), 999);
	assert_int_equal(wheel_fdinfo(fd, "live"), info.live);
	assert_int_equal(wheel_fdinfo(fd, "due"), info.due);
	assert_at_least(wheel_fdinfo(fd, "lag-ns"), 2 * MSEC);
	assert_int_equal(wheel_fdinfo(fd, "memory-bytes"), info.memory_bytes);
	assert_int_equal(wheel_fdinfo(fd, "ops"), info.ops);
	assert_int_equal(wheel_fdinfo(fd, "events"), info.events);
	assert_int_equal(wheel_fdinfo(fd, "wakeups"), info.wakeups);
	assert_int_equal(wheel_fdinfo(fd, "expiries"), info.expiries);
	assert_int_equal(wheel_fdinfo(fd, "visits"), info.visits);
	assert_int_equal(wheel_fdinfo(fd, "max-slice"), info.max_slice);
	assert_int_equal(wheel_fdinfo(fd, "kernel-late-max-ns"), info.kernel_lateness.max_ns);
	assert_int_equal(wheel_fdinfo(fd, "reader-late-max-ns"), info.reader_lateness.max_ns);
}

TEST_MAIN()
