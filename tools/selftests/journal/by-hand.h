/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Helpers that make the test itself a mount's writer, so that it can stop between any two steps of
 * a round. Calls that may wait for it are made in children.
 */
#ifndef SELFTEST_BY_HAND_H
#define SELFTEST_BY_HAND_H

#include <stdatomic.h>

#include "mounted.h"

/* This is the directory that has attached, or -1. */
extern int feed;
/* These are the argument of the last read, and the last change of a wheel that was read. */
extern struct tickwheel_feed_read last_read;
extern struct tickwheel_wheel_change last_wheel;

struct tickwheel_feed_attach feed_attach(void);
void feed_detach(void);
/* Mounts, attaches, and returns the job wheel "tea", whose own change has been written. */
struct tickwheel *feed_begin(void);

/*
 * These read one change, or the rest of the round. They return text that has "[NAME]" for a wheel,
 * "[]" for its removal, "+NAME" for a name and "-NAME" for its removal.
 */
const char *feed_read_one(void);
const char *feed_read_round(void);
/* Reads a whole round whose first read has these fields. */
const char *feed_read_copy(uint32_t flags, uint64_t copy_bytes);

/* The arguments initialise a struct tickwheel_feed_ack. It returns 0 or a negative errno. */
#define feed_try_ack(...)				\
	sys_result(ioctl(feed, TICKWHEEL_IOC_FEED_ACK,	\
			 &(struct tickwheel_feed_ack) { __VA_ARGS__ }))
#define feed_ack(...)	assert_int_equal(feed_try_ack(__VA_ARGS__), 0)
#define feed_written()	feed_ack(.flags = TICKWHEEL_FEED_WRITTEN)

/* Checks that the rest of the round is @text, and acknowledges it. */
#define assert_commits(text)					\
	do {							\
		assert_string_equal(feed_read_round(), text);	\
		feed_written();					\
	} while (0)

struct call {
	pid_t pid;
	atomic_bool has_begun, has_returned;
	int result;
};

/* Returns true in the child. */
bool call_fork(struct call **call);
void call_exit(struct call *call, int result);

/* Evaluates @expression, which gives a result or a negative errno, in a child. */
#define CALL(expression)				\
	({						\
		struct call *call_;			\
							\
		if (call_fork(&call_))			\
			call_exit(call_, expression);	\
		call_;					\
	})

/* Returns @call once it sleeps where only a fatal signal can wake it. It must not return first. */
struct call *still_waits(struct call *call);
#define WAITING(expression)	still_waits(CALL(expression))
/* Waits for the call to return. */
int result_of(struct call *call);

#endif /* SELFTEST_BY_HAND_H */
