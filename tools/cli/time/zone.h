/* SPDX-License-Identifier: GPL-2.0 */
/* The local time zone. */
#ifndef CLI_ZONE_H
#define CLI_ZONE_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/*
 * Call it before each use, since the zone may be changed under a service. Where the
 * C library would silently take UTC, it returns false and names the zone in @why.
 */
bool zone_load(const char **why);

/* The local time at @seconds since 1970. */
struct tm zone_at(int64_t seconds);

/* Whether its offset changes in the year after the date @ns. */
bool zone_changes_in_a_year(uint64_t ns);

#endif
