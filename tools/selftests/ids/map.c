// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of an id wheel's mapped deadlines: their layout, and postponing through them. */
#include "wheel.h"

static int fd;
static struct wheel_map map;

static void open_mapped(uint32_t clock)
{
	fd = wheel_open(.flags = clock, .max_timers = 10000);
	map = wheel_map(fd);
}

static uint64_t word_of(uint64_t id)
{
	return map.cells[TICKWHEEL_ID_CELL(id)].word - TICKWHEEL_ID_SALT(id);
}

TEST(feature_bit_announces_room_for_every_timer)
{
	struct tickwheel_info info = wheel_info(wheel_open(.max_timers = 1024));

	assert_true(info.features & TICKWHEEL_FEATURE_MAP);
	assert_at_least(info.map_size, (1024 + TICKWHEEL_FIRST_CELL) * sizeof(*map.cells));
}

TEST(header_shows_the_manual_clock_and_no_other)
{
	open_mapped(TICKWHEEL_CLOCK_MANUAL);
	wheel_advance(fd, HOUR + 1);
	assert_int_equal(map.header->manual_ns, HOUR + 1);
	open_mapped(0);
	wheel_add(fd, 0, 0);
	assert_int_equal(map.header->manual_ns, 0);
}

TEST(capacity_grows_under_a_mapping_and_never_shrinks)
{
	uint64_t ids[2000];
	uint32_t capacity;

	open_mapped(TICKWHEEL_CLOCK_MANUAL);
	assert_in_range(map.header->capacity, TICKWHEEL_FIRST_CELL, 1999);
	wheel_fill(fd, 2000, SEC, 0, ids);
	for (int i = 0; i < 2000; i++)
		assert_true(wheel_postpone(map, ids[i], 2 * SEC));
	capacity = map.header->capacity;
	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_drain(fd), 2000);
	assert_int_equal(map.header->capacity, capacity);
	assert_int_equal(map.cells[capacity - 1].tag, 0);
}

TEST(cell_follows_its_timer_through_life)
{
	struct tickwheel_cell *cell;
	uint64_t id;

	open_mapped(TICKWHEEL_CLOCK_MANUAL);
	id = wheel_add(fd, SEC + 1, 0);
	cell = &map.cells[TICKWHEEL_ID_CELL(id)];
	assert_int_equal(cell->tag, TICKWHEEL_ID_TAG(id));
	assert_int_equal(cell->reserved, 0);
	assert_int_equal(word_of(id), SEC + 1);
	wheel_advance(fd, HOUR);
	assert_int_equal(word_of(id), (SEC + 1) | TICKWHEEL_WORD_CLOSED);
	wheel_take(fd);
	assert_int_equal(cell->tag, 0);
}

TEST(postponed_timer_fires_only_at_its_new_deadline)
{
	uint64_t id;

	open_mapped(TICKWHEEL_CLOCK_MANUAL);
	id = wheel_add(fd, SEC, 0);
	for (int second = 2; second <= 100; second++) {
		assert_true(wheel_postpone(map, id, second * SEC - 1));
		wheel_advance_to(fd, (second - 1) * SEC);
	}
	assert_int_equal(wheel_info(fd).ops, 1);
	assert_int_equal(wheel_info(fd).wakeups, 0);
	assert_int_equal(wheel_query(fd, id).deadline_ns, 100 * SEC - 1);
	assert_int_equal(wheel_expect_at(fd, id, 100 * SEC).deadline_ns, 100 * SEC - 1);
}

TEST(postponed_timers_take_their_new_place_in_the_order)
{
	uint64_t ids[50];

	open_mapped(TICKWHEEL_CLOCK_MANUAL);
	wheel_fill(fd, 50, MSEC, MSEC, ids);
	for (int i = 0; i < 50; i++)
		assert_true(wheel_postpone(map, ids[i], SEC - i * MSEC));
	wheel_advance(fd, HOUR);
	for (int i = 49; i >= 0; i--)
		assert_int_equal(wheel_take(fd).id, ids[i]);
}

TEST(timer_can_be_postponed_for_ever)
{
	uint64_t id;

	open_mapped(TICKWHEEL_CLOCK_MANUAL);
	id = wheel_add(fd, SEC, 0);
	assert_true(wheel_postpone(map, id, TICKWHEEL_NEVER));
	wheel_advance_to(fd, TICKWHEEL_NEVER - 1);
	assert_silent(fd);
}

TEST(reset_overrides_a_postpone)
{
	uint64_t id;

	open_mapped(TICKWHEEL_CLOCK_MANUAL);
	id = wheel_add(fd, SEC, 0);
	assert_true(wheel_postpone(map, id, HOUR));
	assert_int_equal(wheel_reset(fd, id, 2 * SEC), 0);
	wheel_expect_at(fd, id, 2 * SEC);
}

TEST(only_a_pending_one_shot_can_be_postponed_in_the_mapping)
{
	struct tickwheel_op closed[] = {
		OP_ADD(.flags = TICKWHEEL_KEEP),		/* idle */
		OP_ADD(),					/* ended */
		OP_ADD(.deadline_ns = SEC),			/* cancelled */
		OP_ADD(.deadline_ns = MSEC),			/* due */
		OP_ADD(.deadline_ns = SEC, .interval_ns = SEC),
	};

	open_mapped(TICKWHEEL_CLOCK_MANUAL);
	wheel_do_all(fd, closed, ARRAY_SIZE(closed));
	assert_int_equal(wheel_drain(fd), 2);
	assert_int_equal(wheel_cancel(fd, closed[2].id), 0);
	wheel_advance(fd, MSEC);
	for (size_t i = 0; i < ARRAY_SIZE(closed); i++)
		assert_false(wheel_postpone(map, closed[i].id, HOUR));

	assert_int_equal(wheel_reset(fd, closed[0].id, SEC), 0);
	assert_true(wheel_postpone(map, closed[0].id, HOUR));
}

/* Otherwise a swap that stalled across the reuse of its cell would move another timer. */
TEST(next_occupant_with_the_same_deadline_has_another_word)
{
	struct tickwheel_cell *cell;
	uint64_t first, id, stale;

	open_mapped(TICKWHEEL_CLOCK_MANUAL);
	first = wheel_add(fd, SEC, 0);
	cell = &map.cells[TICKWHEEL_ID_CELL(first)];
	stale = cell->word;
	id = first;
	for (int i = 0; i < 1000; i++) {
		assert_int_equal(wheel_cancel(fd, id), 0);
		assert_int_not_equal(cell->word, stale);
		id = wheel_add(fd, SEC, 0);
		assert_int_equal(TICKWHEEL_ID_CELL(id), TICKWHEEL_ID_CELL(first));
		assert_int_not_equal(cell->word, stale);
		assert_false(wheel_postpone(map, first, HOUR));
	}
}

TEST_MAIN()
