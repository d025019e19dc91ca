// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Describing jobs to a caller: one by name, all in turn, or their numbers. */
#include "jobs.h"

static u32 tw_job_flags(const struct tw_job_entry *entry, const struct tw_job *job)
{
	bool newest = job == &entry->newest;
	u32 flags = 0;

	if (entry->worker && newest)
		flags |= TICKWHEEL_JOB_BLOCKED;
	else if (entry->worker && entry->cancelled)
		flags |= TICKWHEEL_JOB_CANCELLED;
	if (entry->newest.body && entry->older.body && !(entry->worker && entry->joins))
		flags |= newest ? TICKWHEEL_JOB_NEWER : TICKWHEEL_JOB_OLDER;
	if (likely(!entry->cause))
		return flags;

	/* The failure is this job's own if the job was the last to run, and has failed at all. */
	if (entry->cause != TICKWHEEL_CAUSE_ASKED && job == tw_job_to_run(entry) &&
	    job->attempts > !!entry->worker) {
		flags |= TICKWHEEL_JOB_LOST;
		flags |= entry->lost_together ? TICKWHEEL_JOB_LOST_TOGETHER : 0;
	}
	return flags | TICKWHEEL_JOB_FAILED;
}

static u32 tw_job_state(const struct tw_jobs *jobs, const struct tw_job_entry *entry,
			const struct tw_job *job)
{
	const struct tw_wheel *wheel = &jobs->wheel;

	if (entry->worker && job == &entry->older)
		return TICKWHEEL_JOB_RUNNING;
	if (tw_job_parked(job))
		return TICKWHEEL_JOB_PARKED;
	/* A job is due from its tick on, whether or not the cursor has got there. */
	if (job == tw_job_to_run(entry) &&
	    (entry->heap_place || tw_tick_due(&wheel->geo, job->deadline) <= wheel->tick))
		return TICKWHEEL_JOB_DUE;
	return TICKWHEEL_JOB_WAITING;
}

/* Put one of the entry's jobs in jobs->out. */
void tw_jobs_describe(struct tw_jobs *jobs, const struct tw_job_entry *entry,
		      const struct tw_job *job, s64 offset)
{
	const struct tw_body *body = job->body;
	struct tickwheel_job *out = &jobs->out;
	bool newest = job == &entry->newest;
	bool repeats = tw_body_repeats(body) &&
		       (newest || job->count || (entry->worker && entry->joins));

	memset(out, 0, offsetof(struct tickwheel_job, name));
	out->deadline_ns = tw_time_shift(job->deadline, offset);
	out->interval_ns = repeats ? body->interval : 0;
	out->rule_size = repeats ? body->rule_size : 0;
	out->stamp = body->stamp;
	out->count = repeats ? job->count : 1;
	out->lease_ns = TICKWHEEL_NEVER;
	out->attempts = job->attempts;
	out->state = tw_job_state(jobs, entry, job);
	out->flags = tw_job_flags(entry, job);
	out->name_size = body->name_size;
	out->data_size = body->data_size;
	memcpy(out->name, body->bytes, body->name_size);
	out->name[body->name_size] = '\0';
	memcpy(out->data, body->bytes + body->name_size, body->data_size + out->rule_size);
	if (out->rule_size)
		out->data[body->data_size + out->rule_size] = '\0';

	if (out->state == TICKWHEEL_JOB_RUNNING) {
		out->lease_ns = tw_time_shift(tw_lease_to_wheel(jobs, entry->lease_end), offset);
		out->since_ns = tw_time_shift(tw_lease_to_wheel(jobs, entry->started), offset);
	} else if (out->state == TICKWHEEL_JOB_PARKED && !entry->worker) {
		out->token = tw_job_token(entry->order, entry->id) | (newest ? TW_TOKEN_NEWEST : 0);
	}
	if (newest)
		out->since_ns = tw_time_shift(entry->waiting_since, offset);
	if (newest && repeats) {
		u64 periods = tw_job_periods(jobs, entry, out->state == TICKWHEEL_JOB_DUE);

		out->count += periods;
		out->next_ns = tw_time_shift(entry->next + periods * body->interval, offset);
	}
}

/* Describe the newest job, unless there is none or the @older one is wanted. */
static void tw_jobs_show(struct tw_jobs *jobs, const struct tw_job_entry *entry, bool older,
			 s64 offset, struct tw_worker **worker)
{
	older = older || !entry->newest.body;
	tw_jobs_describe(jobs, entry, older ? &entry->older : &entry->newest, offset);
	*worker = older ? entry->worker : NULL;
}

int tw_jobs_get(struct tw_jobs *jobs, const struct tw_job_key *key, s64 offset,
		struct tw_worker **worker)
{
	u32 index = tw_jobs_find_key(jobs, key);

	if (!index)
		return -ENOENT;
	tw_jobs_show(jobs, tw_job_at(jobs, index), false, offset, worker);
	return 0;
}

/*
 * Show the next job, if there is one within a slice of entries. The listing goes by id, so
 * it sees each name once, wherever the entry moves meanwhile.
 */
bool tw_jobs_list(struct tw_jobs *jobs, u64 *cursor, s64 offset, struct tw_worker **worker)
{
	struct tw_job_table *table = &jobs->table;
	u32 left;

	for (left = TW_SLICE; left && !tw_jobs_list_done(*cursor); left--) {
		u32 id = *cursor & TW_JOB_NO_ID, generation = *cursor >> 32, index;
		bool older = *cursor & TW_CURSOR_OLDER;
		const struct tw_job_entry *entry;

		index = older ? tw_job_table_by_id(table, id++) : tw_job_table_next(table, &id);
		*cursor = id;
		if (!tw_job_refresh(jobs, index))
			continue;

		/* If the generation has changed, the older job is the one that was just listed. */
		entry = tw_job_at(jobs, index);
		if (older && (!entry->older.body || entry->generation != generation))
			continue;
		if (!older && entry->newest.body && entry->older.body)
			*cursor = (u64)entry->generation << 32 | TW_CURSOR_OLDER | entry->id;
		tw_jobs_show(jobs, entry, older, offset, worker);
		return true;
	}
	return false;
}

/* The numbers are exact if the wheel is not behind. */
void tw_jobs_count(const struct tw_jobs *jobs, struct tickwheel_job_info *info)
{
	const struct tw_wheel *wheel = &jobs->wheel;
	u64 oldest_due = jobs->due ? tw_due_deadline(jobs) : wheel->now;
	u32 oldest_run = tw_job_at(jobs, 0)->by_age.next;

	*info = (struct tickwheel_job_info) {
		.waiting = jobs->waiting - jobs->parked - jobs->due,
		.due = jobs->due,
		.running = jobs->running,
		.parked = jobs->parked,
		.bytes = jobs->bytes,
		.oldest_due_ns = wheel->now - min(oldest_due, wheel->now),
		.puts = jobs->puts,
		.takes = wheel->stats.events,
		.done = jobs->done,
		.retries_asked = jobs->failures[TICKWHEEL_CAUSE_ASKED],
		.retries_death = jobs->failures[TICKWHEEL_CAUSE_DEATH],
		.retries_close = jobs->failures[TICKWHEEL_CAUSE_CLOSE],
		.retries_lease = jobs->failures[TICKWHEEL_CAUSE_LEASE],
		.snoozes = jobs->snoozes,
		.superseded = jobs->superseded,
		.skipped = jobs->skipped,
		.failing = jobs->failing,
		.paused = jobs->paused,
	};
	if (oldest_run)
		info->oldest_run_ns = tw_lease_now(jobs) - tw_job_at(jobs, oldest_run)->started;
}
