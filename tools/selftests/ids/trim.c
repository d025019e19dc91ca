// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of trimming an id wheel, which gives its unused memory back. */
#include "wheel.h"

#define TIMERS	20000
/* A timer takes an entry and a cell. */
#define TIMER_BYTES	44

static uint64_t ids[TIMERS];

static void cancel_all_but_every(int fd, uint32_t nth)
{
	static struct tickwheel_op ops[TIMERS];
	uint32_t count = 0;

	for (uint32_t i = 0; i < TIMERS; i++) {
		if (!nth || i % nth)
			ops[count++] = OP_CANCEL(ids[i]);
	}
	wheel_do_all(fd, ops, count);
}

/* Opens a wheel with TIMERS timers, and cancels all but every @nth, or all if @nth is 0. */
static int open_thinned(uint32_t nth, struct wheel_map *map)
{
	int fd = wheel_open_manual();

	wheel_fill(fd, TIMERS, SEC, USEC, ids);
	*map = wheel_map(fd);
	for (uint32_t i = 0; i < TIMERS; i++)
		assert_true(wheel_postpone(*map, ids[i], 2 * SEC + i * MSEC));
	cancel_all_but_every(fd, nth);
	return fd;
}

TEST(an_emptied_wheel_shrinks_to_a_few_pages_more_than_a_new_one)
{
	uint64_t fresh = wheel_info(wheel_open_manual()).memory_bytes, trimmed;
	struct wheel_map map;
	int fd = open_thinned(0, &map);

	assert_at_least(wheel_info(fd).memory_bytes, fresh + (TIMERS - 256) * TIMER_BYTES);
	trimmed = wheel_trim(fd);
	assert_at_most(trimmed, fresh + 7 * getpagesize());
	assert_int_equal(wheel_trim(fd), trimmed);
}

TEST(scattered_survivors_keep_only_their_own_pages_and_their_deadlines)
{
	const uint32_t nth = 2000;
	uint64_t fresh = wheel_info(wheel_open_manual()).memory_bytes;
	struct wheel_map map;
	int fd = open_thinned(nth, &map);

	/* Each survivor keeps a page of entries, and the one or two pages of their cells. */
	assert_at_most(wheel_trim(fd), fresh + (7 + 3 * TIMERS / nth) * getpagesize());
	for (uint32_t i = 0; i < TIMERS; i += nth) {
		assert_int_equal(wheel_query(fd, ids[i]).deadline_ns, 2 * SEC + i * MSEC);
		assert_true(wheel_postpone(map, ids[i], 3 * SEC + i * MSEC));
	}
	for (uint32_t i = 0; i < TIMERS; i += nth)
		assert_int_equal(wheel_expect_at(fd, ids[i], 3 * SEC + i * MSEC).user_data, i);
}

TEST(due_and_idle_timers_survive_and_are_listed)
{
	struct tickwheel_timer timers[4];
	uint64_t cursor = 0, due, idle;
	int fd = wheel_open_manual();

	wheel_fill(fd, TIMERS / 2, HOUR, 0, ids);
	idle = wheel_do(fd, OP_ADD(.flags = TICKWHEEL_KEEP)).id;
	wheel_take(fd);
	due = wheel_add(fd, 0, 0);
	wheel_fill(fd, TIMERS / 2, HOUR, 0, ids + TIMERS / 2);
	cancel_all_but_every(fd, 0);
	wheel_trim(fd);

	assert_int_equal(wheel_list(fd, &cursor, timers, ARRAY_SIZE(timers)), 2);
	assert_int_equal(wheel_query(fd, idle).status.state, TICKWHEEL_STATE_IDLE);
	assert_int_equal(wheel_take(fd).id, due);
}

static void assert_dead(int fd, struct wheel_map map)
{
	static struct tickwheel_op ops[TIMERS];

	for (uint32_t i = 0; i < TIMERS; i++) {
		assert_false(wheel_postpone(map, ids[i], 2 * HOUR));
		ops[i] = i % 2 ? OP_CANCEL(ids[i]) : OP_RESET(ids[i], .deadline_ns = SEC);
	}
	assert_int_equal(wheel_batch(fd, ops, TIMERS), TIMERS);
	for (uint32_t i = 0; i < TIMERS; i++)
		assert_int_equal(ops[i].result, -ENOENT);
}

TEST(dead_ids_stay_dead_when_their_pages_go_and_when_they_come_back)
{
	struct wheel_map map;
	int fd = open_thinned(0, &map);
	uint64_t full = wheel_info(fd).memory_bytes;

	/* One entry of a page has had more occupants than the others. */
	for (int i = 0; i < 5; i++) {
		ids[i] = wheel_add(fd, SEC, 0);
		assert_int_equal(wheel_cancel(fd, ids[i]), 0);
	}
	wheel_trim(fd);
	assert_dead(fd, map);

	wheel_fill(fd, TIMERS, HOUR, 0, NULL);
	assert_dead(fd, map);
	/* One page stays, to be mapped in place of those that are trimmed. */
	assert_int_equal(wheel_info(fd).memory_bytes, full + getpagesize());
	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_drain(fd), TIMERS);
}

/* The ABI lets a client touch every cell below the capacity, even after a trim. */
static void touch_every_cell(void *arg)
{
	struct wheel_map *map = arg;

	assert_at_least(map->header->capacity, TIMERS);
	for (uint32_t i = TICKWHEEL_FIRST_CELL; i < map->header->capacity; i++) {
		assert_int_equal(map->cells[i].tag, 0);
		__sync_bool_compare_and_swap(&map->cells[i].word, 1, 2);
	}
}

TEST(a_trimmed_page_can_be_touched_with_no_signal_and_no_memory)
{
	struct wheel_map map;
	int fd = open_thinned(0, &map);
	uint64_t trimmed = wheel_trim(fd);

	in_child(touch_every_cell, &map);
	touch_every_cell(&map);
	assert_int_equal(wheel_info(fd).memory_bytes, trimmed);
}

TEST(a_mapping_sees_the_new_page_of_a_refilled_hole)
{
	struct wheel_map map;
	int fd = open_thinned(0, &map);

	wheel_trim(fd);
	touch_every_cell(&map);
	wheel_fill(fd, TIMERS, SEC, 0, ids);
	for (uint32_t i = 0; i < TIMERS; i++)
		assert_true(wheel_postpone(map, ids[i], HOUR));
	wheel_advance(fd, HOUR - 1);
	assert_silent(fd);
	wheel_advance(fd, 1);
	assert_int_equal(wheel_drain(fd), TIMERS);
}

TEST_MAIN()
