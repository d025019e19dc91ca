// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The moves between a job's states. A name is unfiled before one, and filed after it. */
#include "jobs.h"

static inline bool tw_job_parked(const struct tw_job *job)
{
	return job->body && job->deadline == TICKWHEEL_NEVER;
}

static void tw_job_free_body(struct tw_jobs *jobs, struct tw_body *body)
{
	jobs->allocated -= body->allocated;
	jobs->bytes -= body->name_size + body->data_size;
	tw_quota_give(jobs->wheel.quota, body->allocated);
	tw_free_small(body);
}

/* Replace the waiting job by @job, which may be none. */
void tw_job_set_waiting(struct tw_jobs *jobs, struct tw_name *name, struct tw_job job)
{
	struct tw_body *old = name->waiting.body;

	jobs->waiting += !!job.body - !!old;
	jobs->parked += tw_job_parked(&job) - tw_job_parked(&name->waiting);
	name->waiting = job;
	if (old && old != job.body && old != name->run.body)
		tw_job_free_body(jobs, old);
}

static void tw_job_reorder(struct tw_jobs *jobs, struct tw_name *name)
{
	jobs->order = tw_jobs_next_order(jobs);
	name->order = jobs->order;
}

/* Put the name where it now belongs. One with no job is freed. */
void tw_job_file(struct tw_jobs *jobs, u32 index)
{
	struct tw_name *name = tw_job_at(jobs, index);
	struct tw_wheel *wheel = &jobs->wheel;
	u64 when = name->run.body ? name->lease : name->waiting.deadline;

	if (!tw_name_body(name)) {
		tw_names_remove(&jobs->names, index);
		wheel->live--;
		return;
	}
	if (!name->run.body)
		tw_job_reorder(jobs, name);
	if (!name->run.body && when <= wheel->now)
		tw_due_add(jobs, index);
	else
		tw_buckets_file(&wheel->buckets, tw_names_links(&jobs->names), &name->link, index,
				tw_tick_due(&wheel->geo, when));
}

void tw_job_unfile(struct tw_jobs *jobs, struct tw_name *name)
{
	if (name->place)
		tw_due_remove(jobs, name);
	else
		tw_buckets_remove(&jobs->wheel.buckets, tw_names_links(&jobs->names), &name->link);
}

/* How many periods of the waiting job, from its next on, have begun. */
u64 tw_job_periods(const struct tw_jobs *jobs, const struct tw_name *name)
{
	u64 interval = name->waiting.body->interval, now = jobs->wheel.now;

	return interval && now >= name->next ? 1 + div64_u64(now - name->next, interval) : 0;
}

/* The name's waiting job is due. */
void tw_job_begin_run(struct tw_jobs *jobs, u32 index, struct tw_taker *taker, u64 lease)
{
	struct tw_name *name = tw_job_at(jobs, index);
	struct tw_body *body = name->waiting.body;
	u64 periods = tw_job_periods(jobs, name);
	struct tw_job next = {};

	tw_job_unfile(jobs, name);
	name->run = name->waiting;
	name->run.attempts += name->run.attempts < U32_MAX;
	name->run.count = min_t(u64, name->run.count + periods, U32_MAX) ?: 1;
	if (body->interval) {
		/* At most an interval past the present: below 2^64. */
		name->next = tw_saturate(name->next + periods * body->interval);
		name->since = jobs->wheel.now;
		next = (struct tw_job) { .body = body, .deadline = name->next };
	}
	tw_job_set_waiting(jobs, name, next);
	tw_job_reorder(jobs, name);

	name->lease = lease;
	name->cancelled = false;
	name->taker = taker;
	name->taken = (struct tw_link) { .next = taker->runs };
	if (taker->runs)
		tw_job_at(jobs, taker->runs)->taken.prev = index;
	taker->runs = index;
	jobs->running++;
	tw_job_file(jobs, index);
}

void tw_job_end_run(struct tw_jobs *jobs, u32 index)
{
	struct tw_name *name = tw_job_at(jobs, index);
	struct tw_link taken = name->taken;

	if (taken.prev)
		tw_job_at(jobs, taken.prev)->taken.next = taken.next;
	else
		name->taker->runs = taken.next;
	if (taken.next)
		tw_job_at(jobs, taken.next)->taken.prev = taken.prev;
	jobs->running--;

	tw_job_unfile(jobs, name);
	if (name->run.body != name->waiting.body)
		tw_job_free_body(jobs, name->run.body);
	name->run.body = NULL;
	tw_job_file(jobs, index);
}

/* End the run, and have its job wait until @when, as one with any that is waiting. */
void tw_job_retry_run(struct tw_jobs *jobs, u32 index, u64 when, enum tw_cause cause)
{
	struct tw_name *name = tw_job_at(jobs, index);
	const struct tw_job *run = &name->run;
	struct tw_job job = name->waiting;

	if (!name->cancelled && !(job.body && when == TICKWHEEL_NEVER)) {
		if (!job.body || tw_job_parked(&job))
			name->since = cause == TW_LEASE ? when : jobs->wheel.now;
		if (!job.body)
			job = (struct tw_job) { .body = run->body, .deadline = when };
		if (job.body->interval && run->body->interval)
			job.count = min_t(u64, (u64)job.count + run->count, U32_MAX);
		if (name->next == TICKWHEEL_NEVER)
			name->next = when;
		job.deadline = min(job.deadline, when);
		job.attempts = run->attempts;
		tw_job_set_waiting(jobs, name, job);
	}
	jobs->retries[cause]++;
	tw_job_end_run(jobs, index);
}

/* End the name's run if it has lapsed. Returns @index, or 0 if the entry has no job. */
u32 tw_job_refresh(struct tw_jobs *jobs, u32 index)
{
	struct tw_name *name = tw_job_at(jobs, index);
	const struct tw_wheel *wheel = &jobs->wheel;

	if (name->run.body && tw_tick_due(&wheel->geo, name->lease) <= wheel->tick)
		tw_job_retry_run(jobs, index, name->lease, TW_LEASE);
	else if (name->run.body && name->taker->gone)
		tw_job_retry_run(jobs, index, wheel->now, name->taker->gone);
	return tw_name_body(name) ? index : 0;
}
