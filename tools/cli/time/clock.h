/* SPDX-License-Identifier: GPL-2.0 */
/* The clocks that a wheel can run on, and where the calendar stands on each. */
#ifndef CLI_CLOCK_H
#define CLI_CLOCK_H

#include <time.h>

#include "util/text.h"

#define CLOCK_FLAGS (TICKWHEEL_CLOCK_BOOTTIME | TICKWHEEL_CLOCK_REALTIME | TICKWHEEL_CLOCK_MANUAL)

/* A @clock is a TICKWHEEL_CLOCK_*, or 0 for the monotonic one. */
const char *clock_name(unsigned int clock);
bool clock_parse(struct text name, unsigned int *clock);

int64_t clock_read(clockid_t id);

/*
 * Returns the date at which a real @clock showed zero. It is the same to the nanosecond
 * from call to call, until the date is set or the machine suspends.
 */
int64_t clock_epoch(unsigned int clock);

#endif
