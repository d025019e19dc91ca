// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of a keyed wheel's counters, fdinfo and listing. */
#include "keyed.h"

#define KEYS 600

TEST(counters_follow_tickets_from_the_tick_to_the_read)
{
	struct keyed wheel = keyed_open_manual();
	struct tickwheel_info info;

	keyed_fill(&wheel, 10, SEC, 0);
	assert_ok(ioctl(wheel.fd, TICKWHEEL_IOC_RING, 0));
	wheel_advance(wheel.fd, SEC);
	info = wheel_info(wheel.fd);
	assert_int_equal(info.live, 0);
	assert_int_equal(info.due, 10);
	assert_int_equal(info.wakeups, 1);
	assert_int_equal(info.events, 0);

	wheel_advance(wheel.fd, 3 * MSEC);
	assert_int_equal(keyed_drain(&wheel), 10);
	info = wheel_info(wheel.fd);
	assert_int_equal(info.due + info.lag_ns + info.ops, 0);
	assert_int_equal(info.events, 10);
	assert_int_equal(info.rings, 1);
	assert_in_range(info.visits, 1, 4);
	assert_int_equal(lateness_count(info.reader_lateness), 10);
	assert_int_equal(info.reader_lateness.max_ns, 3 * MSEC);
	assert_int_equal(info.reader_late_sum_ns, 30 * MSEC);
}

TEST(lag_shows_what_waits_behind_an_unread_ticket)
{
	struct keyed wheel = keyed_open_manual();

	for (uint32_t line = 0; line < 5000; line++)
		keyed_set(&wheel, line * LINE_KEYS, SEC + line * MSEC);
	wheel_advance(wheel.fd, 10 * SEC);
	assert_in_range(wheel_info(wheel.fd).lag_ns, 4 * SEC, 9 * SEC);
	assert_int_equal(keyed_drain(&wheel), 5000);
	assert_int_equal(wheel_info(wheel.fd).lag_ns, 0);
}

TEST(lag_does_not_count_the_time_that_a_wheel_was_idle)
{
	struct keyed wheel = keyed_open();
	uint64_t began = clock_ns(CLOCK_MONOTONIC), lag;

	keyed_set(&wheel, 0, 0);
	lag = wheel_info(wheel.fd).lag_ns;
	assert_at_most(lag, clock_ns(CLOCK_MONOTONIC) - began + MSEC);
}

TEST(fdinfo_agrees_with_info_and_has_no_count_that_needs_a_scan)
{
	struct keyed wheel = keyed_open_manual(.max_timers = KEYS);
	struct tickwheel_info info;

	keyed_fill(&wheel, KEYS, SEC, MSEC);
	wheel_advance(wheel.fd, HOUR);
	keyed_take(&wheel);
	info = wheel_info(wheel.fd);
	assert_int_equal(wheel_fdinfo(wheel.fd, "max-timers"), KEYS);
	assert_int_equal(wheel_fdinfo(wheel.fd, "due"), info.due);
	assert_int_equal(wheel_fdinfo(wheel.fd, "events"), 1);
	assert_int_equal(wheel_fdinfo(wheel.fd, "rings"), info.rings);
	assert_int_equal(wheel_fdinfo(wheel.fd, "visits"), info.visits);
	assert_int_equal(wheel_fdinfo(wheel.fd, "memory-bytes"), info.memory_bytes);
	assert_int_equal(wheel_fdinfo(wheel.fd, "reader-late-sum-ns"), info.reader_late_sum_ns);
	assert_int_equal(wheel_fdinfo(wheel.fd, "kernel-late-sum-ns"), info.kernel_late_sum_ns);
	assert_int_equal(wheel_fdinfo(wheel.fd, "reader-late-bins"), info.reader_lateness.bins[0]);

	assert_true(wheel_fdinfo_has(wheel.fd, "tickwheel-kind:\tkeyed\n"));
	assert_true(wheel_fdinfo_has(wheel.fd, "tickwheel-clock:\tmanual\n"));
	assert_false(wheel_fdinfo_has(wheel.fd, "tickwheel-live:"));
	assert_true(wheel_fdinfo_has(wheel_open(), "tickwheel-kind:\tid\n"));
}

TEST(listing_describes_pending_and_due_keys_and_takes_no_ticket)
{
	const struct tickwheel_timer expected[] = {
		{ .id = 0, .deadline_ns = 2 * MSEC, .status.state = TICKWHEEL_STATE_DUE },
		{ .id = TICKWHEEL_DEFAULT_TIMERS - 1, .deadline_ns = 9 * MSEC,
		  .status = { .state = TICKWHEEL_STATE_PENDING, .slot = 9 } },
	};
	struct keyed wheel = keyed_open_manual();
	struct tickwheel_timer timers[3];
	uint64_t cursor = 0;

	for (int i = 0; i < 2; i++)
		keyed_set(&wheel, expected[i].id, expected[i].deadline_ns);
	*keyed_word(&wheel, 1) = 1ULL << 63;
	wheel_advance(wheel.fd, 5 * MSEC);
	memset(timers, 0xff, sizeof(timers));
	assert_int_equal(wheel_list(wheel.fd, &cursor, timers, 3), 2);
	for (int i = 0; i < 2; i++)
		assert_memory_equal(&timers[i], &expected[!!timers[i].id], sizeof(*timers));
	assert_int_not_equal(timers[0].id, timers[1].id);
	assert_int_equal(keyed_take(&wheel).key, 0);
}

TEST(key_that_keeps_a_deadline_is_listed_exactly_once)
{
	struct keyed wheel = keyed_open_manual();
	uint64_t cursor = 0, rng = random_seed();
	struct tickwheel_timer timers[7];
	int seen[KEYS] = {}, count;

	for (uint32_t i = 0; i < KEYS; i++)
		keyed_set(&wheel, i * i, HOUR);
	do {
		uint32_t other = random_below(&rng, KEYS);

		count = wheel_list(wheel.fd, &cursor, timers, ARRAY_SIZE(timers));
		for (uint32_t i = 0; i < KEYS; i++) {
			for (int at = 0; at < count; at++)
				seen[i] += timers[at].id == i * i;
		}
		/* Even keys only move. Odd ones come and go, and so do their pages. */
		keyed_set(&wheel, other * other, other % 2 ? TICKWHEEL_NEVER : SEC);
		keyed_trim(&wheel);
	} while (count == ARRAY_SIZE(timers));
	for (int i = 0; i < KEYS; i++)
		assert_in_range(seen[i], !(i % 2), 1);
}

TEST(listing_touches_no_page_and_ends_at_any_cursor)
{
	uint64_t cursors[] = { 0, TICKWHEEL_DEFAULT_TIMERS, 1ULL << 32, UINT64_MAX };
	int fd = wheel_open(.flags = TICKWHEEL_KEYED);
	uint64_t memory = wheel_info(fd).memory_bytes;
	struct tickwheel_timer timer;

	for (size_t i = 0; i < ARRAY_SIZE(cursors); i++)
		assert_int_equal(wheel_list(fd, &cursors[i], &timer, 1), 0);
	assert_int_equal(wheel_info(fd).memory_bytes, memory);
}

TEST_MAIN()
