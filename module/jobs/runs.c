// SPDX-License-Identifier: GPL-2.0
/* A worker's commands: taking a job, and ending or renewing its run. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "jobs.h"

/* Returns 1 with a job, 0 if none is due, or an error. */
static long tw_jobs_try_take(struct tw_file *file, void *context)
{
	const struct tickwheel_job_take *take = context;
	struct tickwheel_job __user *to = u64_to_user_ptr(take->job);
	struct tw_engine *engine = file->engine;
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	s64 offset = tw_clock_offset(jobs->wheel.flags);
	int err = 0;

	while (!err) {
		struct tw_worker *worker = NULL;
		size_t missed = 0;
		bool busy, due;

		tw_engine_enter(engine);
		if (tw_engine_removed(engine)) {
			tw_engine_leave(engine);
			return -EIDRM;
		}
		busy = tw_wheel_has_work(&jobs->wheel) &&
		       tw_slice_full(tw_engine_run(engine, true)) && tw_jobs_unsorted(jobs);
		due = !busy && jobs->wheel.due;
		if (due)
			worker = tw_workers_find(file);
		if (worker) {
			if (take->flags & TICKWHEEL_UNTIL_CLOSE)
				tw_workers_keep_until_close(worker);
			tw_jobs_offer(jobs, take->lease_ns, offset);
			if (tw_jobs_store(jobs, to, worker, &missed))
				tw_jobs_take(jobs, worker, take->lease_ns);
		}
		tw_engine_leave(engine);

		if (busy)
			err = tw_yield_killable();
		else if (due && !worker)
			err = tw_workers_add(file);
		else if (missed)
			err = tw_jobs_fault_in(to, missed);
		else
			return due;
	}
	return err;
}

long tw_jobs_take_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_job_take __user *user = arg;
	struct tickwheel_job_take take;

	if (copy_from_user(&take, user, sizeof(take)))
		return -EFAULT;
	if ((take.flags & ~TICKWHEEL_UNTIL_CLOSE) || !tw_all_zero(take.reserved))
		return -EINVAL;
	return tw_wait_ioctl(file, &take.wait, &user->wait, tw_jobs_try_take, &take);
}

static __always_inline long tw_jobs_run_ioctl(struct tw_engine *engine, void __user *arg,
					      typeof(tw_jobs_done) *call)
{
	struct tickwheel_job_run run;
	s64 offset = 0;
	int err;

	if (copy_from_user(&run, arg, sizeof(run)))
		return -EFAULT;
	if (run.flags)
		offset = tw_clock_offset(engine->wheel->flags);
	tw_engine_enter(engine);
	err = call(tw_jobs_of(engine->wheel), &run, offset);
	tw_jobs_leave(engine);
	return err;
}

long tw_jobs_done_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_run_ioctl(file->engine, arg, tw_jobs_done);
}

long tw_jobs_retry_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_run_ioctl(file->engine, arg, tw_jobs_retry);
}

long tw_jobs_renew_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_run_ioctl(file->engine, arg, tw_jobs_renew);
}

long tw_jobs_plan_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tickwheel_job_plan plan;
	int err;

	if (copy_from_user(&plan, arg, sizeof(plan)))
		return -EFAULT;
	tw_engine_enter(engine);
	err = tw_jobs_plan(tw_jobs_of(engine->wheel), &plan);
	tw_engine_leave(engine);
	return err;
}

long tw_jobs_end_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	s64 offset = tw_clock_offset(engine->wheel->flags);
	struct tickwheel_job_end end;
	struct tw_reason *reason;
	int ret;

	if (copy_from_user(&end, arg, sizeof(end)))
		return -EFAULT;
	ret = tw_jobs_fetch_end(&end, &reason, tw_jobs_fetch);
	if (!ret) {
		tw_engine_enter(engine);
		ret = tw_jobs_end(tw_jobs_of(engine->wheel), &end, &reason, offset);
		tw_jobs_leave(engine);
	}
	kfree(reason);
	return ret;
}
