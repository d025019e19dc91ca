/* SPDX-License-Identifier: MIT */
/* How the calendar's functions say why they failed. */
#ifndef TICKWHEEL_WHY_H
#define TICKWHEEL_WHY_H

#include <errno.h>

#include <tickwheel.h>

/*
 * Writes the reason into @why, unless that is NULL. A reason may quote text that nobody has
 * checked, so each byte that is not printable ASCII becomes a question mark.
 */
__attribute__((format(printf, 2, 3)))
void twl_explain(char why[TICKWHEEL_WHY_SIZE], const char *format, ...);

/* Explains a failure, and has the value -@error. */
#define twl_refuse(why, error, ...)	(twl_explain(why, __VA_ARGS__), -(error))

#endif /* TICKWHEEL_WHY_H */
