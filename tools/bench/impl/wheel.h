/* SPDX-License-Identifier: GPL-2.0 */
/* What the ways of using tickwheel have in common. */
#ifndef BENCH_WHEEL_H
#define BENCH_WHEEL_H

#include <tickwheel.h>

#include "poller.h"

/* Events, tickets or callbacks taken at a time. */
#define WHEEL_READ	1024

#define LOCAL_DRIVEN	(TICKWHEEL_LOCAL | TICKWHEEL_DRIVEN)

/* The measurement's wheel, after wheel_start(). */
extern struct tickwheel *wheel;

struct tickwheel *wheel_open(u32 flags);
void wheel_start(u32 flags);
void wheel_submit(struct tickwheel *tw, struct tickwheel_op *ops, u32 count);
struct tickwheel_info wheel_info(void);
u64 wheel_rings(void);
void wheel_describe(u64 live);

#endif /* BENCH_WHEEL_H */
