// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Making jobs: by a put, or by restoring a saved name. */
#include "jobs.h"

static struct tw_job tw_put_job(const struct tw_jobs *jobs, const struct tw_put *put, s64 offset)
{
	const struct tickwheel_job_put *arg = &put->arg;

	return (struct tw_job) {
		.body = put->body,
		.deadline = tw_jobs_deadline(jobs, arg->when_ns, arg->flags, offset),
		.count = tw_body_repeats(put->body) ? min_t(u64, arg->count, U32_MAX) : 0,
		.attempts = arg->attempts,
	};
}

/* Returns the time of the first period that is not in the job's count. */
static u64 tw_put_next(const struct tw_put *put, const struct tw_job *job, s64 offset)
{
	return put->arg.next_ns ? tw_time_shift(put->arg.next_ns, -offset) : job->deadline;
}

/* The wheel now owns the put's body, for which quota has been taken. */
static void tw_put_adopt(struct tw_jobs *jobs, struct tw_put *put)
{
	put->body->stamp = ++jobs->stamp;
	jobs->allocated += put->body->allocated;
	jobs->bytes += put->body->name_size + put->body->data_size;
	put->body = NULL;
}

/*
 * Take quota for the put's body, and adopt it. The quota of the body that it replaces,
 * @old, is used first, so that replacing a job works on a full mount.
 */
static bool tw_put_charge(struct tw_jobs *jobs, struct tw_put *put, struct tw_body *old)
{
	u32 size = put->body->allocated, reused = old ? min_t(u32, old->allocated, size) : 0;

	if (size > reused && !tw_quota_take(jobs->wheel.quota, size - reused))
		return false;
	if (old)
		old->allocated -= reused;
	jobs->allocated -= reused;
	tw_put_adopt(jobs, put);
	return true;
}

/* Returns how many whole periods lie between @now and a later @time. */
static u64 tw_periods_until(u64 time, u64 now, u64 interval)
{
	return time > now ? div64_u64(time - now - 1, interval) : 0;
}

/*
 * Whether the periodic job starts when one that is put for @start would. Any time that has
 * passed, or is within a period, describes a job that is under way.
 */
static bool tw_put_starts_same(const struct tw_jobs *jobs, const struct tw_job_entry *entry,
			       u64 start)
{
	/* The job was last taken or put at this time, so a slow clock does not make it look new. */
	u64 now = max(jobs->wheel.now, entry->waiting_since);
	u64 interval = entry->newest.body->interval;
	u64 ahead = tw_periods_until(entry->next, now, interval);
	u64 wanted = tw_periods_until(start, now, interval);

	if (start <= now && entry->under_way)
		return true;
	/* A job that was moved has taken a period along, and may have run it before a restore. */
	return wanted <= ahead && ahead - wanted <= (entry->newest.count ?: start <= now);
}

static bool tw_body_same_rule(const struct tw_body *one, const struct tw_body *other)
{
	return one->rule_size == other->rule_size &&
	       !memcmp(one->bytes + one->name_size + one->data_size,
		       other->bytes + other->name_size + other->data_size, one->rule_size);
}

/* Whether a periodic put with TICKWHEEL_IF_NEW declares the job that is already waiting. */
static bool tw_put_declares_same(const struct tw_jobs *jobs, const struct tw_job_entry *entry,
				 const struct tw_put *put, const struct tw_job *job, s64 offset)
{
	u64 interval = put->body->interval, next = tw_put_next(put, job, offset);

	if (put->body->rule_size)
		return tw_body_same_rule(put->body, entry->newest.body);
	if (interval != entry->newest.body->interval)
		return false;
	/* A delay, the time 0 and never say nothing about the phase. */
	if (!(put->arg.flags & TICKWHEEL_ABSOLUTE) || !next || next == TICKWHEEL_NEVER)
		return true;
	if (put->arg.flags & TICKWHEEL_ANY_DAY)
		return tw_jobs_in_phase(jobs, next, entry->next, interval, true);
	return tw_jobs_in_phase(jobs, next, entry->next, interval, false) &&
	       tw_put_starts_same(jobs, entry, job->deadline);
}

/* Give the newest job the put's data, and leave all else as it is. */
static int tw_put_edit_data(struct tw_jobs *jobs, u32 index, struct tw_put *put)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	struct tw_body *old = entry->newest.body, *body = put->body;
	struct tw_job job = entry->newest;

	if (body->data_size == old->data_size &&
	    !memcmp(body->bytes, old->bytes, body->name_size + body->data_size))
		return 1;
	if (!tw_put_charge(jobs, put, old == entry->older.body ? NULL : old))
		return -ENOSPC;
	tw_job_drop(jobs, entry, &entry->newest);
	job.body = body;
	entry->newest = job;
	tw_job_changed(jobs, index);
	jobs->wheel.stats.ops++;
	return 1;
}

/* Returns the body that a put frees by replacing the newest job, or NULL. */
static struct tw_body *tw_put_replaced_body(const struct tw_job_entry *entry)
{
	return entry->worker && entry->older.body == entry->newest.body ? NULL : entry->newest.body;
}

int tw_jobs_put(struct tw_jobs *jobs, struct tw_put *put, s64 offset)
{
	const struct tickwheel_job_put *arg = &put->arg;
	struct tw_job job = tw_put_job(jobs, put, offset);
	u32 index = tw_jobs_find(jobs, job.body->bytes, job.body->name_size, put->hash);
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	bool saved = arg->attempts || arg->count || arg->next_ns;
	bool replaces = entry->newest.body;
	bool was_waiting = replaces && (!tw_job_parked(&entry->newest) ||
					(entry->worker && entry->unplanned));
	struct tw_wheel *wheel = &jobs->wheel;
	int err;

	if (!saved && tw_jobs_other_clock(jobs, arg->when_ns, arg->flags, offset))
		return -ERANGE;
	if (was_waiting && (arg->flags & TICKWHEEL_IF_NEW)) {
		if (!tw_body_repeats(put->body))
			return 1;
		if (tw_put_declares_same(jobs, entry, put, &job, offset))
			return tw_put_edit_data(jobs, index, put);
	}
	err = index ? 0 : tw_jobs_check_room(jobs);
	if (err)
		return err;
	if (!tw_put_charge(jobs, put, tw_put_replaced_body(entry)))
		return -ENOSPC;

	if (index) {
		tw_job_unfile(jobs, entry);
		if (!entry->worker)
			tw_job_drop(jobs, entry, &entry->older);
		tw_job_drop(jobs, entry, &entry->newest);
	} else {
		index = tw_job_new_entry(jobs, put->hash);
		entry = tw_job_at(jobs, index);
	}
	if (!was_waiting)
		entry->waiting_since = wheel->now;
	else if (arg->max_delay_ns)
		job.deadline = min(job.deadline,
				   entry->waiting_since + tw_saturate(arg->max_delay_ns));
	entry->newest = job;
	entry->next = tw_put_next(put, &job, offset);
	entry->joins = false;
	entry->under_way = false;
	entry->unplanned = false;

	if (replaces)
		tw_trace(reset, wheel->label, entry->id, job.deadline, job.body->interval);
	else
		tw_trace(add, wheel->label, entry->id, job.deadline, job.body->interval);
	tw_job_file(jobs, index);
	jobs->puts++;
	wheel->stats.ops++;
	return replaces;
}

int tw_jobs_restore(struct tw_jobs *jobs, struct tw_restore *restore, s64 offset)
{
	struct tw_put *newest = &restore->newest, *older = &restore->older;
	struct tw_wheel *wheel = &jobs->wheel;
	u64 since = restore->arg.since_ns;
	u32 index = tw_jobs_find(jobs, newest->body->bytes, newest->body->name_size, newest->hash);
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	bool replaces = index;
	int err;

	if (replaces && !(restore->arg.flags & TICKWHEEL_REPLACE))
		return 1;
	if (entry->worker)
		return -EBUSY;
	err = replaces ? 0 : tw_jobs_check_room(jobs);
	if (err)
		return err;
	if (!tw_quota_take(wheel->quota,
			   newest->body->allocated + (older->body ? older->body->allocated : 0)))
		return -ENOSPC;

	if (replaces) {
		tw_job_unfile(jobs, entry);
		tw_job_drop(jobs, entry, &entry->older);
		tw_job_drop(jobs, entry, &entry->newest);
		tw_job_forget_failure(jobs, entry);
		entry->under_way = false;
	} else {
		index = tw_job_new_entry(jobs, newest->hash);
		entry = tw_job_at(jobs, index);
	}
	entry->newest = tw_put_job(jobs, newest, offset);
	entry->next = tw_put_next(newest, &entry->newest, offset);
	entry->waiting_since = since ? tw_time_shift(since, -offset) : wheel->now;
	tw_put_adopt(jobs, newest);
	if (older->body) {
		entry->older = tw_put_job(jobs, older, offset);
		entry->older.count = 0;
		tw_put_adopt(jobs, older);
	}
	if (restore->cause) {
		tw_job_note_failure(jobs, entry, restore->cause,
				    tw_time_shift(restore->failed_at, -offset), &restore->reason);
		entry->lost_together = restore->lost_together;
	}

	tw_trace(add, wheel->label, entry->id, entry->newest.deadline,
		 entry->newest.body->interval);
	tw_job_file(jobs, index);
	jobs->puts += restore->arg.count;
	wheel->stats.ops++;
	return replaces;
}
