// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/*
 * Tests of an id wheel whose mapping is misused: touched too far, cut up and moved, or filled
 * with garbage.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "rival.h"

#define TIMERS	1000

static void touch(void *word)
{
	load(*(uint64_t *)word);
}

TEST(a_page_beyond_the_capacity_raises_sigbus_until_the_wheel_grows)
{
	int fd = wheel_open_manual();
	struct wheel_map map = wheel_map(fd);
	uint32_t capacity = map.header->capacity;

	in_child(touch, &map.cells[capacity - 1]);
	assert_int_equal(child_wait(child_start(touch, &map.cells[capacity])), 128 + SIGBUS);
	wheel_fill(fd, capacity, SEC, 0, NULL);
	in_child(touch, &map.cells[capacity]);
}

TEST(a_mapping_that_is_split_moved_or_locked_shows_the_same_cells)
{
	size_t page = getpagesize(), per_page = page / sizeof(struct tickwheel_cell);
	int fd = wheel_open_manual(.max_timers = 40 * per_page);
	struct wheel_map whole = wheel_map(fd), cut = wheel_map(fd);
	char *pages = (char *)cut.cells, *moved = guarded_alloc(3 * page);

	/* The pieces start and end inside the run of pages that one fault maps. */
	wheel_fill(fd, 20 * per_page, SEC, 1, NULL);
	assert_ok(munmap(pages + 2 * page, page));
	assert_ptr_equal(mremap(pages + 15 * page, 3 * page, 3 * page,
				MREMAP_MAYMOVE | MREMAP_FIXED, moved), moved);
	assert_ok(mprotect(pages + 5 * page, page, PROT_READ));
	assert_ok(mlock(pages + 7 * page, page));

	assert_memory_equal(moved, &whole.cells[15 * per_page], 3 * page);
	assert_memory_equal(pages + 3 * page, &whole.cells[3 * per_page], 12 * page);
	assert_memory_equal(pages, whole.cells, 2 * page);
	assert_int_equal(child_wait(child_start(touch, pages + 2 * page)), 128 + SIGSEGV);
	assert_ok(munmap(moved, 3 * page));
}

TEST(the_pages_cannot_be_pinned_past_the_wheels_end)
{
	struct wheel_map map = wheel_map(wheel_open());
	struct iovec piece = { map.cells, sizeof(*map.cells) };
	int ends[2];

	touch(map.cells);
	assert_ok(pipe(ends));
	assert_errno(vmsplice(ends[1], &piece, 1, 0), EFAULT);
}

struct scribbler {
	struct wheel_map map;
	uint64_t rng, ids[TIMERS];
};

/*
 * Random bits are nearly always a time centuries away, so most of the garbage is a well-formed
 * wrong time.
 */
static void scribble(void *arg)
{
	struct scribbler *scribbler = arg;
	uint64_t *rng = &scribbler->rng, id = scribbler->ids[random_below(rng, TIMERS)];
	struct tickwheel_cell *cell = &scribbler->map.cells[TICKWHEEL_ID_CELL(id)];
	uint64_t noise = random_next(rng), times[] = {
		0, noise, TICKWHEEL_NEVER - noise % 2, clock_ns(CLOCK_MONOTONIC) + noise % MSEC,
	};

	cell->word = times[random_below(rng, ARRAY_SIZE(times))] + TICKWHEEL_ID_SALT(id) +
		     (random_next(rng) & TICKWHEEL_WORD_CLOSED);
	cell->tag = noise;
	memset(scribbler->map.header, noise, sizeof(*scribbler->map.header));
}

TEST(garbage_in_a_running_wheel_ends_no_timer_twice_and_spares_other_wheels)
{
	struct scribbler *scribbler = guarded_alloc(sizeof(*scribbler));
	int neighbour = wheel_open();

	scribbler->rng = random_seed();
	for_rounds(round, 2, 500 * MSEC) {
		int fd = wheel_open(.tick_ns = 10 * USEC, .slots = 4, .levels = 1 + round % 4);
		uint64_t start = clock_ns(CLOCK_MONOTONIC), probe = start + 20 * MSEC;
		uint8_t ended[TIMERS] = {};
		struct tickwheel_event event;
		struct rival *rival;

		scribbler->map = wheel_map(fd);
		wheel_fill(fd, TIMERS, start, 100 * USEC, scribbler->ids);
		for (int i = 0; i < TIMERS; i += 50)
			wheel_do(fd, OP_RESET(scribbler->ids[i], .interval_ns = 1 + i * USEC));
		rival = rival_start_opposite(scribble, scribbler);
		wheel_add_at(neighbour, probe, 0);

		for (int i = 0; i < TIMERS / 2; i++) {
			if (wheel_read(fd, &event, 1) == 1 && event.flags & TICKWHEEL_EVENT_LAST)
				ended[event.user_data]++;
		}
		assert_int_equal(wheel_wait(neighbour).deadline_ns, probe);
		assert_at_least(clock_ns(CLOCK_MONOTONIC), probe);

		for (int i = 0; i < TIMERS; i++)
			assert_int_equal(ended[i] + !wheel_cancel(fd, scribbler->ids[i]), 1);
		assert_silent(fd);
		rival_stop(rival);
		wheel_unmap(scribbler->map);
		assert_ok(close(fd));
	}
}

TEST_MAIN()
