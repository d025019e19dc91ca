/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of tickwheel-bench, and the implementations that it chooses among. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "util.h"

#define BIT(n)		(1U << (n))
#define OPERATIONS	(BIT(WORK_ADD) | BIT(WORK_POSTPONE) | BIT(WORK_CANCEL))
#define EXIT_USAGE	2
#define IMPLS		20

extern const struct impl *const impls[IMPLS];

/* Fill in @opt, or exit with a message. */
void options_parse(int argc, char **argv);

#endif /* BENCH_OPTIONS_H */
