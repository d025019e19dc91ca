/* SPDX-License-Identifier: MIT */
/* The handle, as the library's own files see it. */
#ifndef TICKWHEEL_HANDLE_H
#define TICKWHEEL_HANDLE_H

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <time.h>

#include "tickwheel.h"

#define NSEC_PER_SEC	1000000000ULL
#define CLOCK_FLAGS	\
	(TICKWHEEL_CLOCK_BOOTTIME | TICKWHEEL_CLOCK_REALTIME | TICKWHEEL_CLOCK_MANUAL)

#define noinline	__attribute__((__noinline__))
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)

/**
 * struct twl_local - what a child of fork() must not inherit
 * @offset_ns: this process's time minus host time
 * @reach: cells that the fast path may touch, counted from the first timer's.
 *	Stored with release ordering after @offset_ns; zero closes the fast path.
 * @own_offset: @offset_ns was fetched by this process
 * @interrupted: tickwheel_interrupt() was called and no wait has ended for it
 * @own_doorbell: no other process waits on the handle's eventfd
 * @doorbell_lock: serializes replacing the eventfd
 *
 * It fills a page that fork() wipes, so a child in another time namespace is
 * noticed at no cost to the fast path. All zeros is a valid state.
 */
struct twl_local {
	uint64_t offset_ns;
	uint32_t reach;
	bool own_offset;
	bool interrupted;
	bool own_doorbell;
	pthread_mutex_t doorbell_lock;
};

/**
 * struct tickwheel - a handle; constant once made, so threads need no lock
 * @local: the state that changes
 * @cells: the first timer's cell, or NULL without a mapping
 * @header: the start of the mapping, or NULL
 * @map_size: its length in bytes
 * @clock: TICKWHEEL_CLOCK_*, or 0 for the monotonic clock
 * @fd: the wheel
 * @doorbell: an eventfd that wakes tickwheel_wait() to look at the flag
 */
struct tickwheel {
	struct twl_local *local;
	struct tickwheel_cell *cells;
	struct tickwheel_map_header *header;
	size_t map_size;
	unsigned int clock;
	int fd;
	int doorbell;
};

uint64_t twl_clock_read(clockid_t clock);

static inline int twl_ioctl(int fd, unsigned long request, void *arg)
{
	int ret = ioctl(fd, request, arg);

	return ret < 0 ? -errno : ret;
}

static inline uint64_t twl_add_saturating(uint64_t now, uint64_t delay)
{
	return delay < TICKWHEEL_NEVER - now ? now + delay : TICKWHEEL_NEVER;
}

#endif /* TICKWHEEL_HANDLE_H */
