/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface between the benchmark's workloads and its implementations. A workload plays an
 * application with numbered keys, each of which may have a timer. An implementation supplies
 * the timers and the event loop. Every measurement has a process of its own, so both keep
 * their state in statics and leave the clearing up to exit().
 */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

typedef __u32 u32;
typedef __u64 u64;

#define USEC	1000ULL
#define MSEC	1000000ULL
#define SEC	1000000000ULL

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

#define MAX_BATCH	4096
#define RPC_RATE	200000
/* Operations between two readings of the clock, like one turn of a busy event loop. */
#define TURN_OPS	256

struct options {
	u32 impls;		/* a bit for each of impls[] */
	u32 repeats;
	u32 timers;
	u32 batch;
	u32 slots;
	u32 levels;
	u32 rate;		/* a job's operations a second, or 0 for its own */
	u64 tick;
	u64 window;		/* how long to measure, or 0 for the workload's own */
	u64 warm_up;		/* the least time for which a job runs before that */
	u32 workloads;		/* a bit for each enum workload_id */
	bool prefetch;		/* before postpones and cancels */
	bool process_only;	/* count this process and not the machine */
	bool relay;		/* the implementations take turns; see relay.h */
	bool threaded;		/* the process has a second thread, which sleeps */
	bool json;
};

extern struct options opt;

/* At most opt.batch operations of one kind. Delays count from loop.now. */
struct burst {
	const u32 *keys;
	const u64 *delays;	/* one a key, or NULL if all have @delay */
	u64 delay;
	u32 count;
};

static inline u64 burst_delay(const struct burst *burst, u32 i)
{
	return burst->delays ? burst->delays[i] : burst->delay;
}

/* Start the cache misses of a burst together, for timers that live in an array by key. */
static inline void burst_prefetch(const struct burst *burst, const void *array, size_t size)
{
	if (!opt.prefetch)
		return;
	for (u32 i = 0; i < burst->count; i++)
		__builtin_prefetch((const char *)array + burst->keys[i] * size, 1);
}

typedef void burst_fn(const struct burst *burst);

struct impl {
	const char *name;
	/* Get ready for keys below loop.keys, and watch loop.traffic_fd. */
	void (*open)(void);
	/* Optional: read the clock into a cache of the implementation's own. */
	void (*refresh)(void);
	burst_fn *add;
	burst_fn *reset;
	burst_fn *cancel;
	/* Block once. Call loop_fired() for each expiry, and loop_traffic() if there is any. */
	void (*wait)(void);
	/* Optional: add counters to the record. */
	void (*describe)(void);
	/* Optional: count the kicks, which are the system calls that setting keys has made. */
	u64 (*rings)(void);
	/* If a postponed timer is visited again at its old deadline, this many share one visit. */
	u32 lazy;
	u32 wheel_flags;	/* of a keyed wheel's config */
	bool timeouts;		/* it is the library's timeouts */
	bool maps;		/* the first postpone on each page takes a fault */
	bool pools;		/* it keeps kernel objects if loop.pooled is set */
	bool relays;		/* its clock can be stopped, as it gives the kernel no deadline */
	bool no_timers;
};

extern const struct impl impl_tickwheel, impl_tickwheel_ioctl, impl_userwheel,
	impl_tickwheel_keyed, impl_tickwheel_local, impl_timeouts, impl_timeouts_local,
	impl_keyed_driven, impl_local_driven, impl_timeouts_driven, impl_timeouts_local_driven,
	impl_intrusive, impl_intrusive_deep, impl_timerfd, impl_posix, impl_libev, impl_libev_lazy,
	impl_libuv, impl_libevent, impl_none;

enum workload_id {
	WORK_ADD, WORK_POSTPONE, WORK_CANCEL, WORK_EXPIRE, WORK_IDLE, WORK_PURGATORY, WORK_TTL,
	WORK_RPC, WORK_LATENESS, WORK_WAKEUPS, WORK_PAUSES,
};

static inline bool wanted(enum workload_id id)
{
	return opt.workloads & 1U << id;
}

void run_operations(void);
void run_expire(void);
void run_idle(void);
void run_purgatory_few(void);
void run_purgatory_half(void);
void run_ttl(void);
void run_rpc(void);
void run_lateness(void);
void run_wakeups(void);
void run_pauses_one_tick(void);
void run_pauses_many_ticks(void);

/* record.c: one line of output. */
void record_begin(const char *workload, const char *variant, u64 ns, u64 ops);
void record_count(const char *key, u64 value);
void record_real(const char *key, double value);
void record_end(void);

#endif /* BENCH_H */
