// SPDX-License-Identifier: GPL-2.0
/*
 * The commands that make and change jobs. Each refuses a removed wheel, since no worker
 * would see what it did.
 */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "jobs.h"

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
	ret = tw_jobs_fetch_put(jobs, &put, tw_jobs_fetch);
	while (!ret) {
		tw_engine_enter(engine);
		ret = tw_engine_removed(engine) ? -EIDRM : tw_jobs_put(jobs, &put, offset);
		tw_jobs_leave_after_put(engine);
		if (ret != -ENOBUFS)
			break;
		ret = tw_jobs_grow(engine);
	}
	kfree(put.body);
	return ret;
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
	ret = tw_jobs_fetch_restore(jobs, &restore, tw_jobs_fetch);
	while (!ret) {
		tw_engine_enter(engine);
		ret = tw_engine_removed(engine) ? -EIDRM : tw_jobs_restore(jobs, &restore, offset);
		tw_jobs_leave_after_put(engine);
		if (ret != -ENOBUFS)
			break;
		ret = tw_jobs_grow(engine);
	}
	tw_jobs_free_restore(&restore);
	return ret;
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
	ret = tw_engine_removed(engine) ? -EIDRM : tw_jobs_cancel(jobs, &key);
	tw_jobs_leave(engine);
	return ret;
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
	ret = tw_jobs_fetch_move(jobs, &move, &key, tw_jobs_fetch);
	if (ret)
		return ret;
	tw_engine_enter(engine);
	ret = tw_engine_removed(engine) ? -EIDRM : edit(jobs, &key, &move, offset);
	tw_engine_leave(engine);
	return ret;
}

long tw_jobs_move_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_edit_ioctl(file->engine, arg, tw_jobs_move);
}

long tw_jobs_rerun_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_edit_ioctl(file->engine, arg, tw_jobs_rerun);
}
