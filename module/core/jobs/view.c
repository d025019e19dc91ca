// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Looking at jobs: one by name, all in turn, or their numbers. */
#include "jobs.h"

static void tw_jobs_describe_waiting(struct tw_jobs *jobs, u32 index, s64 offset)
{
	const struct tw_name *name = tw_job_at(jobs, index);
	const struct tw_wheel *wheel = &jobs->wheel;
	u64 due = tw_tick_due(&wheel->geo, name->waiting.deadline);
	struct tickwheel_job *out = &jobs->out;

	if (out->interval_ns) {
		u64 periods = tw_job_periods(jobs, name);

		out->count += periods;
		out->next_ns = tw_time_shift(name->next + periods * out->interval_ns, offset);
	}
	out->state = due == TW_NO_TICK ? TICKWHEEL_JOB_PARKED : TICKWHEEL_JOB_WAITING;
	if (name->run.body)
		out->flags = TICKWHEEL_JOB_BLOCKED;
	else if (due == TW_NO_TICK)
		out->token = tw_job_token(name, index);
	/* It is due from its tick on, whether or not the cursor has got there. */
	else if (name->place || due <= wheel->tick)
		out->state = TICKWHEEL_JOB_DUE;
}

/* Put the name's @run, or its waiting job, in jobs->out. */
void tw_jobs_describe(struct tw_jobs *jobs, u32 index, bool run, s64 offset)
{
	const struct tw_name *name = tw_job_at(jobs, index);
	const struct tw_job *job = run ? &name->run : &name->waiting;
	const struct tw_body *body = job->body;
	struct tickwheel_job *out = &jobs->out;

	memset(out, 0, offsetof(struct tickwheel_job, name));
	out->deadline_ns = tw_time_shift(job->deadline, offset);
	out->interval_ns = body->interval;
	out->count = body->interval ? job->count : 1;
	out->lease_ns = run ? tw_time_shift(name->lease, offset) : TICKWHEEL_NEVER;
	out->attempts = job->attempts;
	out->name_size = body->name_size;
	out->data_size = body->data_size;
	memcpy(out->name, body->bytes, body->name_size);
	out->name[body->name_size] = '\0';
	memcpy(out->data, body->bytes + body->name_size, body->data_size);

	if (run) {
		out->state = TICKWHEEL_JOB_RUNNING;
		out->flags = name->cancelled ? TICKWHEEL_JOB_CANCELLED : 0;
	} else {
		tw_jobs_describe_waiting(jobs, index, offset);
	}
}

/* The waiting job, unless there is none or the @run is wanted. */
static void tw_jobs_show(struct tw_jobs *jobs, u32 index, bool run, s64 offset,
			 struct tw_taker **taker)
{
	const struct tw_name *name = tw_job_at(jobs, index);

	run = run || !name->waiting.body;
	tw_jobs_describe(jobs, index, run, offset);
	*taker = run ? name->taker : NULL;
}

int tw_jobs_get(struct tw_jobs *jobs, const char *name, u32 size, u32 hash, s64 offset,
		struct tw_taker **taker)
{
	u32 index = tw_jobs_find(jobs, name, size, hash);

	if (!index)
		return -ENOENT;
	tw_jobs_show(jobs, index, false, offset, taker);
	return 0;
}

bool tw_jobs_list_done(const struct tw_jobs *jobs, u64 cursor)
{
	return TW_TOKEN_INDEX(cursor) >= jobs->names.used;
}

/*
 * Show the next job, if there is one within a slice of entries. Between a name's
 * waiting job and its run the cursor is the run's token. If that run has ended
 * since, whatever became of it was listed already.
 */
bool tw_jobs_list(struct tw_jobs *jobs, u64 *cursor, s64 offset, struct tw_taker **taker)
{
	u32 left;

	for (left = TW_SLICE; left && !tw_jobs_list_done(jobs, *cursor); left--) {
		u32 index = tw_index_nospec(TW_TOKEN_INDEX(*cursor), jobs->names.used);
		const struct tw_name *name = tw_job_at(jobs, index);
		bool second = *cursor != index, found = tw_job_refresh(jobs, index);
		u64 token = tw_job_token(name, index);

		if (second)
			found = found && name->run.body && token == *cursor;
		*cursor = !second && name->waiting.body && name->run.body ? token : index + 1;
		if (found) {
			tw_jobs_show(jobs, index, second, offset, taker);
			return true;
		}
	}
	return false;
}

/* The numbers are exact if the wheel is not behind. */
void tw_jobs_count(const struct tw_jobs *jobs, struct tickwheel_job_info *info)
{
	const struct tw_wheel *wheel = &jobs->wheel;
	u64 oldest = wheel->due ? tw_due_deadline(jobs) : wheel->now;

	*info = (struct tickwheel_job_info) {
		.waiting = jobs->waiting - jobs->parked - wheel->due,
		.due = wheel->due,
		.running = jobs->running,
		.parked = jobs->parked,
		.bytes = jobs->bytes,
		.oldest_due_ns = wheel->now - min(oldest, wheel->now),
		.puts = jobs->puts,
		.takes = wheel->stats.events,
		.done = jobs->done,
		.retries_asked = jobs->retries[TW_ASKED],
		.retries_death = jobs->retries[TW_DEATH],
		.retries_close = jobs->retries[TW_CLOSE],
		.retries_lease = jobs->retries[TW_LEASE],
	};
}
