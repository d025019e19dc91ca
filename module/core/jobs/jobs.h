/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A job wheel. The uapi header has the rules, and table.h describes an entry. An entry
 * needs only one timer in the buckets, and one place in the heap of due jobs:
 *
 *   the name has			its timer is for	it is in the heap
 *   a run				the end of the lease	no
 *   jobs, of which none is due		the earliest deadline	no
 *   an older job that is due		the newest job		yes
 *   one job, which is due		nothing			yes
 *
 * The wheel may be behind with its visits. So a call that touches a name first brings
 * it up to date: it ends a run whose lease or worker is gone, and drops a superseded job.
 *
 * Leases are on the lease clock, which is the wheel's less its epoch, and never steps.
 *
 * All calls need the backend's lock and the present time, unless they say otherwise.
 * An @offset is the caller's time minus the host's.
 */
#ifndef TW_JOBS_H
#define TW_JOBS_H

#include "../wheel.h"
#include "feed.h"
#include "table.h"

/* The bit of wheel->pending which says that workers who are gone may have runs. */
#define TW_JOBS_ORPHANS	0x1

struct tw_jobs {
	struct tw_wheel wheel;
	struct tw_job_table table;
	struct tw_feed feed;
	struct tw_worker *gone;
	u32 order;		/* the last one that was given out */
	u32 stamp;		/* likewise */
	u32 due;		/* entries in the heap; wheel.due is the same unless it is paused */
	bool paused;
	u64 allocated;		/* the memory of all bodies, tombstones and reasons */
	u64 bytes;		/* the names, data and text of the jobs alone */
	u32 waiting;		/* jobs that are not running: due and parked ones too */
	u32 parked;
	u32 running;
	u32 failing;
	u64 puts;
	u64 done;
	u64 failures[TICKWHEEL_CAUSE_ASKED + 1];
	u64 snoozes;
	u64 superseded;
	u64 skipped;
	struct tickwheel_job out;	/* on its way to the caller */
};

TW_EXTERN const struct tw_kind tw_jobs_kind;

/*
 * requests.c checks a caller's argument and fetches what it points to. These calls may
 * sleep, and need no lock. Afterwards, whatever the result, the caller frees any body
 * or reason that is still in the request.
 */

/* Copy from the caller's memory. Returns 0 or -EFAULT. */
typedef int tw_fetch_fn(void *to, u64 from, size_t size);

struct tw_job_key {
	u32 size;
	u32 hash;
	char name[TICKWHEEL_JOB_NAME_MAX];
};

struct tw_put {
	struct tickwheel_job_put arg;
	struct tw_body *body;
	u32 hash;
};

struct tw_restore {
	struct tickwheel_job_restore arg;
	struct tw_put newest;
	struct tw_put older;	/* has no body if there is only one job */
	struct tw_reason *reason;
	u64 failed_at;
	u32 cause;
	bool lost_together;
};

TW_API int tw_jobs_fetch_put(const struct tw_jobs *jobs, struct tw_put *put, tw_fetch_fn *fetch);
TW_API int tw_jobs_fetch_restore(const struct tw_jobs *jobs, struct tw_restore *restore,
				 tw_fetch_fn *fetch);
TW_API void tw_jobs_free_restore(struct tw_restore *restore);
TW_API int tw_jobs_fetch_name(const struct tw_jobs *jobs, const struct tickwheel_job_name *arg,
			      struct tw_job_key *key, tw_fetch_fn *fetch);
TW_API int tw_jobs_fetch_move(const struct tw_jobs *jobs, const struct tickwheel_job_move *arg,
			      struct tw_job_key *key, tw_fetch_fn *fetch);
TW_API int tw_jobs_fetch_end(const struct tickwheel_job_end *arg, struct tw_reason **reason,
			     tw_fetch_fn *fetch);

/* put.c. Both return -ENOBUFS if the table must grow first. */
TW_API int tw_jobs_put(struct tw_jobs *jobs, struct tw_put *put, s64 offset);
TW_API int tw_jobs_restore(struct tw_jobs *jobs, struct tw_restore *restore, s64 offset);

/* edit.c */
TW_API int tw_jobs_cancel(struct tw_jobs *jobs, const struct tw_job_key *key,
			  const struct tickwheel_job_name *arg);
TW_API u32 tw_jobs_cancel_slice(struct tw_jobs *jobs, u32 index);
TW_API int tw_jobs_move(struct tw_jobs *jobs, const struct tw_job_key *key,
			const struct tickwheel_job_move *arg, s64 offset);
TW_API int tw_jobs_rerun(struct tw_jobs *jobs, const struct tw_job_key *key,
			 const struct tickwheel_job_move *arg, s64 offset);
TW_API void tw_job_revive(struct tw_jobs *jobs, u32 index, struct tw_job *job, u64 when);

/* listed.c */
TW_API int tw_jobs_cancel_listed(struct tw_jobs *jobs, const struct tw_job_key *key,
				 const struct tickwheel_job_name *arg);
TW_API int tw_job_rerun_listed(struct tw_jobs *jobs, u32 index, u32 stamp, bool if_parked,
			       u64 when);

/* runs.c */
TW_API bool tw_jobs_unsorted(const struct tw_jobs *jobs);
TW_API void tw_jobs_offer(struct tw_jobs *jobs, u64 lease_ns, s64 offset);
TW_API void tw_jobs_take(struct tw_jobs *jobs, struct tw_worker *worker, u64 lease_ns);
TW_API int tw_jobs_done(struct tw_jobs *jobs, const struct tickwheel_job_run *run, s64 offset);
TW_API int tw_jobs_retry(struct tw_jobs *jobs, const struct tickwheel_job_run *run, s64 offset);
TW_API int tw_jobs_renew(struct tw_jobs *jobs, const struct tickwheel_job_run *run, s64 offset);
TW_API int tw_jobs_plan(struct tw_jobs *jobs, const struct tickwheel_job_plan *arg);
TW_API int tw_jobs_end(struct tw_jobs *jobs, const struct tickwheel_job_end *arg,
		       struct tw_reason **reason, s64 offset);

/* view.c. Get and list fill in jobs->out but for its pid, and give a run's worker. */
TW_API void tw_jobs_describe(struct tw_jobs *jobs, const struct tw_job_entry *entry,
			     const struct tw_job *job, s64 offset);
TW_API int tw_jobs_get(struct tw_jobs *jobs, const struct tw_job_key *key, s64 offset,
		       struct tw_worker **worker);
TW_API bool tw_jobs_list(struct tw_jobs *jobs, u64 *cursor, s64 offset, struct tw_worker **worker);
TW_API void tw_jobs_count(const struct tw_jobs *jobs, struct tickwheel_job_info *info);

/* failure.c */
TW_API void tw_job_note_failure(struct tw_jobs *jobs, struct tw_job_entry *entry, u32 cause,
				u64 time, struct tw_reason **reason);
TW_API void tw_job_forget_failure(struct tw_jobs *jobs, struct tw_job_entry *entry);
TW_API int tw_jobs_get_failure(struct tw_jobs *jobs, const struct tw_job_key *key, s64 offset,
			       struct tickwheel_job_failure *failure);

/* deadline.c */
TW_API u64 tw_jobs_deadline(const struct tw_jobs *jobs, u64 ns, u32 flags, s64 offset);
TW_API bool tw_jobs_other_clock(const struct tw_jobs *jobs, u64 ns, u32 flags, s64 offset);
TW_API bool tw_jobs_in_phase(const struct tw_jobs *jobs, u64 one, u64 other, u64 interval,
			     bool any_day);

/* states.c. An entry is unfiled before its jobs change, and filed afterwards. */
TW_API void tw_job_unfile(struct tw_jobs *jobs, struct tw_job_entry *entry);
TW_API void tw_job_file(struct tw_jobs *jobs, u32 index);
TW_API void tw_job_file_run(struct tw_jobs *jobs, u32 index);
TW_API void tw_job_free_body(struct tw_jobs *jobs, struct tw_body *body);
TW_API void tw_job_drop(struct tw_jobs *jobs, struct tw_job_entry *entry, struct tw_job *job);
TW_API void tw_job_remove(struct tw_jobs *jobs, struct tw_job_entry *entry, struct tw_job *job);
TW_API bool tw_job_visit(struct tw_jobs *jobs, u32 index);
TW_API u32 tw_job_refresh(struct tw_jobs *jobs, u32 index);
TW_API u64 tw_job_periods(const struct tw_jobs *jobs, const struct tw_job_entry *entry, bool due);
TW_API void tw_job_begin_run(struct tw_jobs *jobs, u32 index, struct tw_worker *worker,
			     u64 lease_end);
TW_API void tw_job_finish_run(struct tw_jobs *jobs, u32 index);
TW_API int tw_job_fail_run(struct tw_jobs *jobs, u32 index, u64 when, u32 cause,
			   struct tw_reason **reason);
TW_API int tw_job_snooze_run(struct tw_jobs *jobs, u32 index, u64 when);

/* entries.c */
TW_API int tw_jobs_check_room(const struct tw_jobs *jobs);
TW_API u32 tw_job_new_entry(struct tw_jobs *jobs, u32 hash);
TW_API void tw_job_free_entry(struct tw_jobs *jobs, u32 index);
TW_API bool tw_jobs_shrink(struct tw_jobs *jobs);

/* due.c */
TW_API void tw_due_add(struct tw_jobs *jobs, u32 index);
TW_API void tw_due_remove(struct tw_jobs *jobs, struct tw_job_entry *entry);

/* jobs.c */
TW_API int tw_jobs_pause(struct tw_jobs *jobs, const struct tickwheel_job_pause *arg);
TW_API void tw_jobs_abandon(struct tw_jobs *jobs, struct tw_worker *worker, u32 cause, u64 when);

static inline struct tw_jobs *tw_jobs_of(const struct tw_wheel *wheel)
{
	return (struct tw_jobs *)wheel;
}

static inline struct tw_job_entry *tw_job_at(const struct tw_jobs *jobs, u32 index)
{
	return tw_job_table_at(&jobs->table, index);
}

/* Returns the index of the name's entry, which is now up to date, or 0. */
static inline u32 tw_jobs_find(struct tw_jobs *jobs, const char *name, u32 size, u32 hash)
{
	u32 index = tw_job_table_find(&jobs->table, name, size, hash);

	return index ? tw_job_refresh(jobs, index) : 0;
}

static inline u32 tw_jobs_find_key(struct tw_jobs *jobs, const struct tw_job_key *key)
{
	return tw_jobs_find(jobs, key->name, key->size, key->hash);
}

static inline bool tw_job_parked(const struct tw_job *job)
{
	return job->body && job->deadline == TICKWHEEL_NEVER;
}

/* Merge a periodic job's @run, which has its next deadline, into the job's next period. */
static inline void tw_job_merge(struct tw_job *job, const struct tw_job *run)
{
	job->count = min_t(u64, (u64)job->count + run->count, U32_MAX);
	job->deadline = min(job->deadline, run->deadline);
	job->attempts = run->attempts;
}

/* Returns the time of the entry's last failure. It must have one. */
static inline u64 tw_job_failed_at(const struct tw_job_entry *entry)
{
	return entry->has_reason ? entry->reason->time : entry->failed_at;
}

/* Tell the journal, if there is one, that the name has changed. */
static inline void tw_job_changed(struct tw_jobs *jobs, u32 index)
{
	if (jobs->feed.notify)
		tw_feed_queue(jobs, index);
}

/*
 * Whether a call that can change jobs must wait for the journal before it returns @result. Three
 * errors report the state of a name, and a caller may rely on them as on a success.
 */
static inline bool tw_result_needs_disk(int result)
{
	return result >= 0 || result == -ENOENT || result == -EBUSY || result == -EALREADY;
}

/* Whether the name has two jobs, and neither is running. */
static inline bool tw_job_older_waits(const struct tw_job_entry *entry)
{
	return entry->older.body && !entry->worker;
}

/* Returns the job that a take would get from an entry that has no run. */
static inline const struct tw_job *tw_job_to_run(const struct tw_job_entry *entry)
{
	return entry->older.body ? &entry->older : &entry->newest;
}

/* Returns the index of the entry with the earliest due job. There must be one. */
static inline u32 tw_due_first(const struct tw_jobs *jobs)
{
	return tw_job_at(jobs, 1)->heap;
}

static inline u64 tw_due_deadline(const struct tw_jobs *jobs)
{
	return tw_job_to_run(tw_job_at(jobs, tw_due_first(jobs)))->deadline;
}

static inline u64 tw_lease_now(const struct tw_jobs *jobs)
{
	return jobs->wheel.now - jobs->wheel.epoch;
}

/* Converts a time from the lease clock to the wheel's. */
static inline u64 tw_lease_to_wheel(const struct tw_jobs *jobs, u64 time)
{
	return tw_time_shift(time, jobs->wheel.epoch);
}

/*
 * A token has an entry's order in its high half, and the entry's id in its low half.
 * It stands for the older job or the run, unless it has this bit.
 */
#define TW_TOKEN_NEWEST		TW_INDEX_LIMIT

static inline u64 tw_job_token(u32 order, u32 id)
{
	return (u64)order << 32 | id;
}

static inline u32 tw_jobs_next_order(const struct tw_jobs *jobs)
{
	return jobs->order + 1 ?: 1;
}

/*
 * A cursor has the next id to list in its low half. This bit says that the newest job of
 * that entry has been listed, and the high half then has the entry's generation.
 */
#define TW_CURSOR_OLDER		TW_INDEX_LIMIT

static inline bool tw_jobs_list_done(u64 cursor)
{
	return (cursor & TW_JOB_NO_ID) == TW_JOB_NO_ID;
}

/* Whether over half of a large table is free. */
static inline bool tw_jobs_oversized(const struct tw_jobs *jobs)
{
	return unlikely(jobs->table.used > 2 * (jobs->wheel.live + TW_SLICE));
}

/* Returns the bytes of @job, from its start, that end with its name. */
static inline size_t tw_job_head_size(const struct tickwheel_job *job)
{
	return offsetof(struct tickwheel_job, name) + job->name_size + 1;
}

/* Returns the bytes of @job's data that are in use. A rule follows the data, with a NUL. */
static inline size_t tw_job_tail_size(const struct tickwheel_job *job)
{
	return job->data_size + job->rule_size + !!job->rule_size;
}

#endif /* TW_JOBS_H */
