// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Cancelling or rerunning the very job that a listing showed. Each put has a stamp of its own, so
 * a job that was put under the name since then is left alone.
 */
#include "jobs.h"

static bool tw_job_has_stamp(const struct tw_job *job, u32 stamp)
{
	return job->body && job->body->stamp == stamp;
}

/* An older job is a one-shot, and must stay one if it becomes the name's only job. */
static void tw_job_forget_period(struct tw_job *job)
{
	job->body->interval = 0;
	job->body->rule_size = 0;
	job->count = 0;
}

/* The entry is not filed. A run goes on, but its job will not be retried. */
static void tw_job_cancel_older(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	if (entry->worker)
		entry->cancelled = true;
	else
		tw_job_drop(jobs, entry, &entry->older);
}

static void tw_job_cancel_newest(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	tw_job_remove(jobs, entry, &entry->newest);
	if (!entry->older.body)
		return;
	tw_job_forget_period(&entry->older);
	if (entry->worker)
		return;
	entry->newest = entry->older;
	entry->older.body = NULL;
}

/* Returns 1 if the job's run is still going on, or 0, or an error. */
int tw_jobs_cancel_listed(struct tw_jobs *jobs, const struct tw_job_key *key,
			  const struct tickwheel_job_name *arg)
{
	u32 index = tw_jobs_find_key(jobs, key);
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	bool newest = tw_job_has_stamp(&entry->newest, arg->stamp);
	bool older = tw_job_has_stamp(&entry->older, arg->stamp) &&
		     !(entry->worker && entry->cancelled);
	bool running;

	if (arg->flags & TICKWHEEL_IF_PARKED) {
		newest = newest && tw_job_parked(&entry->newest) &&
			 !(entry->worker && entry->unplanned);
		older = older && tw_job_parked(&entry->older);
	}
	if (!newest && !older)
		return -ENOENT;
	/*
	 * A periodic job and the run of its last period are one job, which has the newest's stamp.
	 */
	if (entry->worker && entry->joins) {
		if (!tw_job_has_stamp(&entry->newest, arg->stamp))
			return -ENOENT;
		newest = true;
		older = true;
	}
	running = older && entry->worker;

	tw_trace(cancel, jobs->wheel.label, entry->id);
	jobs->wheel.stats.ops++;
	tw_job_unfile(jobs, entry);
	if (older)
		tw_job_cancel_older(jobs, entry);
	if (newest)
		tw_job_cancel_newest(jobs, entry);
	entry->joins = false;
	tw_job_file(jobs, index);
	return running;
}

/* Have the job with @stamp run by @when, if it is parked or waits after a failure. */
int tw_job_rerun_listed(struct tw_jobs *jobs, u32 index, u32 stamp, bool if_parked, u64 when)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	struct tw_job *job = &entry->older;

	if (entry->worker && tw_job_has_stamp(job, stamp))
		return -EBUSY;
	if (!tw_job_has_stamp(job, stamp))
		job = &entry->newest;
	if (!tw_job_has_stamp(job, stamp))
		return -ENOENT;
	if (!tw_job_parked(job) && (if_parked || !job->attempts))
		return -EALREADY;
	tw_job_revive(jobs, index, job, when);
	return 0;
}
