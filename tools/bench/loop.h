/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What joins a workload to an implementation. A timerfd stands in for the
 * application's sockets: all work is done from its handler, inside the
 * implementation's own event loop.
 */
#ifndef BENCH_LOOP_H
#define BENCH_LOOP_H

#include "util.h"

struct loop {
	const struct impl *impl;
	u32 keys;
	int traffic_fd;
	bool pooled;		/* keep a key's kernel object for its next timer */
	u64 now;		/* the cached clock */
	u64 *armed;		/* a bit a key */
	void (*on_fired)(u32 key);

	u64 passes;		/* returns from impl->wait() */
	u64 turns;		/* those that had traffic */
	u64 fired;
	u64 stale;		/* expiries of keys that had no timer */
};

extern struct loop loop;

static inline bool key_armed(u32 key)
{
	return loop.armed[key / 64] >> key % 64 & 1;
}

static inline void key_flip(u32 key)
{
	loop.armed[key / 64] ^= 1ULL << key % 64;
}

static inline void key_arm(u32 key)
{
	loop.armed[key / 64] |= 1ULL << key % 64;
}

/* For implementations. */
static inline void loop_fired(u32 key)
{
	if (!key_armed(key)) {
		loop.stale++;
		return;
	}
	key_flip(key);
	loop.fired++;
	if (loop.on_fired)
		loop.on_fired(key);
}

void loop_traffic(void);

/* For workloads. */
void loop_open(u32 keys);
void loop_refresh(void);
void loop_issue(burst_fn *operation, struct burst all);
void loop_wait(void);
void loop_schedule(void (*turn)(void), u64 first, u64 period);
void loop_call(void (*turn)(void));

#endif /* BENCH_LOOP_H */
