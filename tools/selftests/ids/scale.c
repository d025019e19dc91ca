// SPDX-License-Identifier: GPL-2.0
// runs: stock slow
/* Tests ten million ids that come due over a minute, on one descriptor and the real hrtimer. */
#include <inttypes.h>

#include "wheel.h"

#define TIMERS	10000000U
#define CHUNK	1000U
#define SPREAD	(60 * SEC)
/* Order is guaranteed only for a deadline that is still ahead when it is set. */
#define MARGIN	(5 * SEC)

enum fate { LEFT_ALONE, POSTPONED, CANCELLED, FATES };

/* A timer's user_data is its index. Its id is zeroed once it has ended. */
static struct {
	uint64_t id;
	uint64_t deadline;
} timers[TIMERS];

static uint64_t seed, end;

/* Returns a time in what is left of the minute, and not before @earliest. */
static uint64_t random_deadline(uint64_t earliest)
{
	return earliest + (earliest < end ? random_below(&seed, end - earliest) : 0);
}

static void add_all(int fd)
{
	struct tickwheel_op ops[CHUNK];

	for (uint32_t first = 0; first < TIMERS; first += CHUNK) {
		uint64_t earliest = clock_ns(CLOCK_MONOTONIC) + MARGIN;

		for (uint32_t i = 0; i < CHUNK; i++)
			ops[i] = OP_ADD(.flags = TICKWHEEL_ABSOLUTE, .user_data = first + i,
					.deadline_ns = random_deadline(earliest));
		wheel_do_all(fd, ops, CHUNK);
		for (uint32_t i = 0; i < CHUNK; i++) {
			timers[first + i].id = ops[i].id;
			timers[first + i].deadline = ops[i].deadline_ns;
		}
	}
}

/* Returns how many timers of the chunk survive. */
static uint32_t postpone_and_cancel(int fd, struct wheel_map map, uint32_t first)
{
	uint64_t earliest = clock_ns(CLOCK_MONOTONIC) + MARGIN;
	uint32_t count = 0, survivors = CHUNK;
	struct tickwheel_op ops[CHUNK];

	for (uint32_t i = first; i < first + CHUNK; i++) {
		uint64_t id = timers[i].id, deadline = timers[i].deadline;

		if (i % FATES == CANCELLED) {
			ops[count++] = OP_CANCEL(id);
			timers[i].id = 0;
			survivors--;
		} else if (i % FATES == POSTPONED) {
			deadline = random_deadline(deadline > earliest ? deadline : earliest);
			timers[i].deadline = deadline;
			if (!wheel_postpone(map, id, deadline))
				ops[count++] = OP_RESET(id, .flags = TICKWHEEL_ABSOLUTE,
							.deadline_ns = deadline);
		}
	}
	wheel_do_all(fd, ops, count);
	return survivors;
}

static void read_all(int fd, uint32_t survivors)
{
	struct tickwheel_event events[CHUNK];
	uint64_t previous = 0;

	while (survivors) {
		uint64_t now;
		int count;

		assert_true(wheel_readable(fd, PATIENCE_MS));
		count = wheel_read(fd, events, CHUNK);
		now = clock_ns(CLOCK_MONOTONIC);
		assert_in_range(count, 1, survivors);
		for (struct tickwheel_event *event = events; event < events + count; event++) {
			uint64_t due = (event->deadline_ns + MSEC - 1) / MSEC * MSEC;

			assert_at_most(event->user_data, TIMERS - 1);
			assert_int_equal(event->id, timers[event->user_data].id);
			assert_int_equal(event->deadline_ns, timers[event->user_data].deadline);
			assert_in_range(due, previous, now);
			timers[event->user_data].id = 0;
			previous = due;
		}
		survivors -= count;
	}
}

static uint64_t charged_memory(void)
{
	return file_number("/sys/fs/cgroup/guest/memory.stat", "kernel ");
}

TEST(ten_million_timers_are_read_once_in_order_and_never_early)
{
	uint64_t taken, charged;
	uint32_t survivors = 0;
	struct wheel_map map;
	int fd;

	/* Touch our own pages first, so that what the machine loses is the module's. */
	memset(timers, 0xff, sizeof(timers));
	seed = random_seed();
	taken = free_bytes();
	charged = charged_memory();

	fd = wheel_open();
	map = wheel_map(fd);
	end = clock_ns(CLOCK_MONOTONIC) + MARGIN + SPREAD;
	add_all(fd);
	assert_int_equal(wheel_info(fd).live, TIMERS);
	for (uint32_t first = 0; first < TIMERS; first += CHUNK)
		survivors += postpone_and_cancel(fd, map, first);

	taken -= free_bytes();
	charged = charged_memory() - charged;
	note("bytes a timer: %.2f by MemFree, %.2f by the cgroup", (double)taken / TIMERS,
	     (double)charged / TIMERS);
	assert_at_most(taken, 48ULL * TIMERS);
	assert_in_range(charged, wheel_info(fd).memory_bytes / 100 * 99, 48ULL * TIMERS);

	read_all(fd, survivors);
	note("%" PRIu32 " survivors", survivors);
	assert_silent(fd);
	assert_int_equal(wheel_info(fd).live, 0);
}

TEST_MAIN()
