// SPDX-License-Identifier: GPL-2.0
/* Job wheels in the kernel: the calls that change jobs. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "jobs.h"

/* Add a page to the table, if it is still full. */
static int tw_jobs_grow(struct tw_engine *engine)
{
	struct tw_names *names = &tw_jobs_of(engine->wheel)->names;
	int err = mutex_lock_killable(&engine->alloc_mutex);
	bool full;

	if (err)
		return err;
	spin_lock_bh(&engine->lock);
	full = tw_names_full(names);
	spin_unlock_bh(&engine->lock);

	if (full)
		err = tw_names_add_page(names, engine->quota);
	if (full && !err) {
		spin_lock_bh(&engine->lock);
		names->capacity += TW_NAMES_PER_PAGE;
		spin_unlock_bh(&engine->lock);
	}
	mutex_unlock(&engine->alloc_mutex);
	return err;
}

static int tw_jobs_trim(struct tw_engine *engine)
{
	struct tw_names *names = &tw_jobs_of(engine->wheel)->names;
	int err = mutex_lock_killable(&engine->alloc_mutex);
	bool more = true;

	if (err)
		return err;
	while (more && !err) {
		spin_lock_bh(&engine->lock);
		more = tw_names_shrink(names);
		spin_unlock_bh(&engine->lock);
		tw_names_free_pages(names, engine->quota);
		err = tw_yield_killable();
	}
	mutex_unlock(&engine->alloc_mutex);
	return err;
}

/* After a call that may have freed a name. Its result stands, whatever the trim's. */
static void tw_jobs_leave(struct tw_engine *engine)
	__releases(&engine->lock)
{
	bool oversized = tw_jobs_oversized(tw_jobs_of(engine->wheel));

	tw_engine_leave(engine);
	if (oversized)
		tw_jobs_trim(engine);
}

static int tw_jobs_put_body(struct tw_engine *engine, const struct tickwheel_job_put *put,
			    struct tw_body **body)
{
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	char *name = (*body)->bytes;
	s64 offset;
	u32 hash;
	int ret;

	if (copy_from_user(name, u64_to_user_ptr(put->name), put->name_size) ||
	    copy_from_user(name + put->name_size, u64_to_user_ptr(put->data), put->data_size))
		return -EFAULT;
	ret = tw_jobs_check_name(name, put->name_size);
	hash = tw_names_hash(&jobs->names, name, put->name_size);
	offset = tw_clock_offset(jobs->wheel.flags);

	while (!ret) {
		tw_engine_enter(engine);
		ret = tw_jobs_put(jobs, put, body, hash, offset);
		if (unlikely(tw_wheel_lagging(&jobs->wheel)))
			tw_engine_run(engine, false);
		tw_engine_leave(engine);
		if (ret != -ENOBUFS)
			break;
		ret = tw_jobs_grow(engine) ?: tw_yield_killable();
	}
	return ret;
}

static long tw_jobs_put_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_job_put put;
	struct tw_body *body;
	int ret;

	if (copy_from_user(&put, arg, sizeof(put)))
		return -EFAULT;
	ret = tw_jobs_new_body(&put, &body);
	if (ret)
		return ret;
	ret = tw_jobs_put_body(file->engine, &put, &body);
	kfree(body);
	return ret;
}

/* Returns 1 with a job, or 0 if none is due. */
static long tw_jobs_try_take(struct tw_file *file, void *context)
{
	const struct tickwheel_job_take *take = context;
	struct tickwheel_job __user *to = u64_to_user_ptr(take->job);
	struct tw_engine *engine = file->engine;
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	s64 offset = tw_clock_offset(jobs->wheel.flags);
	int err = 0;

	while (!err) {
		struct tw_taker *taker = NULL;
		size_t missed = 0;
		bool busy, due;

		tw_engine_enter(engine);
		busy = tw_wheel_has_work(&jobs->wheel) &&
		       tw_slice_full(tw_engine_run(engine, true)) && tw_jobs_unsorted(jobs);
		due = !busy && jobs->wheel.due;
		if (due)
			taker = tw_takers_find(file);
		if (taker) {
			tw_jobs_offer(jobs, take->lease_ns, offset);
			if (tw_jobs_store(jobs, to, taker, &missed))
				tw_jobs_take(jobs, taker, take->lease_ns);
		}
		tw_engine_leave(engine);

		if (busy)
			err = tw_yield_killable();
		else if (due && !taker)
			err = tw_takers_add(file);
		else if (missed)
			err = tw_jobs_fault_in(to, missed);
		else
			return due;
	}
	return err;
}

static long tw_jobs_take_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_job_take __user *user = arg;
	struct tickwheel_job_take take;

	if (copy_from_user(&take, user, sizeof(take)))
		return -EFAULT;
	if (take.reserved[0] || take.reserved[1])
		return -EINVAL;
	return tw_wait_ioctl(file, &take.wait, &user->wait, tw_jobs_try_take, &take);
}

static __always_inline long
tw_jobs_run_ioctl(struct tw_engine *engine, void __user *arg,
		  int (*call)(struct tw_jobs *, const struct tickwheel_job_run *, s64))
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

static long tw_jobs_done_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_run_ioctl(file->engine, arg, tw_jobs_done);
}

static long tw_jobs_retry_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_run_ioctl(file->engine, arg, tw_jobs_retry);
}

static long tw_jobs_renew_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_jobs_run_ioctl(file->engine, arg, tw_jobs_renew);
}

static long tw_jobs_cancel_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	struct tw_job_key key;
	int ret = tw_job_key_from_user(&key, jobs, arg);

	if (ret)
		return ret;
	if (key.job)
		return -EINVAL;
	tw_engine_enter(engine);
	ret = tw_jobs_cancel(jobs, key.name, key.size, key.hash);
	tw_jobs_leave(engine);
	return ret;
}

static const struct tw_command tw_jobs_commands[] = {
	{ TICKWHEEL_IOC_JOB_PUT,	TW_MAY_WRITE,	tw_jobs_put_ioctl },
	{ TICKWHEEL_IOC_JOB_TAKE,	TW_MAY_ALL,	tw_jobs_take_ioctl },
	{ TICKWHEEL_IOC_JOB_DONE,	TW_MAY_ALL,	tw_jobs_done_ioctl },
	{ TICKWHEEL_IOC_JOB_RETRY,	TW_MAY_ALL,	tw_jobs_retry_ioctl },
	{ TICKWHEEL_IOC_JOB_RENEW,	TW_MAY_ALL,	tw_jobs_renew_ioctl },
	{ TICKWHEEL_IOC_JOB_CANCEL,	TW_MAY_WRITE,	tw_jobs_cancel_ioctl },
	{ TICKWHEEL_IOC_JOB_GET,	TW_MAY_READ,	tw_jobs_get_ioctl },
	{ TICKWHEEL_IOC_JOB_LIST,	TW_MAY_READ,	tw_jobs_list_ioctl },
	{ TICKWHEEL_IOC_JOB_INFO,	0,		tw_jobs_info_ioctl },
	{}
};

const struct tw_kind_ops tw_jobs_ops = {
	.core		= &tw_jobs_kind,
	.size		= sizeof(struct tw_shared_jobs),
	.commands	= tw_jobs_commands,
	.counts_live	= true,
	.show		= tw_jobs_show,
	.alerted	= tw_takers_reap,
	.release	= tw_takers_release,
	.trim		= tw_jobs_trim,
};
