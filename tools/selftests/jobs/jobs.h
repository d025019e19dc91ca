/* SPDX-License-Identifier: GPL-2.0 */
/* Short ways to drive a job wheel. A helper that cannot do its job fails the case. */
#ifndef SELFTEST_JOBS_H
#define SELFTEST_JOBS_H

#include <pthread.h>

#include "fixture.h"

/* The arguments after @title initialise a struct tickwheel_put. */
#define put(tw, title, ...) \
	tickwheel_job_put(tw, &(struct tickwheel_put) { .name = (title), __VA_ARGS__ })

/* The same with a string for its data, NUL and all. */
#define put_text(tw, title, text, ...) \
	put(tw, title, .data = (text), .data_size = sizeof(text), __VA_ARGS__)

/* A job is due, and has this string for its data. */
static inline void take_text(struct tickwheel *tw, struct tickwheel_job *job, const char *text)
{
	assert_int_equal(tickwheel_job_take(tw, job, 0, 0), 1);
	assert_string_equal((char *)job->data, text);
}

static inline void assert_none_is_due(struct tickwheel *tw)
{
	struct tickwheel_job job;

	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 0);
}

static inline struct tickwheel_job_info job_info(struct tickwheel *tw)
{
	struct tickwheel_job_info info;

	assert_int_equal(tickwheel_job_get_info(tw, &info), 0);
	return info;
}

/* Jobs named by their numbers, all due at once. */
static inline void put_many(struct tickwheel *tw, uint32_t count)
{
	char name[16];

	for (uint32_t i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%u", i);
		assert_int_equal(put(tw, name), 0);
	}
}

/* Starts @take in a thread, lets it block, and calls @end on it. Returns the thread's result. */
static inline intptr_t end_take(void *(*take)(void *arg), int (*end)(pthread_t thread))
{
	pthread_t thread;
	void *result;

	assert_int_equal(pthread_create(&thread, NULL, take, NULL), 0);
	sleep_ns(20 * MSEC);
	assert_int_equal(end(thread), 0);
	assert_int_equal(pthread_join(thread, &result), 0);
	return (intptr_t)result;
}

#endif /* SELFTEST_JOBS_H */
