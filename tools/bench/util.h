/* SPDX-License-Identifier: GPL-2.0 */
/* Small helpers of the benchmarks: clocks, error checks, random numbers and arrays. */
#ifndef BENCH_UTIL_H
#define BENCH_UTIL_H

#include <errno.h>
#include <string.h>
#include <time.h>

#include "bench.h"

static inline u64 smaller(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 larger(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* For calls that fail with -1 and errno. */
static inline long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

/* For calls that fail with a negative errno. */
static inline long must_succeed(long result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, strerror(-result));
	return result;
}

static inline struct timespec to_timespec(u64 ns)
{
	return (struct timespec) { .tv_sec = ns / SEC, .tv_nsec = ns % SEC };
}

static inline u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SEC + now.tv_nsec;
}

static inline u64 now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

extern u64 random_state;

/* A linear congruential generator: every implementation sees the same keys, at little cost. */
static inline u32 random_below(u32 limit)
{
	random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (random_state >> 32) * limit >> 32;
}

/* A time below @span, which may exceed 32 bits. */
static inline u64 random_time(u64 span)
{
	return span * (random_below(1U << 31) / (double)(1U << 31));
}

void *resident_array(size_t count, size_t size);
u32 *sequence(u32 count);
void shuffle_front(u32 *keys, u32 count, u32 front);
u32 *shuffled(u32 count);
void sleep_ns(u64 ns);

#endif /* BENCH_UTIL_H */
