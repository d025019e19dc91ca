/* SPDX-License-Identifier: GPL-2.0 */
/* A WHEN: a delay, a time on the wheel's clock, a date, "now" or "never". */
#ifndef CLI_WHEN_H
#define CLI_WHEN_H

#include "time/duration.h"

enum when_kind {
	WHEN_DELAY,
	WHEN_CLOCK,	/* "never" is TICKWHEEL_NEVER on it */
	WHEN_DATE,
};

/* Mistakes that are valid all the same. */
enum when_doubt {
	DOUBT_NONE,
	DOUBT_UNIX_DELAY,
	DOUBT_UNIX_CLOCK,
	DOUBT_DIGITS_OF_DATE,
	DOUBT_TIME_OF_DAY,
	DOUBT_SUMMER_TIME,
};

struct when {
	enum when_kind kind;
	enum when_doubt doubt;
	uint64_t ns;
	bool local;		/* a date that names no offset */
	uint8_t hour, minute;	/* what a DOUBT_TIME_OF_DAY looks like */
};

/* For a wheel on @clock. Returns 0, or -EINVAL, -ERANGE or -EOPNOTSUPP with the cause in @why. */
int when_parse(struct text text, unsigned int clock, struct when *when, const char **why);

/* @when is the first of many, @interval_ns apart, which may raise a doubt. */
void when_repeat(struct when *when, uint64_t interval_ns);

/* Good until the next call. */
const char *when_doubt_message(const struct when *when);

/* The time on @clock, for all but a delay. A date before the clock's start is negative. */
int64_t when_on_clock(const struct when *when, unsigned int clock);

/* A deadline as the wheel takes it, which is never negative. Returns its flags. */
unsigned int when_for_wheel(const struct when *when, unsigned int clock, uint64_t *ns);

/* A time on @clock as a file keeps it: when_parse() gives it back, after a reboot too. */
struct label when_exact(int64_t ns, unsigned int clock);

#endif
