/* SPDX-License-Identifier: GPL-2.0 */
/* Short ways to drive the job wheel of a test case, as a backend would. */
#ifndef TW_JOB_CLIENT_H
#define TW_JOB_CLIENT_H

#include <linux/slab.h>

#include "fixture.h"

static inline struct tw_jobs *jobs_of(struct kunit *test)
{
	return &((struct fixture *)test->priv)->jobs;
}

static inline struct tw_worker *worker_of(struct kunit *test)
{
	return &((struct fixture *)test->priv)->worker;
}

static inline int jobs_init(struct kunit *test)
{
	int err = fixture_init(test);

	if (!err)
		new_wheel_as(test, &tw_jobs_kind, (struct tickwheel_setup) {});
	return err;
}

static inline int fetch(void *to, u64 from, size_t size)
{
	memcpy(to, (void *)(uintptr_t)from, size);
	return 0;
}

/* The result is good until the next call. */
static inline const struct tw_job_key *key_of(struct kunit *test, const char *name)
{
	struct tickwheel_job_name arg = { .name = (uintptr_t)name, .name_size = strlen(name) };
	static struct tw_job_key key;

	ASSERT_EQ(tw_jobs_fetch_name(jobs_of(test), &arg, &key, fetch), 0);
	return &key;
}

#define put(name, text, ...) put_as(test, name, text, (struct tickwheel_job_put) { __VA_ARGS__ })
#define cancel(name) \
	tw_jobs_cancel(jobs_of(test), key_of(test, name), &(struct tickwheel_job_name) {})

static inline int put_as(struct kunit *test, const char *name, const char *data,
			 struct tickwheel_job_put arg)
{
	struct tw_jobs *jobs = jobs_of(test);
	struct tw_put put = { .arg = arg };
	int ret;

	put.arg.name = (uintptr_t)name;
	put.arg.name_size = strlen(name);
	put.arg.data = (uintptr_t)data;
	put.arg.data_size = strlen(data);
	ASSERT_EQ(tw_jobs_fetch_put(jobs, &put, fetch), 0);
	if (tw_job_table_full(&jobs->table) && !tw_job_table_add_page(&jobs->table, NULL))
		jobs->table.capacity += TW_JOBS_PER_PAGE;
	ret = tw_jobs_put(jobs, &put, 0);
	kfree(put.body);
	return ret;
}

/* Returns the token, or 0 if nothing is due. The job is left in jobs->out. */
static inline u64 take_as(struct kunit *test, struct tw_worker *worker, u64 lease)
{
	struct tw_jobs *jobs = jobs_of(test);

	while (tw_slice_full(tw_wheel_run(&jobs->wheel, true)) && tw_jobs_unsorted(jobs))
		;
	if (!jobs->wheel.due)
		return 0;
	tw_jobs_offer(jobs, lease, 0);
	tw_jobs_take(jobs, worker, lease);
	return jobs->out.token;
}

static inline u64 take_job(struct kunit *test)
{
	return take_as(test, worker_of(test), 0);
}

#define RUN(number, time) (&(struct tickwheel_job_run) { .token = (number), .ns = (time) })
#define done(token)		tw_jobs_done(jobs_of(test), RUN(token, 0), 0)
#define retry(token, ns)	tw_jobs_retry(jobs_of(test), RUN(token, ns), 0)
#define renew(token, ns)	tw_jobs_renew(jobs_of(test), RUN(token, ns), 0)

static inline const struct tickwheel_job *get(struct kunit *test, const char *name)
{
	struct tw_worker *worker;

	ASSERT_EQ(tw_jobs_get(jobs_of(test), key_of(test, name), 0, &worker), 0);
	return &jobs_of(test)->out;
}

static inline void put_many(struct kunit *test, u32 count, u64 step)
{
	char name[16];

	while (count--) {
		snprintf(name, sizeof(name), "%u", count);
		ASSERT_EQ(put(name, "", .when_ns = count * step, .flags = TICKWHEEL_ABSOLUTE), 0);
	}
}

#endif /* TW_JOB_CLIENT_H */
