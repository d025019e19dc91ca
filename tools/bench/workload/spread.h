/* SPDX-License-Identifier: GPL-2.0 */
/* Arms timers at random times in the future, for the workloads that let them all expire. */
#ifndef BENCH_SPREAD_H
#define BENCH_SPREAD_H

#include "loop.h"

u64 spread_cost(u32 count);
void spread_add(u32 count, u64 start, u64 span, u64 *deadlines);
void spread_cancel(u32 count);

#endif /* BENCH_SPREAD_H */
