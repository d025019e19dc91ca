/* SPDX-License-Identifier: GPL-2.0 */
/* A WHEN: a delay, a time on the wheel's clock, a date, "now" or "never". */
#ifndef CLI_WHEN_H
#define CLI_WHEN_H

#include "time/date.h"

enum when_kind {
	WHEN_DELAY,
	WHEN_CLOCK,	/* This includes "never", as TICKWHEEL_NEVER. */
	WHEN_DATE,
};

struct when {
	enum when_kind kind;
	uint64_t ns;
	bool local;	/* It is a date that names no offset. */
	bool any_day;	/* It is a date that depends on today's: @03:00 or @tomorrow 9:00. */
	char zone[DATE_ZONE_SIZE];	/* A local date names this zone, or none. */
};

/* With this as its clock, when_parse() refuses only what is wrong on every clock. */
#define CLOCK_UNKNOWN	(~0U)

/*
 * Reads a time for a wheel on @clock. It refuses a number that was probably meant as
 * something else, such as @0300. Returns 0, or -EINVAL, -ERANGE or -EOPNOTSUPP with the
 * cause in @why, which is valid until the next call.
 */
int when_parse(struct text text, unsigned int clock, struct when *when, const char **why);

/*
 * Returns why a timer or job cannot start at @when and repeat every @interval_ns, or NULL if
 * it can. Summer time would move a local time of day that repeats in whole days.
 */
const char *when_check_period(const struct when *when, uint64_t interval_ns);

/* Converts any time but a delay to @clock. A date before the clock's start is negative. */
int64_t when_on_clock(const struct when *when, unsigned int clock);

/* Stores the deadline as the wheel takes it, which is never negative, and returns its flags. */
unsigned int when_for_wheel(const struct when *when, unsigned int clock, uint64_t *ns);

/* Writes a time on @clock for a file. when_parse() gives it back, even after a reboot. */
struct label when_exact(int64_t ns, unsigned int clock);

#endif
