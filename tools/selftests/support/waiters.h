/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for every way to wait for a wheel, and a backlog for a waiter to work through. */
#ifndef SELFTEST_WAITERS_H
#define SELFTEST_WAITERS_H

#include "either.h"

enum way {
	BY_POLL,
	BY_SELECT,
	BY_EPOLL,
	BY_EPOLL_EDGE,
	BY_EPOLL_EXCLUSIVE,
	BY_EPOLL_NESTED,
	BY_URING_POLL,
	BY_AIO_POLL,
	/* These take the event or ticket. */
	BY_URING_READ,
	BY_READ,	/* which has no timeout */
};

struct waiter {
	enum way way;
	int fd;
	int epoll;
	unsigned long aio;
	struct io_uring *ring;
	bool submitted;
	union {
		struct tickwheel_event event;
		struct tickwheel_ticket ticket;
	};
};

/* Skips the case if the kernel is built without that way. */
struct waiter waiter_start(enum way way, int fd);
/* Waits once. Fails the case unless it finds the wheel ready or lasts its whole timeout. */
bool waiter_wait(struct waiter *waiter, int timeout_ms);
/* After a wait that succeeded: ends the one timer that is due, and stops waiting. */
void waiter_finish(struct waiter *waiter, const struct either *wheel);

/* A timer's deadline, and its wheel's counts just before it was added. */
struct backlog {
	uint64_t deadline, expiries, visits;
};

/* Opens a hashed wheel with @crowd far timers, all in the slot of the even ticks. */
struct either backlog_open(uint32_t flags, uint32_t crowd);
/* Adds a timer that is soon due and is found only after a visit to each of the crowd. */
struct backlog backlog_add(struct either *wheel);

#endif /* SELFTEST_WAITERS_H */
