// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of TICKWHEEL_IOC_LIST, which lists a wheel's timers from a cursor. */
#include <limits.h>
#include <sys/mman.h>

#include "wheel.h"

#define COUNT 600

TEST(listing_describes_each_state_and_takes_no_event)
{
	int fd = wheel_open_manual();
	struct tickwheel_op adds[] = {
		OP_ADD(.flags = TICKWHEEL_KEEP, .deadline_ns = MSEC, .user_data = 0),
		OP_ADD(.deadline_ns = 2 * MSEC, .user_data = 1),
		OP_ADD(.deadline_ns = 9 * MSEC, .interval_ns = SEC, .user_data = 2),
	};
	const struct tickwheel_status states[] = {
		{ .state = TICKWHEEL_STATE_IDLE, .flags = TICKWHEEL_KEEP },
		{ .state = TICKWHEEL_STATE_DUE },
		{ .state = TICKWHEEL_STATE_PENDING, .slot = 9 },
	};
	struct tickwheel_timer timers[4];
	uint64_t cursor = 0;

	wheel_do_all(fd, adds, 3);
	wheel_advance(fd, 5 * MSEC);
	wheel_take(fd);
	memset(timers, 0xff, sizeof(timers));
	assert_int_equal(wheel_list(fd, &cursor, timers, 4), 3);
	for (int i = 0; i < 3; i++) {
		uint64_t which = timers[i].user_data % 3;
		struct tickwheel_timer expected = {
			.id = adds[which].id,
			.user_data = which,
			.deadline_ns = adds[which].deadline_ns,
			.interval_ns = adds[which].interval_ns,
			.status = states[which],
		};

		assert_memory_equal(&timers[i], &expected, sizeof(expected));
	}
	assert_int_equal(wheel_take(fd).id, adds[1].id);
}

TEST(listing_is_short_only_at_its_end)
{
	struct tickwheel_timer timers[2];
	int fd = wheel_open_manual();
	uint64_t ids[COUNT], cursor = 0;

	wheel_fill(fd, COUNT, SEC, 0, ids);
	for (int i = 1; i < COUNT - 2; i++)
		assert_int_equal(wheel_cancel(fd, ids[i]), 0);
	assert_int_equal(wheel_list(fd, &cursor, timers, 2), 2);
	assert_int_equal(wheel_list(fd, &cursor, timers, 2), 1);
	assert_int_equal(wheel_list(fd, &cursor, timers, 2), 0);
}

TEST(timer_that_lives_throughout_appears_exactly_once)
{
	uint64_t ids[COUNT], cursor = 0, seed = random_seed();
	int fd = wheel_open_manual(), seen[COUNT + 1] = {}, count;
	struct tickwheel_timer timers[7];

	wheel_fill(fd, COUNT, HOUR, MSEC, ids);
	do {
		uint64_t even = 2 * random_below(&seed, COUNT / 2);

		count = wheel_list(fd, &cursor, timers, 7);
		for (int i = 0; i < count; i++)
			seen[timers[i].user_data]++;

		/* Even timers only move; odd ones come and go, and the table grows. */
		assert_int_equal(wheel_reset(fd, ids[even], SEC), 0);
		assert_int_equal(wheel_cancel(fd, ids[even + 1]), 0);
		ids[even + 1] = wheel_add(fd, SEC, COUNT);
		wheel_add(fd, SEC, COUNT);
	} while (count == 7);
	for (int even = 0; even < COUNT; even += 2)
		assert_int_equal(seen[even], 1);
}

TEST(bad_list_header_gives_einval)
{
	struct tickwheel_list bad[] = {
		{ .count = 0 },
		{ .count = INT_MAX + 1U },
		{ .count = 1, .flags = 1 },
		{ .count = 1, .reserved = 1 },
	};
	int fd = wheel_open();

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_errno(ioctl(fd, TICKWHEEL_IOC_LIST, &bad[i]), EINVAL);
}

TEST(unwritable_array_gives_efault_and_keeps_the_cursor)
{
	struct tickwheel_timer *timers = guarded_alloc(100 * sizeof(*timers));
	int fd = wheel_open_manual();
	uint64_t cursor = 0;

	wheel_fill(fd, 150, SEC, 0, NULL);
	assert_int_equal(wheel_list(fd, &cursor, timers, 150), -EFAULT);
	assert_int_equal(cursor, 0);
	assert_int_equal(wheel_list(fd, &cursor, timers, 100), 100);
	assert_int_equal(wheel_list(fd, &cursor, timers, 100), 50);
}

TEST(unwritable_cursor_gives_efault)
{
	struct tickwheel_list *list = guarded_alloc(getpagesize());
	struct tickwheel_timer timer;

	*list = (struct tickwheel_list) { .timers = (uintptr_t)&timer, .count = 1 };
	assert_ok(mprotect(list, sizeof(*list), PROT_READ));
	assert_errno(ioctl(wheel_open(), TICKWHEEL_IOC_LIST, list), EFAULT);
}

TEST(empty_wheel_or_cursor_past_the_end_lists_nothing)
{
	uint64_t cursors[] = { 1 << 20, 1ULL << 32, UINT64_MAX };
	struct tickwheel_timer timer;
	int fd = wheel_open();

	assert_int_equal(wheel_list(fd, &(uint64_t) { 0 }, &timer, 1), 0);
	wheel_add(fd, HOUR, 0);
	for (size_t i = 0; i < ARRAY_SIZE(cursors); i++)
		assert_int_equal(wheel_list(fd, &cursors[i], &timer, 1), 0);
}

TEST_MAIN()
