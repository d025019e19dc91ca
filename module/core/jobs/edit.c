// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Changing the jobs of a name: cancelling them, moving one, or running one again. */
#include "jobs.h"

#define TW_RERUN_FLAGS	(TICKWHEEL_ABSOLUTE | TICKWHEEL_IF_PARKED | TICKWHEEL_IF_SAME)

/* A run goes on, but its job will not be retried. */
static void tw_job_cancel(struct tw_jobs *jobs, u32 index)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);

	tw_trace(cancel, jobs->wheel.label, entry->id);
	tw_job_unfile(jobs, entry);
	if (!entry->worker)
		tw_job_drop(jobs, entry, &entry->older);
	tw_job_remove(jobs, entry, &entry->newest);
	entry->cancelled = true;
	entry->joins = false;
	tw_job_file(jobs, index);
}

int tw_jobs_cancel(struct tw_jobs *jobs, const struct tw_job_key *key,
		   const struct tickwheel_job_name *arg)
{
	bool running;
	u32 index;

	if (arg->flags & TICKWHEEL_IF_SAME)
		return tw_jobs_cancel_listed(jobs, key, arg);
	index = tw_jobs_find_key(jobs, key);
	running = tw_job_at(jobs, index)->worker;
	if (!index)
		return -ENOENT;
	jobs->wheel.stats.ops++;
	tw_job_cancel(jobs, index);
	return running;
}

/*
 * Cancel the jobs in a slice of the table, from @index downwards. Returns the index to go on
 * from, or 0 at the end. Shrinking only moves entries down, so none is missed between slices.
 */
u32 tw_jobs_cancel_slice(struct tw_jobs *jobs, u32 index)
{
	u32 left;

	index = min(index, jobs->table.used - 1);
	for (left = TW_SLICE; left && index; left--, index--) {
		if (tw_job_at(jobs, index)->id)
			tw_job_cancel(jobs, index);
	}
	return index;
}

/* Give a job that is not running a new deadline. A parked one begins to wait afresh. */
static void tw_job_set_deadline(struct tw_jobs *jobs, u32 index, struct tw_job *job, u64 when)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);

	tw_trace(reset, jobs->wheel.label, entry->id, when, job->body->interval);
	tw_job_unfile(jobs, entry);
	if (job == &entry->newest && tw_job_parked(job)) {
		entry->waiting_since = jobs->wheel.now;
		/* A periodic job that was put as parked has no phase until now. */
		if (entry->next == TICKWHEEL_NEVER)
			entry->next = when;
	}
	job->deadline = when;
	tw_job_file(jobs, index);
}

/* Have the job run by @when, with no attempts. */
void tw_job_revive(struct tw_jobs *jobs, u32 index, struct tw_job *job, u64 when)
{
	job->attempts = 0;
	tw_job_set_deadline(jobs, index, job, min(job->deadline, when));
}

/* Returns the index of the entry that a move or a rerun is for, or an error. */
static int tw_jobs_find_to_edit(struct tw_jobs *jobs, const struct tw_job_key *key,
				const struct tickwheel_job_move *arg, u32 flags, s64 offset)
{
	u32 index;

	if (arg->flags & ~(flags | TICKWHEEL_NO_SYNC))
		return -EINVAL;
	if (tw_jobs_other_clock(jobs, arg->when_ns, arg->flags, offset))
		return -ERANGE;
	index = tw_jobs_find_key(jobs, key);
	if (!index)
		return -ENOENT;
	jobs->wheel.stats.ops++;
	return tw_job_at(jobs, index)->newest.body ? (int)index : -EBUSY;
}

int tw_jobs_move(struct tw_jobs *jobs, const struct tw_job_key *key,
		 const struct tickwheel_job_move *arg, s64 offset)
{
	int index = tw_jobs_find_to_edit(jobs, key, arg, TICKWHEEL_ABSOLUTE, offset);
	u64 when = tw_jobs_deadline(jobs, arg->when_ns, arg->flags, offset);
	struct tw_job_entry *entry;
	struct tw_job *job;

	if (index < 0)
		return index;
	entry = tw_job_at(jobs, index);
	job = &entry->newest;
	if (tw_job_parked(job)) {
		/* With its attempts used up, it would be parked again without a run. */
		job->attempts = 0;
	} else if (tw_body_repeats(job->body) && !job->count && job->deadline == entry->next &&
		   when != TICKWHEEL_NEVER) {
		/* The job takes its period along, so that moving it earlier adds no run. */
		job->count = 1;
		/* A schedule's further periods are counted from just after this one. */
		entry->next = tw_saturate(entry->next + (job->body->interval ?: 1));
	}
	/* If a run joined the job now, its retry would undo the move. */
	entry->joins = false;
	tw_job_set_deadline(jobs, index, job, when);
	return 0;
}

int tw_jobs_rerun(struct tw_jobs *jobs, const struct tw_job_key *key,
		  const struct tickwheel_job_move *arg, s64 offset)
{
	int index = tw_jobs_find_to_edit(jobs, key, arg, TW_RERUN_FLAGS, offset);
	u64 when = tw_jobs_deadline(jobs, arg->when_ns, arg->flags, offset);
	struct tw_job_entry *entry;
	struct tw_job *job;
	bool stalled;

	if (index < 0)
		return index;
	if (arg->flags & TICKWHEEL_IF_SAME)
		return tw_job_rerun_listed(jobs, index, arg->stamp,
					   arg->flags & TICKWHEEL_IF_PARKED, when);
	entry = tw_job_at(jobs, index);
	job = tw_job_older_waits(entry) ? &entry->older : &entry->newest;
	if (arg->flags & TICKWHEEL_IF_PARKED) {
		if (!tw_job_parked(job))
			job = &entry->newest;
		if (!tw_job_parked(job))
			return -EALREADY;
	} else if (entry->worker && !entry->joins) {
		return -EBUSY;
	}

	stalled = tw_job_parked(job) || job->attempts;
	if (!stalled && (job == &entry->older || !tw_body_repeats(job->body)))
		return -EALREADY;
	/* A period that was moved or snoozed has yet to run, and hurrying it would add no run. */
	if (!stalled && job->count && job->deadline > jobs->wheel.now)
		return -EALREADY;
	tw_job_revive(jobs, index, job, when);
	return !stalled;
}
