// SPDX-License-Identifier: GPL-2.0
/* Job wheels in the kernel: the table of their commands, and their memory. */
#include <linux/uaccess.h>

#include "jobs.h"

int tw_jobs_fetch(void *to, u64 from, size_t size)
{
	return copy_from_user(to, u64_to_user_ptr(from), size) ? -EFAULT : 0;
}

static void tw_jobs_notify(struct tw_jobs *jobs)
{
	tw_journal_note_change(tw_shared_jobs_of(&jobs->wheel)->engine);
}

static void tw_jobs_set_up(struct tw_engine *engine)
{
	struct tw_shared_jobs *shared = tw_shared_jobs_of(engine->wheel);

	shared->engine = engine;
	if (!engine->journal)
		return;
	spin_lock_bh(&engine->lock);
	shared->jobs.feed.notify = tw_jobs_notify;
	tw_feed_notify(&shared->jobs);
	spin_unlock_bh(&engine->lock);
}

/* Add a page to the table, if it is still full. */
int tw_jobs_grow(struct tw_engine *engine)
{
	struct tw_job_table *table = &tw_jobs_of(engine->wheel)->table;
	int err = mutex_lock_killable(&engine->alloc_mutex);
	bool full;

	if (err)
		return err;
	spin_lock_bh(&engine->lock);
	full = tw_job_table_full(table);
	spin_unlock_bh(&engine->lock);

	if (full)
		err = tw_job_table_add_page(table, engine->quota);
	if (full && !err) {
		spin_lock_bh(&engine->lock);
		table->capacity += TW_JOBS_PER_PAGE;
		spin_unlock_bh(&engine->lock);
	}
	mutex_unlock(&engine->alloc_mutex);
	return err ?: tw_yield_killable();
}

/* Shorten the table by one slice. Returns 1 if it could be shorter still, 0, or -EINTR. */
static int tw_jobs_trim_slice(struct tw_engine *engine)
{
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	int err = mutex_lock_killable(&engine->alloc_mutex);
	bool more;

	if (err)
		return err;
	spin_lock_bh(&engine->lock);
	more = tw_jobs_shrink(jobs);
	spin_unlock_bh(&engine->lock);
	tw_job_table_free_pages(&jobs->table, engine->quota);
	mutex_unlock(&engine->alloc_mutex);
	return more;
}

static int tw_jobs_trim(struct tw_engine *engine)
{
	int ret;

	while ((ret = tw_jobs_trim_slice(engine)) > 0) {
		if (tw_yield_killable())
			return -EINTR;
	}
	return ret;
}

/*
 * Leave the engine after a call that may have freed an entry. A slice gives back far more
 * than one call can free, so the table keeps up and no call pays for all of it.
 */
void tw_jobs_leave(struct tw_engine *engine)
	__releases(&engine->lock)
{
	bool oversized = tw_jobs_oversized(tw_jobs_of(engine->wheel));

	tw_engine_leave(engine);
	if (oversized)
		tw_jobs_trim_slice(engine);
}

/*
 * No worker can take a removed wheel's jobs. If they stayed until its last close, any idle
 * process could keep the mount full, with no file left that could be removed to make room.
 */
static void tw_jobs_unlinked(struct tw_engine *engine)
{
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	u32 index = U32_MAX;

	do {
		spin_lock_bh(&engine->lock);
		if (!tw_feed_stop(jobs))
			index = tw_jobs_cancel_slice(jobs, index);
		spin_unlock_bh(&engine->lock);
		cond_resched();
	} while (index);
	tw_jobs_trim(engine);
}

static const struct tw_command tw_jobs_commands[] = {
	{ TICKWHEEL_IOC_JOB_PUT,	TW_MAY_WRITE,	tw_jobs_put_ioctl },
	{ TICKWHEEL_IOC_JOB_TAKE,	TW_MAY_ALL,	tw_jobs_take_ioctl },
	{ TICKWHEEL_IOC_JOB_DONE,	TW_MAY_ALL,	tw_jobs_done_ioctl },
	{ TICKWHEEL_IOC_JOB_END,	TW_MAY_ALL,	tw_jobs_end_ioctl },
	{ TICKWHEEL_IOC_JOB_RETRY,	TW_MAY_ALL,	tw_jobs_retry_ioctl },
	{ TICKWHEEL_IOC_JOB_RENEW,	TW_MAY_ALL,	tw_jobs_renew_ioctl },
	{ TICKWHEEL_IOC_JOB_CANCEL,	TW_MAY_WRITE,	tw_jobs_cancel_ioctl },
	{ TICKWHEEL_IOC_JOB_MOVE,	TW_MAY_WRITE,	tw_jobs_move_ioctl },
	{ TICKWHEEL_IOC_JOB_RERUN,	TW_MAY_ALL,	tw_jobs_rerun_ioctl },
	{ TICKWHEEL_IOC_JOB_RESTORE,	TW_MAY_WRITE,	tw_jobs_restore_ioctl },
	{ TICKWHEEL_IOC_JOB_PLAN,	TW_MAY_ALL,	tw_jobs_plan_ioctl },
	{ TICKWHEEL_IOC_JOB_PAUSE,	TW_MAY_ALL,	tw_jobs_pause_ioctl },
	{ TICKWHEEL_IOC_JOB_GET,	TW_MAY_READ,	tw_jobs_get_ioctl },
	{ TICKWHEEL_IOC_JOB_FAILURE,	TW_MAY_READ,	tw_jobs_failure_ioctl },
	{ TICKWHEEL_IOC_JOB_LIST,	TW_MAY_READ,	tw_jobs_list_ioctl },
	{ TICKWHEEL_IOC_JOB_INFO,	0,		tw_jobs_info_ioctl },
	{ TICKWHEEL_IOC_JOURNAL_INFO,	0,		tw_jobs_journal_ioctl },
	{}
};

const struct tw_kind_ops tw_jobs_ops = {
	.core		= &tw_jobs_kind,
	.size		= sizeof(struct tw_shared_jobs),
	.commands	= tw_jobs_commands,
	.counts_live	= true,
	.set_up		= tw_jobs_set_up,
	.show		= tw_jobs_show,
	.alerted	= tw_workers_reap,
	.unlinked	= tw_jobs_unlinked,
	.release	= tw_workers_release,
	.trim		= tw_jobs_trim,
};
