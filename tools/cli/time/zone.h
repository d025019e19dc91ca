/* SPDX-License-Identifier: GPL-2.0 */
/* The time zone in which a date is read: the local one, or one that the date names. */
#ifndef CLI_ZONE_H
#define CLI_ZONE_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Chooses the zone for the calls below; an empty @name is the local one. Call this before each
 * use, as a zone may change while a service runs. Where the C library would silently fall back
 * to UTC, it returns false and names the zone in @why.
 */
bool zone_load(const char *name, const char **why);

/* Returns how many seconds the zone is ahead of UTC, at @seconds since 1970. */
long zone_offset(int64_t seconds);

/* Whether the zone is the local one, and has @abbreviation at @seconds. */
bool zone_is_called(const char *abbreviation, int64_t seconds);

/* Whether the zone's offset changes in the year after the date @ns. */
bool zone_changes_in_a_year(uint64_t ns);

#endif
