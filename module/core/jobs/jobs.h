/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A job wheel. The uapi header draws a job's states. A name needs only one timer,
 * because its waiting job is not offered during a run:
 *
 *   the name has		and so it is
 *   a run			in the buckets, until its lease ends
 *   only a waiting job		in the buckets until its deadline, and then in the heap
 *
 * A lease that has ended, or a taker that is gone, may not have had its visit yet.
 * So each call first ends such a run on the name that it touches.
 *
 * All calls need the backend's lock and the present time, unless they say otherwise.
 * An @offset is the caller's time minus the host's.
 */
#ifndef TW_JOBS_H
#define TW_JOBS_H

#include "../wheel.h"
#include "names.h"

/* The bit of wheel->pending: takers that are gone may have runs. */
#define TW_JOBS_ORPHANS	0x1

struct tw_jobs {
	struct tw_wheel wheel;
	struct tw_names names;
	struct tw_taker *gone;
	u64 order;		/* the last one given out */
	u64 allocated;		/* bytes of all bodies */
	u64 bytes;		/* of their names and data */
	u32 waiting;		/* due and parked ones too */
	u32 parked;
	u32 running;
	u64 puts;
	u64 done;
	u64 retries[TW_CAUSES];
	struct tickwheel_job out;	/* on its way to the caller */
};

TW_EXTERN const struct tw_kind tw_jobs_kind;

/* calls.c. These two need no lock; the backend fills in a body's bytes. */
TW_API int tw_jobs_check_name(const char *name, u32 size);
TW_API int tw_jobs_new_body(const struct tickwheel_job_put *put, struct tw_body **body);
TW_API int tw_jobs_put(struct tw_jobs *jobs, const struct tickwheel_job_put *put,
		       struct tw_body **body, u32 hash, s64 offset);
TW_API int tw_jobs_cancel(struct tw_jobs *jobs, const char *name, u32 size, u32 hash);
TW_API bool tw_jobs_unsorted(const struct tw_jobs *jobs);
TW_API void tw_jobs_offer(struct tw_jobs *jobs, u64 lease_ns, s64 offset);
TW_API void tw_jobs_take(struct tw_jobs *jobs, struct tw_taker *taker, u64 lease_ns);
TW_API int tw_jobs_done(struct tw_jobs *jobs, const struct tickwheel_job_run *run, s64 offset);
TW_API int tw_jobs_retry(struct tw_jobs *jobs, const struct tickwheel_job_run *run, s64 offset);
TW_API int tw_jobs_renew(struct tw_jobs *jobs, const struct tickwheel_job_run *run, s64 offset);

/* view.c. Get and list fill in jobs->out but for its pid, and give a run's taker. */
TW_API void tw_jobs_describe(struct tw_jobs *jobs, u32 index, bool run, s64 offset);
TW_API int tw_jobs_get(struct tw_jobs *jobs, const char *name, u32 size, u32 hash, s64 offset,
		       struct tw_taker **taker);
TW_API bool tw_jobs_list(struct tw_jobs *jobs, u64 *cursor, s64 offset, struct tw_taker **taker);
TW_API bool tw_jobs_list_done(const struct tw_jobs *jobs, u64 cursor);
TW_API void tw_jobs_count(const struct tw_jobs *jobs, struct tickwheel_job_info *info);

/* states.c */
TW_API void tw_job_set_waiting(struct tw_jobs *jobs, struct tw_name *name, struct tw_job job);
TW_API void tw_job_file(struct tw_jobs *jobs, u32 index);
TW_API void tw_job_unfile(struct tw_jobs *jobs, struct tw_name *name);
TW_API void tw_job_begin_run(struct tw_jobs *jobs, u32 index, struct tw_taker *taker, u64 lease);
TW_API void tw_job_end_run(struct tw_jobs *jobs, u32 index);
TW_API void tw_job_retry_run(struct tw_jobs *jobs, u32 index, u64 when, enum tw_cause cause);
TW_API u32 tw_job_refresh(struct tw_jobs *jobs, u32 index);
TW_API u64 tw_job_periods(const struct tw_jobs *jobs, const struct tw_name *name);

/* due.c */
TW_API void tw_due_add(struct tw_jobs *jobs, u32 index);
TW_API void tw_due_remove(struct tw_jobs *jobs, struct tw_name *name);

/* jobs.c */
TW_API void tw_jobs_abandon(struct tw_jobs *jobs, struct tw_taker *taker, enum tw_cause cause);

static inline struct tw_jobs *tw_jobs_of(const struct tw_wheel *wheel)
{
	return (struct tw_jobs *)wheel;
}

static inline struct tw_name *tw_job_at(const struct tw_jobs *jobs, u32 index)
{
	return tw_name_at(&jobs->names, index);
}

/* The name of the earliest due job. There must be one. */
static inline u32 tw_due_first(const struct tw_jobs *jobs)
{
	return tw_job_at(jobs, 1)->heap;
}

static inline u64 tw_due_deadline(const struct tw_jobs *jobs)
{
	return tw_job_at(jobs, tw_due_first(jobs))->waiting.deadline;
}

/* Returns the name's index, or 0. */
static inline u32 tw_jobs_find(struct tw_jobs *jobs, const char *name, u32 size, u32 hash)
{
	u32 index = tw_names_find(&jobs->names, name, size, hash);

	return index ? tw_job_refresh(jobs, index) : 0;
}

/* A token is an index and the low bits of its name's order, which are never all zero. */
#define TW_TOKEN_SHIFT		31
#define TW_TOKEN_INDEX(token)	((u32)(token) & ((1U << TW_TOKEN_SHIFT) - 1))

static inline u64 tw_jobs_next_order(const struct tw_jobs *jobs)
{
	return jobs->order + (((jobs->order + 1) << TW_TOKEN_SHIFT) != 0 ? 1 : 2);
}

static inline u64 tw_job_token(const struct tw_name *name, u32 index)
{
	return name->order << TW_TOKEN_SHIFT | index;
}

/* Whether most of a large table is free, and its end can go. */
static inline bool tw_jobs_oversized(const struct tw_jobs *jobs)
{
	u32 used = jobs->names.used;

	return unlikely(used > 2 * (jobs->wheel.live + TW_SLICE)) &&
	       !tw_name_body(tw_job_at(jobs, used - 1));
}

/* The bytes of jobs->out, from its start, that end with its name. */
static inline size_t tw_job_head_size(const struct tickwheel_job *job)
{
	return offsetof(struct tickwheel_job, name) + job->name_size + 1;
}

#endif /* TW_JOBS_H */
