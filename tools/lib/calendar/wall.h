/* SPDX-License-Identifier: MIT */
/*
 * A rule on a wall clock that is never changed. A reading of such a clock is the number of
 * seconds since it showed 1970-01-01 00:00.
 */
#ifndef TICKWHEEL_WALL_H
#define TICKWHEEL_WALL_H

#include "rule.h"

/* Returns the first matching reading from @reading on. It is at most 40 years away. */
int64_t twl_wall_first(const struct twl_rule *rule, int64_t reading);

/* Returns how many readings in [@low, @high) match. */
uint64_t twl_wall_count(const struct twl_rule *rule, int64_t low, int64_t high);

#endif /* TICKWHEEL_WALL_H */
