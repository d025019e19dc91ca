// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a job wheel does by itself: it finds due jobs, ended leases and runs with no worker. */
#include "jobs.h"

static int tw_jobs_init(struct tw_wheel *wheel, const struct tw_seed *seed)
{
	struct tw_jobs *jobs = tw_jobs_of(wheel);

	/* A random start makes another wheel's tokens stale here. Hashing keeps the seed secret. */
	jobs->order = (u32)tw_hash(seed->bits, "", 0);
	jobs->stamp = jobs->order;
	return tw_job_table_init(&jobs->table, wheel->max_timers, seed->bits);
}

static void tw_jobs_forget_worker(struct tw_jobs *jobs)
{
	struct tw_worker *worker = jobs->gone;

	jobs->gone = worker->next;
	if (!jobs->gone)
		jobs->wheel.pending = 0;
	tw_free_small(worker);
}

static void tw_jobs_destroy(struct tw_wheel *wheel)
{
	struct tw_jobs *jobs = tw_jobs_of(wheel);
	u32 index;

	while (tw_feed_stop(jobs))
		tw_yield();
	for (index = 1; index < jobs->table.used; index++) {
		struct tw_job_entry *entry = tw_job_at(jobs, index);

		tw_job_drop(jobs, entry, &entry->older);
		tw_job_drop(jobs, entry, &entry->newest);
		tw_job_forget_failure(jobs, entry);
		tw_yield();
	}
	while (jobs->gone)
		tw_jobs_forget_worker(jobs);
	tw_quota_give(wheel->quota, (u64)(jobs->table.pages - 1) * TW_PAGE_SIZE);
	tw_area_destroy(&jobs->table.area);
}

/* After a step back, jobs that were not found due wait for the clock again. */
static bool tw_jobs_set_tick(struct tw_wheel *wheel, u64 tick)
{
	tw_buckets_seek(&wheel->buckets, tick);
	return true;
}

/* The journal keeps the manual clock and the pause with the wheel's options. */
static void tw_jobs_wheel_changed(struct tw_wheel *wheel)
{
	struct tw_jobs *jobs = tw_jobs_of(wheel);

	jobs->feed.wheel_changed = true;
	if (jobs->feed.notify)
		tw_feed_notify(jobs);
}

/* To the backend, a paused wheel is one with nothing due. Returns 1 if it was paused before. */
int tw_jobs_pause(struct tw_jobs *jobs, const struct tickwheel_job_pause *arg)
{
	bool was_paused = jobs->paused;

	if (arg->paused > 1 || (arg->flags & ~TICKWHEEL_NO_SYNC) || arg->reserved)
		return -EINVAL;
	jobs->paused = arg->paused;
	jobs->wheel.due = jobs->paused ? 0 : jobs->due;
	if (jobs->paused != was_paused)
		tw_jobs_wheel_changed(&jobs->wheel);
	return was_paused;
}

/*
 * @worker is gone for a TICKWHEEL_CAUSE_*, since @when on the lease clock. The wheel ends its
 * runs in slices, and frees it.
 */
void tw_jobs_abandon(struct tw_jobs *jobs, struct tw_worker *worker, u32 cause, u64 when)
{
	if (!worker->runs) {
		tw_free_small(worker);
		return;
	}
	worker->end_cause = cause;
	worker->ended = when;
	worker->had_several = tw_job_at(jobs, worker->runs)->of_worker.next;
	worker->next = jobs->gone;
	jobs->gone = worker;
	jobs->wheel.pending = TW_JOBS_ORPHANS;
}

static struct tw_slice tw_jobs_run(struct tw_wheel *wheel, bool ahead)
{
	struct tw_jobs *jobs = tw_jobs_of(wheel);
	struct tw_slice slice = {};

	wheel->buckets.entries = jobs->table.used;
	for (; slice.visits < TW_SLICE; slice.visits++) {
		u32 index = tw_buckets_next_visit(&wheel->buckets, tw_job_table_links(&jobs->table),
						  wheel->tick, ahead && !jobs->gone);

		if (index) {
			if (tw_job_visit(jobs, index) && !slice.found++)
				slice.tick = wheel->buckets.cursor;
		} else if (!jobs->gone) {
			break;
		} else if (jobs->gone->runs) {
			tw_job_refresh(jobs, jobs->gone->runs);
		} else {
			tw_jobs_forget_worker(jobs);
		}
	}
	return slice;
}

static void tw_jobs_info(const struct tw_wheel *wheel, struct tickwheel_info *info)
{
	const struct tw_jobs *jobs = tw_jobs_of(wheel);

	info->memory_bytes += jobs->allocated +
			      (u64)(jobs->table.capacity / TW_JOBS_PER_PAGE) * TW_PAGE_SIZE;
}

TW_API const struct tw_kind tw_jobs_kind = {
	.name		= "jobs",
	.flag		= TICKWHEEL_JOBS,
	.features	= TICKWHEEL_FEATURE_JOBS | TICKWHEEL_FEATURE_JOB_END,
	.visit_cost	= 4,
	.needs_epoch	= true,
	.init		= tw_jobs_init,
	.destroy	= tw_jobs_destroy,
	.set_tick	= tw_jobs_set_tick,
	.advanced	= tw_jobs_wheel_changed,
	.run		= tw_jobs_run,
	.info		= tw_jobs_info,
};
