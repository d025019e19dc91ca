// SPDX-License-Identifier: GPL-2.0
// runs: icount
/*
 * Tests of how late an id may be. The limits hold only in a guest that counts time in
 * instructions.
 */
#include <inttypes.h>

#include "wheel.h"

#define CROWD	1000000
/* The reader must return within this many instructions of the tick. */
#define SLACK	(500 * USEC)

/* Waits for the next event and checks that it came at its tick of 1 ms. */
static struct tickwheel_event wait_on_time(int fd, clockid_t clock, int64_t offset)
{
	struct tickwheel_event event = wheel_wait(fd);
	uint64_t tick = (event.deadline_ns - offset + MSEC - 1) / MSEC * MSEC + offset;

	assert_in_range(clock_ns(clock), tick, tick + SLACK);
	return event;
}

TEST(next_wakeup_is_never_too_late)
{
	uint64_t seed = random_seed();

	/* Boot work may still be running. */
	sleep_ns(5 * SEC);
	set_urgent(true);
	for (int levels = 1; levels <= 4; levels++) {
		int fd = wheel_open(.slots = 8, .levels = levels);

		for (int i = 0; i < 250; i++)
			wheel_add(fd, 50 * MSEC + random_below(&seed, 10 * SEC), 0);
		for (int i = 0; i < 250; i++)
			wait_on_time(fd, CLOCK_MONOTONIC, 0);
	}
}

TEST(textbook_wheel_of_8_slots_runs_on_the_hrtimer)
{
	static const int seconds[] = { 3, 3, 8, 10, 16 };
	int fd = wheel_open(.tick_ns = SEC, .slots = 8, .levels = 1);
	uint64_t start = clock_ns(CLOCK_MONOTONIC) / SEC * SEC;

	for (int i = 0; i < 5; i++)
		wheel_add_at(fd, start + seconds[i] * SEC, 0);
	for (int i = 0; i < 5; i++)
		assert_int_equal(wait_on_time(fd, CLOCK_MONOTONIC, 0).deadline_ns,
				 start + seconds[i] * SEC);
	assert_int_equal(wheel_info(fd).expiries, 4);
}

static void time_40_ms(void *offset)
{
	int fd = wheel_open();
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + 40 * MSEC;

	wheel_add_at(fd, deadline, 0);
	assert_int_equal(wait_on_time(fd, CLOCK_MONOTONIC, *(int64_t *)offset).deadline_ns,
			 deadline);
}

TEST(absolute_timer_takes_its_time_in_a_namespace_offset_either_way)
{
	int64_t offsets[] = { 10 * SEC, -10 * SEC };

	/* The kernel refuses an offset that makes the clock negative. */
	while (clock_ns(CLOCK_MONOTONIC) < 11 * SEC)
		sleep_ns(SEC);
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		in_time_namespace(offsets[i], 0, time_40_ms, &offsets[i]);
}

static void read_crowd(void *fd)
{
	for (uint64_t total = 0; total < CROWD; total += wheel_drain(*(int *)fd))
		assert_true(wheel_readable(*(int *)fd, PATIENCE_MS));
}

/* Each of the million timers is visited twice: to find it postponed, and to fire it. */
static void probe_beside_crowd(uint32_t levels)
{
	static uint64_t ids[CROWD];
	int crowded = wheel_open(.levels = levels), probe = wheel_open();
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + 2 * SEC;
	struct wheel_map map = wheel_map(crowded);
	struct tickwheel_info info;
	pid_t reader;

	set_urgent(false);
	wheel_fill(crowded, CROWD, deadline, 0, ids);
	for (int i = 0; i < CROWD; i++)
		assert_true(wheel_postpone(map, ids[i], deadline + SEC));
	wheel_unmap(map);
	reader = child_start(read_crowd, &crowded);

	set_urgent(true);
	wheel_do(probe, OP_ADD(.flags = TICKWHEEL_ABSOLUTE, .deadline_ns = deadline - 600 * MSEC,
			       .interval_ns = MSEC));
	for (int ms = 0; ms < 2500; ms++)
		wait_on_time(probe, CLOCK_MONOTONIC, 0);
	assert_int_equal(wheel_info(crowded).events, CROWD);
	child_join(reader);

	info = wheel_info(probe);
	note("%u levels: the probe was at most %" PRIu64 " ns late", levels,
	     (uint64_t)info.reader_lateness.max_ns + (uint64_t)info.kernel_lateness.max_ns);
	close(probe);
}

TEST(probe_stays_on_time_beside_a_million_timers_in_one_slot)
{
	probe_beside_crowd(1);
	probe_beside_crowd(4);
}

TEST(timer_does_not_wait_for_a_cascade_while_its_reader_spins)
{
	const uint64_t slot = 256 * MSEC;
	uint64_t opens = (clock_ns(CLOCK_MONOTONIC) / slot + 4) * slot;
	int fd = wheel_open();

	wheel_fill(fd, CROWD / 10, opens + slot / 2, 0, NULL);
	wheel_fill(fd, 20, opens - slot, MSEC, NULL);
	set_urgent(true);
	wait_on_time(fd, CLOCK_MONOTONIC, 0);
	/* There is one CPU, so no other task runs while this spins. */
	for (int i = 1; i < 20; i++) {
		while (!wheel_readable(fd, 0))
			;
		wait_on_time(fd, CLOCK_MONOTONIC, 0);
	}
}

TEST_MAIN()
