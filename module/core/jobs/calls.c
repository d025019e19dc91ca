// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The calls that change jobs, as the ABI gives them: their checks and their times. */
#include "jobs.h"

/* @name may be NULL, to check only the size. */
int tw_jobs_check_name(const char *name, u32 size)
{
	if (size > TICKWHEEL_JOB_NAME_MAX)
		return -ENAMETOOLONG;
	return !size || (name && memchr(name, '\0', size)) ? -EINVAL : 0;
}

/* Check @put, but for the bytes of its name, and allocate for it. May sleep. */
int tw_jobs_new_body(const struct tickwheel_job_put *put, struct tw_body **out)
{
	int err = tw_jobs_check_name(NULL, put->name_size);
	struct tw_body *body;
	size_t size;

	if (err)
		return err;
	if (put->data_size > TICKWHEEL_JOB_DATA_MAX)
		return -EMSGSIZE;
	if ((put->flags & ~(TICKWHEEL_ABSOLUTE | TICKWHEEL_IF_NEW)) || put->reserved)
		return -EINVAL;

	size = offsetof(struct tw_body, bytes) + put->name_size + put->data_size;
	size = max(size, sizeof(*body));
	body = tw_alloc_small(size);
	if (!body)
		return -ENOMEM;
	body->interval = tw_saturate(put->interval_ns);
	body->allocated = tw_alloc_size(body, size);
	body->data_size = put->data_size;
	body->name_size = put->name_size;
	*out = body;
	return 0;
}

static u64 tw_jobs_time(const struct tw_jobs *jobs, u64 ns, u32 flags, s64 offset)
{
	if (flags & TICKWHEEL_ABSOLUTE)
		return tw_time_shift(ns, -offset);
	return tw_saturate(jobs->wheel.now + tw_saturate(ns));
}

/* The old body's room is the new one's, so a full file system still takes a debounce. */
static bool tw_jobs_make_room(struct tw_jobs *jobs, struct tw_name *name, struct tw_body *body)
{
	bool frees = name && name->waiting.body != name->run.body;
	struct tw_body *old = frees ? name->waiting.body : NULL;
	u32 reused = old ? min(old->allocated, body->allocated) : 0;

	if (body->allocated > reused && !tw_quota_take(jobs->wheel.quota, body->allocated - reused))
		return false;
	if (old)
		old->allocated -= reused;
	jobs->allocated += body->allocated - reused;
	jobs->bytes += body->name_size + body->data_size;
	return true;
}

/* Sets *@body to NULL if it keeps it. Returns -ENOBUFS if the table must grow first. */
int tw_jobs_put(struct tw_jobs *jobs, const struct tickwheel_job_put *put, struct tw_body **body,
		u32 hash, s64 offset)
{
	u32 index = tw_jobs_find(jobs, (*body)->bytes, (*body)->name_size, hash);
	struct tw_name *name = index ? tw_job_at(jobs, index) : NULL;
	struct tw_wheel *wheel = &jobs->wheel;
	bool replaces = name && name->waiting.body;
	struct tw_job job = {
		.body = *body,
		.deadline = tw_jobs_time(jobs, put->when_ns, put->flags, offset),
		.count = put->interval_ns ? min_t(u64, put->count, U32_MAX) : 0,
		.attempts = put->attempts,
	};

	if (replaces && (put->flags & TICKWHEEL_IF_NEW))
		return 1;
	if (!name && wheel->live == wheel->max_timers)
		return -ENOSPC;
	if (!name && tw_names_full(&jobs->names))
		return -ENOBUFS;
	if (!tw_jobs_make_room(jobs, name, *body))
		return -ENOSPC;

	if (name) {
		tw_job_unfile(jobs, name);
	} else {
		index = tw_names_add(&jobs->names, hash);
		name = tw_job_at(jobs, index);
		wheel->live++;
	}
	if (!replaces || name->waiting.deadline == TICKWHEEL_NEVER)
		name->since = wheel->now;
	else if (put->max_delay_ns)
		job.deadline = min(job.deadline, name->since + tw_saturate(put->max_delay_ns));
	name->next = put->next_ns ? tw_time_shift(put->next_ns, -offset) : job.deadline;

	if (replaces)
		tw_trace(reset, wheel->label, index, job.deadline, job.body->interval);
	else
		tw_trace(add, wheel->label, index, job.deadline, job.body->interval);
	tw_job_set_waiting(jobs, name, job);
	tw_job_file(jobs, index);
	jobs->puts++;
	wheel->stats.ops++;
	*body = NULL;
	return replaces;
}

int tw_jobs_cancel(struct tw_jobs *jobs, const char *bytes, u32 size, u32 hash)
{
	u32 index = tw_jobs_find(jobs, bytes, size, hash);
	struct tw_name *name = tw_job_at(jobs, index);

	if (!index)
		return -ENOENT;
	tw_trace(cancel, jobs->wheel.label, index);
	jobs->wheel.stats.ops++;
	tw_job_unfile(jobs, name);
	tw_job_set_waiting(jobs, name, (struct tw_job) {});
	name->cancelled = true;
	tw_job_file(jobs, index);
	return !!name->run.body;
}

/* Whether a take must wait for more slices: they may find a job of an earlier tick. */
bool tw_jobs_unsorted(const struct tw_jobs *jobs)
{
	const struct tw_wheel *wheel = &jobs->wheel;
	u64 next = tw_buckets_next_tick(&wheel->buckets, false);

	if (!wheel->due)
		return tw_wheel_behind(wheel);
	return next <= wheel->tick && next < tw_tick_due(&wheel->geo, tw_due_deadline(jobs));
}

static u64 tw_jobs_lease(const struct tw_jobs *jobs, u64 lease_ns)
{
	return lease_ns ? tw_jobs_time(jobs, lease_ns, 0, 0) : TICKWHEEL_NEVER;
}

/* Show in jobs->out the run that tw_jobs_take() would begin, but for its pid. A job is due. */
void tw_jobs_offer(struct tw_jobs *jobs, u64 lease_ns, s64 offset)
{
	struct tickwheel_job *out = &jobs->out;
	u32 index = tw_due_first(jobs);

	tw_jobs_describe(jobs, index, false, offset);
	out->token = tw_jobs_next_order(jobs) << TW_TOKEN_SHIFT | index;
	out->count = out->count ?: 1;
	out->lease_ns = tw_time_shift(tw_jobs_lease(jobs, lease_ns), offset);
	out->attempts += out->attempts < U32_MAX;
	out->state = TICKWHEEL_JOB_RUNNING;
}

/* Take what was just offered. */
void tw_jobs_take(struct tw_jobs *jobs, struct tw_taker *taker, u64 lease_ns)
{
	struct tw_wheel *wheel = &jobs->wheel;
	u32 index = tw_due_first(jobs);
	u64 deadline = tw_due_deadline(jobs);
	u64 since = wheel->readable ? wheel->readable_since : wheel->now;
	u64 tick = tw_tick_start(&wheel->geo, tw_tick_due(&wheel->geo, deadline));

	tw_trace(deliver, wheel->label, index, deadline, wheel->now);
	tw_lateness_record(&wheel->stats.reader, max(tick, since), wheel->now, 1);
	wheel->stats.events++;
	tw_job_begin_run(jobs, index, taker, tw_jobs_lease(jobs, lease_ns));
}

/* Returns the index of the name that the token stands for, or an error. */
static int tw_jobs_redeem(struct tw_jobs *jobs, const struct tickwheel_job_run *run, u32 flags,
			  bool parked_too)
{
	u32 index = TW_TOKEN_INDEX(run->token);
	const struct tw_name *name;

	if ((run->flags & ~flags) || run->reserved[0] || run->reserved[1] || run->reserved[2])
		return -EINVAL;
	if (index >= jobs->names.used)
		return -ESTALE;
	index = tw_job_refresh(jobs, tw_index_nospec(index, jobs->names.used));
	name = tw_job_at(jobs, index);
	if (!index || tw_job_token(name, index) != run->token)
		return -ESTALE;
	if (!name->run.body && !(parked_too && name->waiting.deadline == TICKWHEEL_NEVER))
		return -ESTALE;
	jobs->wheel.stats.ops++;
	return index;
}

int tw_jobs_done(struct tw_jobs *jobs, const struct tickwheel_job_run *run,
		 s64 offset __always_unused)
{
	int index = run->ns ? -EINVAL : tw_jobs_redeem(jobs, run, 0, false);

	if (index < 0)
		return index;
	jobs->done++;
	tw_job_end_run(jobs, index);
	return 0;
}

int tw_jobs_retry(struct tw_jobs *jobs, const struct tickwheel_job_run *run, s64 offset)
{
	int index = tw_jobs_redeem(jobs, run, TICKWHEEL_ABSOLUTE, true);
	u64 when = tw_jobs_time(jobs, run->ns, run->flags, offset);
	struct tw_name *name;

	if (index < 0)
		return index;
	name = tw_job_at(jobs, index);
	if (name->run.body) {
		tw_job_retry_run(jobs, index, when, TW_ASKED);
		return 0;
	}

	tw_job_unfile(jobs, name);
	tw_job_set_waiting(jobs, name, (struct tw_job) { name->waiting.body, when, 0, 0 });
	name->since = jobs->wheel.now;
	name->next = when;
	tw_job_file(jobs, index);
	return 0;
}

int tw_jobs_renew(struct tw_jobs *jobs, const struct tickwheel_job_run *run,
		  s64 offset __always_unused)
{
	int index = tw_jobs_redeem(jobs, run, 0, false);

	if (index < 0)
		return index;
	tw_job_unfile(jobs, tw_job_at(jobs, index));
	tw_job_at(jobs, index)->lease = tw_jobs_lease(jobs, run->ns);
	tw_job_file(jobs, index);
	return 0;
}
