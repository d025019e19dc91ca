// SPDX-License-Identifier: GPL-2.0
/*
 * The commands that make and change jobs. Each refuses a removed wheel, since no worker
 * would see what it did. If the mount has a journal, each waits for the disk.
 */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "jobs.h"

/* Returns 0 if the journal, if there is one, can take another change. */
static inline int tw_jobs_admit(struct tw_engine *engine, u32 flags)
{
	return engine->journal ? tw_journal_admit(engine->journal, flags) : 0;
}

/* Return a call's result once the state that it made or saw is on the disk. */
static inline long tw_jobs_commit(struct tw_engine *engine, u32 flags, int ret)
{
	if (!engine->journal || !tw_result_needs_disk(ret))
		return ret;
	return tw_journal_sync(engine->journal, flags) ?: ret;
}

/* Leave the engine after adding a job. New jobs are filed badly while the wheel is far behind. */
static void tw_jobs_leave_after_put(struct tw_engine *engine)
	__releases(&engine->lock)
{
	if (unlikely(tw_wheel_lagging(engine->wheel)))
		tw_engine_run(engine, false);
	tw_engine_leave(engine);
}

long tw_jobs_put_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	s64 offset = tw_clock_offset(jobs->wheel.flags);
	struct tw_put put;
	int ret;

	if (copy_from_user(&put.arg, arg, sizeof(put.arg)))
		return -EFAULT;
	ret = tw_jobs_fetch_put(jobs, &put, tw_jobs_fetch) ?: tw_jobs_admit(engine, put.arg.flags);
	while (!ret) {
		tw_engine_enter(engine);
		ret = tw_engine_removed(engine) ? -EIDRM : tw_jobs_put(jobs, &put, offset);
		tw_jobs_leave_after_put(engine);
		if (ret != -ENOBUFS)
			break;
		ret = tw_jobs_grow(engine);
	}
	kfree(put.body);
	return tw_jobs_commit(engine, put.arg.flags, ret);
}

long tw_jobs_restore_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	s64 offset = tw_clock_offset(jobs->wheel.flags);
	struct tw_restore restore = {};
	int ret;

	if (copy_from_user(&restore.arg, arg, sizeof(restore.arg)))
		return -EFAULT;
	ret = tw_jobs_fetch_restore(jobs, &restore, tw_jobs_fetch) ?:
	      tw_jobs_admit(engine, restore.arg.flags);
	while (!ret) {
		tw_engine_enter(engine);
		ret = tw_engine_removed(engine) ? -EIDRM : tw_jobs_restore(jobs, &restore, offset);
		tw_jobs_leave_after_put(engine);
		if (ret != -ENOBUFS)
			break;
		ret = tw_jobs_grow(engine);
	}
	tw_jobs_free_restore(&restore);
	return tw_jobs_commit(engine, restore.arg.flags, ret);
}

long tw_jobs_cancel_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	struct tickwheel_job_name name;
	struct tw_job_key key;
	int ret;

	if (copy_from_user(&name, arg, sizeof(name)))
		return -EFAULT;
	ret = name.job ? -EINVAL : tw_jobs_fetch_name(jobs, &name, &key, tw_jobs_fetch);
	if (ret)
		return ret;
	tw_engine_enter(engine);
	ret = tw_engine_removed(engine) ? -EIDRM : tw_jobs_cancel(jobs, &key, &name);
	tw_jobs_leave(engine);
	return tw_jobs_commit(engine, name.flags, ret);
}

static long tw_jobs_edit_ioctl(struct tw_engine *engine, void __user *arg,
			       int (*edit)(struct tw_jobs *jobs, const struct tw_job_key *key,
					   const struct tickwheel_job_move *arg, s64 offset))
{
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	s64 offset = tw_clock_offset(jobs->wheel.flags);
	struct tickwheel_job_move move;
	struct tw_job_key key;
	int ret;

	if (copy_from_user(&move, arg, sizeof(move)))
		return -EFAULT;
	ret = tw_jobs_fetch_move(jobs, &move, &key, tw_jobs_fetch) ?:
	      tw_jobs_admit(engine, move.flags);
	if (ret)
		return ret;
	tw_engine_enter(engine);
	ret = tw_engine_removed(engine) ? -EIDRM : edit(jobs, &key, &move, offset);
	tw_engine_leave(engine);
	return tw_jobs_commit(engine, move.flags, ret);
}

long tw_jobs_move_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_edit_ioctl(file->engine, arg, tw_jobs_move);
}

long tw_jobs_rerun_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_edit_ioctl(file->engine, arg, tw_jobs_rerun);
}

/* An operator must be able to stop the workers whatever the disk does, so this is never refused. */
long tw_jobs_pause_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tickwheel_job_pause pause;
	int ret;

	if (copy_from_user(&pause, arg, sizeof(pause)))
		return -EFAULT;
	tw_engine_enter(engine);
	ret = tw_engine_removed(engine) ? -EIDRM : tw_jobs_pause(tw_jobs_of(engine->wheel), &pause);
	tw_engine_leave(engine);
	return tw_jobs_commit(engine, pause.flags, ret);
}
