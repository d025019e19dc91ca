// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/*
 * Races trims of an id wheel against everything that uses its pages. KASAN reports any use of
 * a freed page.
 */
#include <inttypes.h>

#include "rival.h"

/* These fill several pages of entries and of cells. */
#define TIMERS	1500

struct table {
	int fd;
	struct wheel_map map;
	uint64_t ids[TIMERS];
	uint64_t shrunk;
};

static void trim(void *arg)
{
	struct table *table = arg;
	uint64_t before = wheel_info(table->fd).memory_bytes;

	if (wheel_trim(table->fd) < before)
		bump(table->shrunk, 1);
}

/* Postpones live and dead ids alike, to a time before that of the case's own postpones. */
static void postpone_all(void *arg)
{
	struct table *table = arg;

	for (int i = 0; i < TIMERS; i += 37)
		wheel_postpone(table->map, load(table->ids[i]), 2 * HOUR);
}

static void come_and_go(struct table *table, uint64_t *rng)
{
	static struct tickwheel_op ops[TIMERS];
	uint32_t count = TIMERS / 2 + random_below(rng, TIMERS / 2);
	uint64_t ids[TIMERS];

	wheel_fill(table->fd, count, HOUR, 0, ids);
	for (uint32_t i = 0; i < count; i++) {
		assert_int_not_equal(ids[i], table->ids[i]);
		store(table->ids[i], ids[i]);
		assert_true(wheel_postpone(table->map, ids[i], 3 * HOUR + i));
		ops[i] = OP_QUERY(ids[i]);
	}
	wheel_do_all(table->fd, ops, count);
	for (uint32_t i = 0; i < count; i++) {
		assert_int_equal(ops[i].deadline_ns, 3 * HOUR + i);
		assert_int_equal(ops[i].user_data, i);
		ops[i] = OP_CANCEL(ids[i]);
	}
	wheel_do_all(table->fd, ops, count);
}

TEST(trims_race_with_adds_cancels_and_mapped_postpones)
{
	struct table *table = guarded_alloc(sizeof(*table));
	struct rival *trimmer, *postponer;
	uint64_t rng = random_seed(), full;

	table->fd = wheel_open_manual();
	table->map = wheel_map(table->fd);
	trimmer = rival_start(trim, table);
	postponer = rival_start(postpone_all, table);
	for_rounds(round, 20, 2 * SEC) {
		come_and_go(table, &rng);
		if (round % 8 == 0)
			await_count(&trimmer->steps, load(trimmer->steps) + 2);
	}
	rival_stop(trimmer);
	rival_stop(postponer);
	note("%" PRIu64 " trims gave memory back", table->shrunk);
	assert_at_least(table->shrunk, 1);

	/*
	 * If no entry fell off the free list, the wheel needs at most a page more than a new
	 * one.
	 */
	wheel_fill(table->fd, 2 * TIMERS, SEC, 0, NULL);
	full = wheel_info(table->fd).memory_bytes;
	wheel_advance(table->fd, 4 * HOUR);
	assert_int_equal(wheel_drain(table->fd), 2 * TIMERS);
	wheel_unmap(table->map);
	table->fd = wheel_open_manual();
	wheel_fill(table->fd, 2 * TIMERS, SEC, 0, NULL);
	assert_at_most(full, wheel_info(table->fd).memory_bytes + getpagesize());
}

TEST_MAIN()
