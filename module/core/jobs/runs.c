// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A worker's calls: taking a job, and ending or renewing its run. */
#include "jobs.h"

/* Whether a take must wait for more slices, because they may find a job of an earlier tick. */
bool tw_jobs_unsorted(const struct tw_jobs *jobs)
{
	const struct tw_wheel *wheel = &jobs->wheel;
	u64 next = tw_buckets_next_tick(&wheel->buckets, false);

	if (!wheel->due)
		return tw_wheel_behind(wheel);
	return next <= wheel->tick && next < tw_tick_due(&wheel->geo, tw_due_deadline(jobs));
}

/* Returns the end of a lease that begins now, on the lease clock. */
static u64 tw_jobs_lease(const struct tw_jobs *jobs, u64 lease_ns)
{
	return lease_ns ? tw_saturate(tw_lease_now(jobs) + tw_saturate(lease_ns)) : TICKWHEEL_NEVER;
}

/* Show in jobs->out the run that tw_jobs_take() would begin, but for its pid. A job is due. */
void tw_jobs_offer(struct tw_jobs *jobs, u64 lease_ns, s64 offset)
{
	const struct tw_job_entry *entry = tw_job_at(jobs, tw_due_first(jobs));
	u64 lease = tw_lease_to_wheel(jobs, tw_jobs_lease(jobs, lease_ns));
	struct tickwheel_job *out = &jobs->out;

	tw_jobs_describe(jobs, entry, tw_job_to_run(entry), offset);
	out->token = tw_job_token(tw_jobs_next_order(jobs), entry->id);
	if (!out->rule_size)
		out->count = out->count ?: 1;
	out->lease_ns = tw_time_shift(lease, offset);
	out->since_ns = tw_time_shift(jobs->wheel.now, offset);
	out->attempts += out->attempts < U32_MAX;
	out->state = TICKWHEEL_JOB_RUNNING;
}

/* Take the job that was just offered. */
void tw_jobs_take(struct tw_jobs *jobs, struct tw_worker *worker, u64 lease_ns)
{
	struct tw_wheel *wheel = &jobs->wheel;
	u32 index = tw_due_first(jobs);
	u64 deadline = tw_due_deadline(jobs);
	u64 since = wheel->readable ? wheel->readable_since : wheel->now;
	u64 tick = tw_tick_start(&wheel->geo, tw_tick_due(&wheel->geo, deadline));

	tw_trace(deliver, wheel->label, tw_job_at(jobs, index)->id, deadline, wheel->now);
	tw_lateness_record(&wheel->stats.reader, max(tick, since), wheel->now, 1);
	wheel->stats.events++;
	tw_job_begin_run(jobs, index, worker, tw_jobs_lease(jobs, lease_ns));
}

/* Returns the index of the entry that gave @token out, if it has not changed since; else 0. */
static u32 tw_jobs_redeem(struct tw_jobs *jobs, u64 token)
{
	u32 index = tw_job_refresh(jobs, tw_job_table_by_id(&jobs->table, token & TW_JOB_NO_ID));

	return tw_job_at(jobs, index)->order == token >> 32 ? index : 0;
}

/* Returns the index of the entry whose run @token stands for, or -ESTALE. */
static int tw_jobs_find_run(struct tw_jobs *jobs, u64 token)
{
	u32 index = tw_jobs_redeem(jobs, token);

	if (!tw_job_at(jobs, index)->worker || (token & TW_TOKEN_NEWEST))
		return -ESTALE;
	jobs->wheel.stats.ops++;
	return index;
}

static bool tw_run_valid(const struct tickwheel_job_run *run, u32 flags)
{
	return !(run->flags & ~flags) && tw_all_zero(run->reserved);
}

int tw_jobs_done(struct tw_jobs *jobs, const struct tickwheel_job_run *run,
		 s64 offset __always_unused)
{
	int index = tw_run_valid(run, 0) && !run->ns ? tw_jobs_find_run(jobs, run->token) : -EINVAL;

	if (index < 0)
		return index;
	tw_job_finish_run(jobs, index);
	return 0;
}

int tw_jobs_renew(struct tw_jobs *jobs, const struct tickwheel_job_run *run,
		  s64 offset __always_unused)
{
	int index = tw_run_valid(run, 0) ? tw_jobs_find_run(jobs, run->token) : -EINVAL;

	if (index < 0)
		return index;
	tw_job_unfile(jobs, tw_job_at(jobs, index));
	tw_job_at(jobs, index)->lease_end = tw_jobs_lease(jobs, run->ns);
	tw_job_file_run(jobs, index);
	return 0;
}

/* A schedule needs the real-time or the manual clock, so its times have no offset. */
int tw_jobs_plan(struct tw_jobs *jobs, const struct tickwheel_job_plan *arg)
{
	int index = arg->reserved ? -EINVAL : tw_jobs_find_run(jobs, arg->token);
	struct tw_job_entry *entry;

	if (index < 0)
		return index;
	entry = tw_job_at(jobs, index);
	if (!entry->unplanned || !entry->newest.body)
		return 0;
	tw_job_unfile(jobs, entry);
	entry->unplanned = false;
	entry->older.count = min_t(u64, arg->count, U32_MAX);
	entry->next = tw_saturate(arg->next_ns);
	/* A move or a rerun may have given the next period a time of its own meanwhile. */
	if (entry->joins)
		entry->newest.deadline = min(entry->newest.deadline, entry->next);
	tw_job_file(jobs, index);
	return 0;
}

/* @reason is as for tw_job_note_failure(). */
int tw_jobs_end(struct tw_jobs *jobs, const struct tickwheel_job_end *arg,
		struct tw_reason **reason, s64 offset)
{
	u64 when = tw_jobs_deadline(jobs, arg->when_ns, arg->flags, offset);
	int index = tw_jobs_find_run(jobs, arg->token);

	if (index < 0)
		return index;
	/* A job may always go back to its own deadline, however old that is. */
	if (when != tw_job_at(jobs, index)->older.deadline &&
	    tw_jobs_other_clock(jobs, arg->when_ns, arg->flags, offset))
		return -ERANGE;
	if (arg->flags & TICKWHEEL_SNOOZE)
		return tw_job_snooze_run(jobs, index, when);
	return tw_job_fail_run(jobs, index, when, TICKWHEEL_CAUSE_ASKED, reason);
}

static int tw_jobs_unpark(struct tw_jobs *jobs, const struct tickwheel_job_run *run, s64 offset)
{
	u32 index = tw_jobs_redeem(jobs, run->token);
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	struct tw_job *job = run->token & TW_TOKEN_NEWEST ? &entry->newest : &entry->older;

	if (entry->worker || !tw_job_parked(job))
		return -ESTALE;
	if (tw_jobs_other_clock(jobs, run->ns, run->flags, offset))
		return -ERANGE;
	jobs->wheel.stats.ops++;
	tw_job_revive(jobs, index, job, tw_jobs_deadline(jobs, run->ns, run->flags, offset));
	return 0;
}

int tw_jobs_retry(struct tw_jobs *jobs, const struct tickwheel_job_run *run, s64 offset)
{
	struct tickwheel_job_end end = {
		.token = run->token,
		.when_ns = run->ns,
		.flags = run->flags,
	};
	int ret;

	if (!tw_run_valid(run, TICKWHEEL_ABSOLUTE))
		return -EINVAL;
	ret = tw_jobs_end(jobs, &end, NULL, offset);
	return ret == -ESTALE ? tw_jobs_unpark(jobs, run, offset) : min(ret, 0);
}
