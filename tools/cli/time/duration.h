/* SPDX-License-Identifier: GPL-2.0 */
/* Durations as people write them: 250ms, 1.5s, 1h30m, 90, PT30S, 1:30:00. */
#ifndef CLI_DURATION_H
#define CLI_DURATION_H

#include "util/text.h"

#define NS_PER_US	UINT64_C(1000)
#define NS_PER_MS	(1000 * NS_PER_US)
#define NS_PER_S	(1000 * NS_PER_MS)
#define NS_PER_DAY	(86400 * NS_PER_S)

/* A label is returned by value, so that a call can stand among printf()'s arguments. */
struct label {
	char text[40];
};

/*
 * Returns 0, -EINVAL or -ERANGE; on failure, @why says what is wrong. A part of
 * a nanosecond rounds up, so that no timer is early.
 */
int duration_parse(struct text text, uint64_t *ns, const char **why);

/* These two lose nothing: duration_parse() gives @ns back. */
struct label duration_exact(uint64_t ns);
struct label duration_seconds(uint64_t ns);

/* This rounds to three digits, for tables. */
struct label duration_rough(uint64_t ns);

#endif
