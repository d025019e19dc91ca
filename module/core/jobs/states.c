// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The moves between a job's states.
 *
 * An entry holds the two jobs that a name can have. A put makes the newest job, and a take
 * moves that to the older one's place, where it is the run:
 *
 *            take                      done
 *   newest --------> older, running ---------> gone
 *     ^                 |      ^
 *     |                 |      | take
 *     +-----------------+      |               the newest job is due
 *      it fails or is   +--> older, waiting -------------------------> gone
 *      snoozed, and      the same, but another
 *      no put has come   job was put meanwhile
 *
 * A job whose deadline is TICKWHEEL_NEVER is parked. A periodic job leaves its next period
 * behind as the newest job when it is taken, and a run that fails is merged into that again.
 *
 * To file an entry is to add it to the wheel's counts, to the heap if a job is due, and to the
 * buckets if it needs a timer. Every change unfiles the entry, changes it, and files it again.
 */
#include "jobs.h"

/* Add the entry's jobs to the wheel's counts, or with a @sign of -1 take them out. */
static inline void tw_job_tally(struct tw_jobs *jobs, const struct tw_job_entry *entry, int sign)
{
	jobs->waiting += sign * !!entry->newest.body;
	jobs->parked += sign * tw_job_parked(&entry->newest);
	if (unlikely(tw_job_older_waits(entry))) {
		jobs->waiting += sign;
		jobs->parked += sign * tw_job_parked(&entry->older);
	}
}

void tw_job_free_body(struct tw_jobs *jobs, struct tw_body *body)
{
	jobs->allocated -= body->allocated;
	tw_quota_give(jobs->wheel.quota, body->allocated);
	tw_free_small(body);
}

/* Drop one of the entry's two jobs, if it is there. Its body goes unless the other has it. */
void tw_job_drop(struct tw_jobs *jobs, struct tw_job_entry *entry, struct tw_job *job)
{
	struct tw_body *body = job->body;

	if (body && entry->newest.body != entry->older.body) {
		jobs->bytes -= body->name_size + body->data_size;
		tw_job_free_body(jobs, body);
	}
	job->body = NULL;
}

/* Drop a job that nothing will replace. If it is the name's last, it may leave a tombstone. */
void tw_job_remove(struct tw_jobs *jobs, struct tw_job_entry *entry, struct tw_job *job)
{
	struct tw_body *body = job->body;

	if (!jobs->feed.notify || !entry->was_read || !body ||
	    (entry->newest.body && entry->older.body)) {
		tw_job_drop(jobs, entry, job);
		return;
	}
	jobs->bytes -= body->name_size + body->data_size;
	job->body = NULL;
	tw_feed_bury(jobs, body);
}

static void tw_job_start_timer(struct tw_jobs *jobs, struct tw_job_entry *entry, u32 index,
			       u64 when)
{
	struct tw_wheel *wheel = &jobs->wheel;

	entry->timed = true;
	tw_buckets_file(&wheel->buckets, tw_job_table_links(&jobs->table), &entry->link, index,
			tw_tick_due(&wheel->geo, when));
}

static void tw_job_stop_timer(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	if (entry->timed)
		tw_buckets_remove(&jobs->wheel.buckets, tw_job_table_links(&jobs->table),
				  &entry->link);
	entry->timed = false;
}

/*
 * Act on the deadlines that are at or before @up_to, and set the entry's timer for the next.
 * The entry is not running, and its timer is stopped. Returns true if a job has become due.
 */
static bool tw_job_schedule(struct tw_jobs *jobs, struct tw_job_entry *entry, u32 index,
			    u64 up_to)
{
	u64 first;
	bool found;

	if (unlikely(entry->older.body) && entry->newest.deadline <= up_to) {
		if (entry->heap_place)
			tw_due_remove(jobs, entry);
		tw_job_tally(jobs, entry, -1);
		tw_job_drop(jobs, entry, &entry->older);
		tw_job_tally(jobs, entry, 1);
		tw_job_changed(jobs, index);
		jobs->superseded++;
	}
	first = tw_job_to_run(entry)->deadline;
	found = !entry->heap_place && first <= up_to;
	if (found)
		tw_due_add(jobs, index);
	if (!entry->heap_place)
		tw_job_start_timer(jobs, entry, index, min(first, entry->newest.deadline));
	else if (entry->older.body)
		tw_job_start_timer(jobs, entry, index, entry->newest.deadline);
	return found;
}

/* Give the entry the latest order, which makes its old tokens stale. */
static void tw_job_renew_order(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	jobs->order = tw_jobs_next_order(jobs);
	entry->order = jobs->order;
}

/* File a running entry. Unless more than its run has changed, the journal need not know. */
void tw_job_file_run(struct tw_jobs *jobs, u32 index)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);

	tw_job_tally(jobs, entry, 1);
	tw_job_start_timer(jobs, entry, index, tw_lease_to_wheel(jobs, entry->lease_end));
}

/* An entry that has no job is freed instead. Its element stays readable, with an id of 0. */
void tw_job_file(struct tw_jobs *jobs, u32 index)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);

	if (entry->worker) {
		tw_job_file_run(jobs, index);
	} else if (entry->newest.body) {
		tw_job_tally(jobs, entry, 1);
		tw_job_renew_order(jobs, entry);
		tw_job_schedule(jobs, entry, index, jobs->wheel.now);
	} else {
		tw_job_free_entry(jobs, index);
		return;
	}
	tw_job_changed(jobs, index);
}

void tw_job_unfile(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	tw_job_tally(jobs, entry, -1);
	if (entry->heap_place)
		tw_due_remove(jobs, entry);
	tw_job_stop_timer(jobs, entry);
}

/*
 * Returns how many of the newest job's periods have begun since entry->next, with that one.
 * A job that is @due has reached its deadline, even if the date has stepped back since.
 */
u64 tw_job_periods(const struct tw_jobs *jobs, const struct tw_job_entry *entry, bool due)
{
	u64 now = due ? max(jobs->wheel.now, entry->newest.deadline) : jobs->wheel.now;
	u64 interval = entry->newest.body->interval;

	return interval && now >= entry->next ? 1 + div64_u64(now - entry->next, interval) : 0;
}

/* The newest job is about to run. If it is periodic, its next period takes its place. */
static void tw_job_promote(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	struct tw_body *body = entry->newest.body;
	u64 periods = tw_job_periods(jobs, entry, true);

	entry->older = entry->newest;
	entry->newest.body = NULL;
	entry->generation++;
	if (!tw_body_repeats(body))
		return;
	entry->joins = true;
	entry->under_way = true;
	entry->waiting_since = jobs->wheel.now;
	if (body->rule_size) {
		entry->newest = (struct tw_job) { .body = body, .deadline = TICKWHEEL_NEVER };
		entry->unplanned = true;
		return;
	}
	entry->older.count = min_t(u64, entry->older.count + periods, U32_MAX) ?: 1;
	/* The sum is at most an interval past the present, so it is below 2^64. */
	entry->next = tw_saturate(entry->next + periods * body->interval);
	entry->newest = (struct tw_job) { .body = body, .deadline = entry->next };
}

static void tw_job_attach_worker(struct tw_jobs *jobs, struct tw_job_entry *entry, u32 index,
				 struct tw_worker *worker)
{
	/* Entry 0 is the head of the list of all runs. */
	struct tw_link *all = &tw_job_at(jobs, 0)->by_age;

	entry->worker = worker;
	entry->of_worker = (struct tw_link) { .next = worker->runs };
	if (worker->runs)
		tw_job_at(jobs, worker->runs)->of_worker.prev = index;
	worker->runs = index;

	entry->by_age = (struct tw_link) { .prev = all->prev };
	tw_job_at(jobs, all->prev)->by_age.next = index;
	all->prev = index;
	jobs->running++;
}

static void tw_job_detach_worker(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	struct tw_link of_worker = entry->of_worker, by_age = entry->by_age;

	if (of_worker.prev)
		tw_job_at(jobs, of_worker.prev)->of_worker.next = of_worker.next;
	else
		entry->worker->runs = of_worker.next;
	if (of_worker.next)
		tw_job_at(jobs, of_worker.next)->of_worker.prev = of_worker.prev;
	entry->worker = NULL;

	tw_job_at(jobs, by_age.prev)->by_age.next = by_age.next;
	tw_job_at(jobs, by_age.next)->by_age.prev = by_age.prev;
	jobs->running--;
}

/* The entry has a job that is due. @lease_end is on the lease clock, which never steps. */
void tw_job_begin_run(struct tw_jobs *jobs, u32 index, struct tw_worker *worker,
		      u64 lease_end)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);

	tw_job_unfile(jobs, entry);
	entry->joins = false;
	entry->cancelled = false;
	entry->unplanned = false;
	if (!entry->older.body)
		tw_job_promote(jobs, entry);
	entry->older.attempts += entry->older.attempts < U32_MAX;
	entry->started = tw_lease_now(jobs);
	entry->lease_end = lease_end;
	tw_job_renew_order(jobs, entry);
	tw_job_attach_worker(jobs, entry, index, worker);
	tw_job_file_run(jobs, index);
}

/* Whether the run's schedule would stop if the run were dropped, as it has no next time. */
static bool tw_job_lacks_plan(const struct tw_job_entry *entry)
{
	return unlikely(entry->unplanned) && entry->joins && tw_job_parked(&entry->newest);
}

void tw_job_finish_run(struct tw_jobs *jobs, u32 index)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);

	tw_job_unfile(jobs, entry);
	tw_job_detach_worker(jobs, entry);
	tw_job_remove(jobs, entry, &entry->older);
	tw_job_forget_failure(jobs, entry);
	if (tw_job_lacks_plan(entry))
		tw_job_note_failure(jobs, entry, TICKWHEEL_CAUSE_ASKED, jobs->wheel.now, NULL);
	tw_job_file(jobs, index);
	jobs->done++;
}

/* Merge the job of a periodic run into its own next period, or give its period up. */
static int tw_job_join(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	struct tw_job run = entry->older;

	tw_job_drop(jobs, entry, &entry->older);
	if (run.deadline == TICKWHEEL_NEVER && !tw_job_lacks_plan(entry)) {
		jobs->skipped++;
		return TICKWHEEL_END_SKIPPED;
	}
	tw_job_merge(&entry->newest, &run);
	return run.deadline == TICKWHEEL_NEVER ? TICKWHEEL_END_PARKED : TICKWHEEL_END_WAITS;
}

/* End a run at the time @ended, and have its job wait until @when. Returns a TICKWHEEL_END_*. */
static int tw_job_return_run(struct tw_jobs *jobs, u32 index, u64 ended, u64 when)
{
	int outcome = when == TICKWHEEL_NEVER ? TICKWHEEL_END_PARKED : TICKWHEEL_END_WAITS;
	struct tw_job_entry *entry = tw_job_at(jobs, index);

	tw_job_unfile(jobs, entry);
	tw_job_detach_worker(jobs, entry);
	entry->older.deadline = when;
	if (entry->cancelled) {
		tw_job_remove(jobs, entry, &entry->older);
		outcome = TICKWHEEL_END_CANCELLED;
	} else if (entry->joins) {
		outcome = tw_job_join(jobs, entry);
	} else if (entry->newest.body) {
		/* It is a one-shot from now on. Filing the entry drops it if it is superseded. */
		entry->older.count = 0;
		if (entry->newest.deadline <= jobs->wheel.now)
			outcome = TICKWHEEL_END_SUPERSEDED;
	} else {
		entry->newest = entry->older;
		entry->older.body = NULL;
		entry->waiting_since = ended;
	}
	tw_job_file(jobs, index);
	return outcome;
}

/* @reason is as for tw_job_note_failure(). Returns a TICKWHEEL_END_*. */
int tw_job_fail_run(struct tw_jobs *jobs, u32 index, u64 when, u32 cause, struct tw_reason **reason)
{
	/* A run was lost at the time from which its job is due, which may be well before now. */
	u64 ended = cause == TICKWHEEL_CAUSE_ASKED ? jobs->wheel.now : when;
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	bool worker_was_lost = cause == entry->worker->end_cause;

	if (!entry->cancelled) {
		tw_job_note_failure(jobs, entry, cause, ended, reason);
		/* If the worker had other jobs too, this one may not be what killed it. */
		entry->lost_together = worker_was_lost && entry->worker->had_several;
	}
	jobs->failures[cause]++;
	return tw_job_return_run(jobs, index, ended, when);
}

int tw_job_snooze_run(struct tw_jobs *jobs, u32 index, u64 when)
{
	tw_job_at(jobs, index)->older.attempts--;
	jobs->snoozes++;
	return tw_job_return_run(jobs, index, jobs->wheel.now, when);
}

/*
 * End the entry's run if its worker is gone, or its lease has ended by @tick. Whichever came
 * first is the cause. Returns true if the run has ended.
 */
static bool tw_job_end_if_lost(struct tw_jobs *jobs, u32 index, u64 tick)
{
	const struct tw_job_entry *entry = tw_job_at(jobs, index);
	u64 end = tw_lease_to_wheel(jobs, entry->lease_end);
	u64 end_tick = tw_tick_due(&jobs->wheel.geo, end);
	const struct tw_worker *worker = entry->worker;

	if (worker->end_cause &&
	    (end_tick > jobs->wheel.tick || worker->ended < entry->lease_end)) {
		end = min(tw_lease_to_wheel(jobs, worker->ended), jobs->wheel.now);
		tw_job_fail_run(jobs, index, end, worker->end_cause, NULL);
		return true;
	}
	if (end_tick > tick)
		return false;
	tw_job_fail_run(jobs, index, end, TICKWHEEL_CAUSE_LEASE, NULL);
	return true;
}

/*
 * The buckets have come to the entry's timer. Times are compared with the buckets' cursor and
 * not the clock, or a wheel that is behind would find jobs out of order.
 *
 * Returns true if a job has reached its deadline, for the statistics on lateness. A job whose
 * run was lost is due too, but is left out of those.
 */
bool tw_job_visit(struct tw_jobs *jobs, u32 index)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	u64 cursor = jobs->wheel.buckets.cursor;

	if (entry->worker && tw_job_end_if_lost(jobs, index, cursor))
		return false;
	tw_job_stop_timer(jobs, entry);
	if (!entry->worker)
		return tw_job_schedule(jobs, entry, index, tw_tick_start(&jobs->wheel.geo, cursor));
	tw_job_start_timer(jobs, entry, index, tw_lease_to_wheel(jobs, entry->lease_end));
	return false;
}

/* Bring the entry up to date, as its visit would. Returns @index, or 0 if it has no job. */
u32 tw_job_refresh(struct tw_jobs *jobs, u32 index)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	const struct tw_wheel *wheel = &jobs->wheel;

	if (entry->worker) {
		tw_job_end_if_lost(jobs, index, wheel->tick);
	} else if (entry->older.body &&
		   tw_tick_due(&wheel->geo, entry->newest.deadline) <= wheel->tick) {
		tw_job_stop_timer(jobs, entry);
		tw_job_schedule(jobs, entry, index, wheel->now);
	}
	return entry->id ? index : 0;
}
