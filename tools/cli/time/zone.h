/* SPDX-License-Identifier: GPL-2.0 */
/* The local time zone. */
#ifndef CLI_ZONE_H
#define CLI_ZONE_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/*
 * Call this before each use of the zone, which may change while a service runs. Where the
 * C library would silently fall back to UTC, it returns false and names the zone in @why.
 */
bool zone_load(const char **why);

/* Returns the local time at @seconds since 1970. */
struct tm zone_at(int64_t seconds);

/* Whether the zone's offset changes in the year after the date @ns. */
bool zone_changes_in_a_year(uint64_t ns);

#endif
