/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for races. A rival is a process that repeats one step while the case runs. */
#ifndef SELFTEST_RIVAL_H
#define SELFTEST_RIVAL_H

#include "wheel.h"

/* These access memory that is shared with a rival. */
#define load(place)		__atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define store(place, value)	__atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define bump(place, by)		__atomic_fetch_add(&(place), by, __ATOMIC_SEQ_CST)

struct rival {
	void (*step)(void *arg);
	void *arg;
	pid_t pid;
	uint64_t steps;
	bool stop;
};

/* Starts a process that calls @step over and over. Returns once it is running. */
struct rival *rival_start(void (*step)(void *arg), void *arg);
/* Does the same, and gives the caller and the rival a CPU each until rival_stop(). */
struct rival *rival_start_opposite(void (*step)(void *arg), void *arg);
/* Stops the rival after its current step. Fails the case if any step failed. */
void rival_stop(struct rival *rival);

/*
 * Repeats at least @least times, however slow the machine, and then for the rest
 * of @ns. A soak gives each such loop TW_SOAK_SECONDS / SOAK_SHARES instead.
 */
#define for_rounds(round, least, ns)						\
	for (uint64_t round = 0, round##_until = race_end(ns);			\
	     round < (least) || clock_ns(CLOCK_MONOTONIC) < round##_until; round++)

#define SOAK_SHARES	20

static inline uint64_t race_end(uint64_t ns)
{
	return clock_ns(CLOCK_MONOTONIC) + soak_ns(ns * SOAK_SHARES) / SOAK_SHARES;
}

/* Waits for a rival to bring a counter to @value. */
void await_count(const uint64_t *counter, uint64_t value);
/* Binds the caller to one CPU, or with -1 frees it. */
void run_on_cpu(int cpu);
void set_cpu_online(int cpu, bool online);

#endif /* SELFTEST_RIVAL_H */
