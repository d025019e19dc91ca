/* SPDX-License-Identifier: GPL-2.0 */
/* Dates and times of day, as nanoseconds since 1970. */
#ifndef CLI_DATE_H
#define CLI_DATE_H

#include "time/duration.h"

/*
 * Returns 0, -EINVAL or -ERANGE with the cause in @why, or -ENOMSG if @text does
 * not even begin like a date. A time of day alone is the first after @now_ns.
 * @local tells whether it was read in the local zone.
 */
int date_parse(struct text text, uint64_t now_ns, uint64_t *ns, bool *local, const char **why);

/* RFC 3339 in UTC, with nine decimals: date_parse() gives @ns back. */
struct label date_exact(uint64_t ns);

#endif
