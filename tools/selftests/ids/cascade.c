// SPDX-License-Identifier: GPL-2.0
// runs: stock slow
/*
 * Tests that a slot with ten million timers is cascaded evenly. The slot spans 65 s in the
 * default geometry, and the manual clock crosses it a tick at a time.
 */
#include <inttypes.h>

#include "wheel.h"

#define TIMERS		10000000U
#define SLOT_TICKS	65536U
/* This tick opens the first slot of level 2 that is too far away for level 1 to hold. */
#define OPENS		(2 * SLOT_TICKS)

static uint32_t due_in[OPENS + SLOT_TICKS];

/* The timers are added in deadline order, because random visits are slow on an emulator's TLB. */
static void fill_slot(int fd)
{
	const uint64_t first = OPENS * MSEC, step = SLOT_TICKS * MSEC / TIMERS;

	wheel_fill(fd, TIMERS, first, step, NULL);
	for (uint32_t i = 0; i < TIMERS; i++)
		due_in[(first + i * step + MSEC - 1) / MSEC]++;
}

TEST(full_slot_cascades_at_an_even_pace_before_it_opens)
{
	uint64_t visits = 0, busiest = 0;
	int fd = wheel_open_manual();

	fill_slot(fd);
	for (uint32_t tick = 1; tick < ARRAY_SIZE(due_in); tick++) {
		struct tickwheel_info info;
		uint64_t extra;

		wheel_advance(fd, MSEC);
		if (tick >= OPENS)
			assert_int_equal(wheel_drain(fd), due_in[tick]);
		info = wheel_info(fd);
		assert_int_equal(info.due, 0);
		assert_int_equal(info.lag_ns, 0);

		extra = info.visits - visits - due_in[tick];
		busiest = extra > busiest ? extra : busiest;
		visits = info.visits;
		if (tick == OPENS - 1)
			assert_at_least(visits, TIMERS);
	}
	note("%.2f visits a timer; at most %" PRIu64 " in a tick beyond the timers due in it",
	     (double)visits / TIMERS, busiest);
	assert_at_most(visits, 3ULL * TIMERS);
	assert_at_most(busiest, 600);
	assert_at_most(wheel_info(fd).max_slice, 256);
	assert_int_equal(wheel_info(fd).events, TIMERS);
}

TEST_MAIN()
