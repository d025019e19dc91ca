// SPDX-License-Identifier: GPL-2.0
/* Names the clocks, and finds the date at which each of them showed zero. */
#include <linux/tickwheel.h>

#include "time/clock.h"
#include "time/duration.h"

#define SAMPLES	4

static const char *const names[] = {
	[0] = "monotonic",
	[TICKWHEEL_CLOCK_BOOTTIME] = "boottime",
	[TICKWHEEL_CLOCK_REALTIME] = "realtime",
	[TICKWHEEL_CLOCK_MANUAL] = "manual",
};

const char *clock_name(unsigned int clock)
{
	return names[clock];
}

bool clock_parse(struct text name, unsigned int *clock)
{
	for (*clock = 0; *clock < ARRAY_SIZE(names); ++*clock)
		if (names[*clock] && text_is_keyword(name, names[*clock]))
			return true;
	return false;
}

int64_t clock_read(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return now.tv_sec * (int64_t)NS_PER_S + now.tv_nsec;
}

/* The coarse clocks move together, so between two of their steps the difference is exact. */
static int64_t monotonic_epoch(void)
{
	int64_t monotonic, real;

	do {
		monotonic = clock_read(CLOCK_MONOTONIC_COARSE);
		real = clock_read(CLOCK_REALTIME_COARSE);
	} while (monotonic != clock_read(CLOCK_MONOTONIC_COARSE));
	return real - monotonic;
}

/*
 * The boot-time clock has no coarse form. We overestimate its lead on the monotonic
 * clock, so that no date comes early. The estimate is kept until a suspend adds to the lead.
 */
static int64_t boottime_lead(void)
{
	static int64_t lead = INT64_MIN;
	int64_t boottime = clock_read(CLOCK_BOOTTIME);

	if (boottime - clock_read(CLOCK_MONOTONIC) <= lead)
		return lead;
	lead = INT64_MAX;
	for (int i = 0; i < SAMPLES; i++) {
		int64_t monotonic = clock_read(CLOCK_MONOTONIC);
		int64_t most = clock_read(CLOCK_BOOTTIME) - monotonic;

		if (most < lead)
			lead = most;
	}
	return lead;
}

int64_t clock_epoch(unsigned int clock)
{
	if (clock == TICKWHEEL_CLOCK_REALTIME)
		return 0;
	return monotonic_epoch() - (clock == TICKWHEEL_CLOCK_BOOTTIME ? boottime_lead() : 0);
}
