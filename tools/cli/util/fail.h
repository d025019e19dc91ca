/* SPDX-License-Identifier: GPL-2.0 */
/* Messages on standard error, and the ways to end the command with one. */
#ifndef CLI_FAIL_H
#define CLI_FAIL_H

#include "util/text.h"

#define EXIT_USAGE	2
#define EXIT_UNSYNCED	3	/* The change was made, but may not be on the disk. */

/* Writes one line to standard error, escaped for a terminal. */
PRINTF_LIKE(1) void complain(const char *format, ...);

/* Complains, writes out what is queued for standard output, and exits. */
PRINTF_LIKE(2) _Noreturn void die(int status, const char *format, ...);

/* Returns @result. If that is a negative errno, it dies with "cannot @action" instead. */
int must(int result, const char *action);

#endif
