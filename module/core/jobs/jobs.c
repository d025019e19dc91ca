// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a job wheel does by itself: it finds due jobs, ended leases and runs with no taker. */
#include "jobs.h"

static int tw_jobs_init(struct tw_wheel *wheel, const struct tw_seed *seed)
{
	struct tw_jobs *jobs = tw_jobs_of(wheel);

	/* So that another wheel's token is stale here. The hash keeps the seed secret. */
	jobs->order = (u32)tw_hash(seed->bits, "", 0);
	return tw_names_init(&jobs->names, wheel->max_timers, seed->bits);
}

static void tw_jobs_forget_taker(struct tw_jobs *jobs)
{
	struct tw_taker *taker = jobs->gone;

	jobs->gone = taker->next;
	if (!jobs->gone)
		jobs->wheel.pending = 0;
	tw_free_small(taker);
}

static void tw_jobs_destroy(struct tw_wheel *wheel)
{
	struct tw_jobs *jobs = tw_jobs_of(wheel);
	u32 index;

	for (index = 1; index < jobs->names.used; index++) {
		struct tw_name *name = tw_job_at(jobs, index);

		if (name->run.body != name->waiting.body)
			tw_free_small(name->run.body);
		tw_free_small(name->waiting.body);
		tw_yield();
	}
	while (jobs->gone)
		tw_jobs_forget_taker(jobs);
	tw_quota_give(wheel->quota, jobs->allocated + (u64)(jobs->names.pages - 1) * TW_PAGE_SIZE);
	tw_area_destroy(&jobs->names.area);
}

/* After a step back, jobs that were not found due wait for the clock again. */
static bool tw_jobs_set_tick(struct tw_wheel *wheel, u64 tick)
{
	tw_buckets_seek(&wheel->buckets, tick);
	return true;
}

/* @taker is gone, and is the wheel's to free. Its runs are retried in slices. */
void tw_jobs_abandon(struct tw_jobs *jobs, struct tw_taker *taker, enum tw_cause cause)
{
	if (!taker->runs) {
		tw_free_small(taker);
		return;
	}
	taker->gone = cause;
	taker->next = jobs->gone;
	jobs->gone = taker;
	jobs->wheel.pending = TW_JOBS_ORPHANS;
}

/* Returns true if a waiting job has become due. */
static bool tw_jobs_visit(struct tw_jobs *jobs, u32 index)
{
	struct tw_name *name = tw_job_at(jobs, index);
	struct tw_wheel *wheel = &jobs->wheel;
	u64 due = tw_tick_due(&wheel->geo, name->run.body ? name->lease : name->waiting.deadline);

	if (due <= wheel->buckets.cursor && name->run.body) {
		tw_job_retry_run(jobs, index, name->lease, TW_LEASE);
		return false;
	}
	tw_job_unfile(jobs, name);
	if (due <= wheel->buckets.cursor) {
		tw_due_add(jobs, index);
		return true;
	}
	tw_buckets_file(&wheel->buckets, tw_names_links(&jobs->names), &name->link, index, due);
	return false;
}

static struct tw_slice tw_jobs_run(struct tw_wheel *wheel, bool ahead)
{
	struct tw_jobs *jobs = tw_jobs_of(wheel);
	struct tw_slice slice = {};

	wheel->buckets.entries = jobs->names.used;
	for (; slice.visits < TW_SLICE; slice.visits++) {
		u32 index = tw_buckets_next_visit(&wheel->buckets, tw_names_links(&jobs->names),
						  wheel->tick, ahead && !jobs->gone);

		if (index) {
			if (tw_jobs_visit(jobs, index) && !slice.found++)
				slice.tick = wheel->buckets.cursor;
		} else if (!jobs->gone) {
			break;
		} else if (jobs->gone->runs) {
			tw_job_refresh(jobs, jobs->gone->runs);
		} else {
			tw_jobs_forget_taker(jobs);
		}
	}
	return slice;
}

static void tw_jobs_info(const struct tw_wheel *wheel, struct tickwheel_info *info)
{
	const struct tw_jobs *jobs = tw_jobs_of(wheel);

	info->memory_bytes += jobs->allocated + (u64)jobs->names.capacity * sizeof(struct tw_name);
}

TW_API const struct tw_kind tw_jobs_kind = {
	.name		= "jobs",
	.flag		= TICKWHEEL_JOBS,
	.features	= TICKWHEEL_FEATURE_JOBS,
	.visit_cost	= 4,
	.init		= tw_jobs_init,
	.destroy	= tw_jobs_destroy,
	.set_tick	= tw_jobs_set_tick,
	.run		= tw_jobs_run,
	.info		= tw_jobs_info,
};
