/* SPDX-License-Identifier: MIT */
/*
 * Schedules as a wheel keeps them: one text, "RULE ZONE", and the times that it names.
 *
 * These calls are safe in threads and after fork(). Each returns 0, or a negative errno with
 * the reason in @why, which may be NULL. -EINVAL, -ENOENT, -EBADMSG and -ERANGE are as for
 * tickwheel_schedule_next(). Any other error is the system's, such as -EMFILE, and may pass.
 */
#ifndef TICKWHEEL_CALENDAR_H
#define TICKWHEEL_CALENDAR_H

#include <tickwheel.h>

/* A schedule's text has at most 255 bytes, all of them printable ASCII, and then a NUL. */
#define TWL_SCHEDULE_SIZE	256

/*
 * Checks @rule and @zone, which is NULL for the local one, and writes their @text. Declarations
 * that differ only in spacing or letter case get the same text. Its last word is the zone.
 */
int twl_schedule_text(const char *rule, const char *zone, char text[TWL_SCHEDULE_SIZE],
		      char why[TICKWHEEL_WHY_SIZE]);

/*
 * Stores the first time after @now_ns, and the exact number of times in (@from_ns, @now_ns].
 * @count may be NULL. @text is a string that need not be trusted.
 */
int twl_schedule_times(const char *text, uint64_t from_ns, uint64_t now_ns, uint64_t *next_ns,
		       uint64_t *count, char why[TICKWHEEL_WHY_SIZE]);

#endif /* TICKWHEEL_CALENDAR_H */
