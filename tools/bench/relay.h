/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A relay runs the same job under several implementations, each in its own process, in short
 * turns called legs. One runs while the others wait with their clocks stopped, so each sees an
 * unbroken job. A change in the machine's speed then reaches all of them alike, which it does
 * not if they run one after the other.
 */
#ifndef BENCH_RELAY_H
#define BENCH_RELAY_H

#include "util.h"

#define RELAY_LEG	(64 * MSEC)
#define RELAY_MOST	32

/* This process's monotonic clock is behind the kernel's by this much. */
extern u64 relay_stopped_ns;

/* The parent opens a relay of @count runners, forks them, and starts it. */
void relay_open(u32 count);
void relay_start(void);

/* Each child joins as runner @number, and waits for its first leg. */
void relay_join(u32 number);

/* Let each of the others run a leg. All runners must call this equally often. */
void relay_pass(void);

/* Hand over for the last time. */
void relay_leave(void);

#endif /* BENCH_RELAY_H */
