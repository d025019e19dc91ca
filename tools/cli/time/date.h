/* SPDX-License-Identifier: GPL-2.0 */
/* Dates and times of day, as nanoseconds since 1970. */
#ifndef CLI_DATE_H
#define CLI_DATE_H

#include "time/duration.h"

#define DATE_ZONE_SIZE	64

struct date {
	uint64_t ns;
	bool local;	/* It names no offset, so it was read in @zone. */
	bool any_day;	/* It names no day of the calendar, as in 15:00 or "tomorrow". */
	char zone[DATE_ZONE_SIZE];	/* It is empty for the local zone. */
};

/*
 * Returns 0, -EINVAL or -ERANGE with the cause in @why, or -ENOMSG if @text does
 * not even begin like a date. A time of day alone is the first after @now_ns.
 */
int date_parse(struct text text, uint64_t now_ns, struct date *date, const char **why);

/*
 * These write RFC 3339 in UTC, from which date_parse() gives @ns back. The exact form
 * always has nine decimals. The short form leaves them out if they are all zero.
 */
struct label date_exact(uint64_t ns);
struct label date_short(uint64_t ns);

/* Writes RFC 3339 in whole seconds, for a zone that is @offset seconds ahead of UTC. */
struct label date_with_offset(uint64_t ns, long offset);

#endif
