/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for tests that must hold for both an id wheel and a keyed wheel in the kernel. */
#ifndef SELFTEST_EITHER_H
#define SELFTEST_EITHER_H

#include "fixture.h"

struct either {
	struct tickwheel *tw;
	int fd;			/* non-blocking, for the helpers of wheel.h */
	bool keyed;
	uint32_t next_key;
	uint32_t key_step;	/* 1, or TICKWHEEL_LINE_KEYS for a visit to each timer */
};

/* The arguments initialise a struct tickwheel_config: either_open(.flags = kind). */
#define either_open(...)	either_open_with((struct tickwheel_config) { __VA_ARGS__ })
struct either either_open_with(struct tickwheel_config config);

/* Adds @count timers, with the absolute deadlines @first + i * @step. */
void either_fill(struct either *wheel, uint32_t count, uint64_t first, uint64_t step);
/* Adds timers likewise, and postpones all to @later in the mapping. Their visits yield no event. */
void either_fill_postponed(struct either *wheel, uint32_t count, uint64_t first, uint64_t step,
			   uint64_t later);
/* Ends timers until none is due, and returns how many. None may be early. */
uint64_t either_drain(const struct either *wheel);
/*
 * Brings a wheel with nothing due to rest. It files the marked lines, and waits out the scan
 * that follows two kicks in one tick.
 */
void either_settle(const struct either *wheel);
/* Waits for @count timers, and ends them. */
void either_await(const struct either *wheel, uint64_t count);

#endif /* SELFTEST_EITHER_H */
