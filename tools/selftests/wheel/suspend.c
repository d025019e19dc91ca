// SPDX-License-Identifier: GPL-2.0
// runs: one-cpu
/* Tests of timers across a suspend to RAM, which the RTC's alarm ends. */
#include "wheel.h"

#define ALARM		"/sys/class/rtc/rtc0/wakealarm"
#define WAKEUP_COUNT	"/sys/power/wakeup_count"
#define NAP		(2 * SEC)

static uint64_t time_suspended(void)
{
	uint64_t monotonic = clock_ns(CLOCK_MONOTONIC);

	return clock_ns(CLOCK_BOOTTIME) - monotonic;
}

/*
 * Returns the time asleep. On a slow machine the alarm can come too soon; if it
 * comes before the suspend, the wakeup count makes the kernel give up.
 */
static uint64_t suspend(void)
{
	uint64_t before = time_suspended();

	assert_int_equal(file_write("/sys/power/mem_sleep", "deep"), 0);
	for (int seconds = 6; time_suspended() < before + NAP; seconds *= 2) {
		unsigned long long count = file_number(WAKEUP_COUNT, "");

		assert_at_most(seconds, 60);
		assert_int_equal(file_write(ALARM, "0"), 0);
		assert_int_equal(file_write(ALARM, "+%d", seconds), 0);
		if (!file_write(WAKEUP_COUNT, "%llu", count))
			file_write("/sys/power/state", "mem");
	}
	return time_suspended() - before;
}

/* The event comes neither early nor as late as if it had missed the time asleep. */
static void assert_fires(int fd, clockid_t clock, uint64_t resumed, uint64_t slept)
{
	uint64_t deadline = wheel_wait(fd).deadline_ns;

	assert_in_range(clock_ns(clock), deadline,
			(deadline > resumed ? deadline : resumed) + slept);
}

TEST(boot_time_and_real_time_count_a_suspend_and_monotonic_does_not)
{
	static const uint32_t flags[] = { TICKWHEEL_CLOCK_BOOTTIME, TICKWHEEL_CLOCK_REALTIME, 0 };
	static const clockid_t clocks[] = { CLOCK_BOOTTIME, CLOCK_REALTIME, CLOCK_MONOTONIC };
	uint64_t slept, resumed[3];
	int fds[3];

	for (int i = 0; i < 3; i++) {
		fds[i] = wheel_open(.flags = flags[i]);
		wheel_add(fds[i], NAP, 0);
	}
	slept = suspend();
	note("suspended for %.1f s", (double)slept / SEC);

	for (int i = 0; i < 3; i++)
		resumed[i] = clock_ns(clocks[i]);
	for (int i = 0; i < 3; i++)
		assert_fires(fds[i], clocks[i], resumed[i], slept);

	/* Boot time and monotonic time now differ, so an hrtimer on the wrong one would show. */
	for (int i = 0; i < 3; i++) {
		wheel_add_at(fds[i], clock_ns(clocks[i]) + 20 * MSEC, 0);
		assert_fires(fds[i], clocks[i], 0, slept);
	}
}

TEST_MAIN()
