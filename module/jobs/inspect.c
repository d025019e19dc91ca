// SPDX-License-Identifier: GPL-2.0
/* Jobs on their way to userspace: get, list, the last failure and the counts. */
#include <linux/uaccess.h>

#include "jobs.h"

/* The unit of memory tagging. */
#define TW_GRANULE	16

/*
 * Copy jobs->out with the engine's lock held, so that nothing is ever in flight. If that
 * fails, the caller faults in the *@missed bytes without the lock, and begins again.
 *
 * The token goes last. A take that fails must leave none behind, because the next take
 * will give the same token to another worker.
 */
bool tw_jobs_store(struct tw_jobs *jobs, struct tickwheel_job __user *to,
		   const struct tw_worker *worker, size_t *missed)
{
	struct tickwheel_job *out = &jobs->out;
	size_t skipped = sizeof(out->token);
	bool failed;

	BUILD_BUG_ON(offsetof(struct tickwheel_job, token));
	out->pid = tw_workers_pid(worker);
	pagefault_disable();
	failed = copy_to_user(to->data, out->data, tw_job_tail_size(out)) ||
		 copy_to_user((void __user *)to + skipped, (void *)out + skipped,
			      tw_job_head_size(out) - skipped) ||
		 put_user(out->token, &to->token);
	pagefault_enable();
	*missed = failed ? offsetof(struct tickwheel_job, data) + tw_job_tail_size(out) : 0;
	return !failed;
}

/*
 * Each byte is written as it was, since the call may yet find no job. With memory
 * tagging a fault can begin at any granule, and one that is missed here recurs for ever.
 */
int tw_jobs_fault_in(struct tickwheel_job __user *to, size_t missed)
{
	u8 __user *at = (u8 __user *)to;
	size_t done;
	u8 byte;

	for (done = 0; done < missed; done += TW_GRANULE - (uintptr_t)(at + done) % TW_GRANULE) {
		if (get_user(byte, at + done) || put_user(byte, at + done))
			return -EFAULT;
	}
	return tw_yield_killable();
}

long tw_jobs_get_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	s64 offset = tw_clock_offset(jobs->wheel.flags);
	struct tickwheel_job __user *to;
	struct tickwheel_job_name name;
	struct tw_job_key key;
	int err;

	if (copy_from_user(&name, arg, sizeof(name)))
		return -EFAULT;
	to = u64_to_user_ptr(name.job);
	err = tw_jobs_fetch_name(jobs, &name, &key, tw_jobs_fetch);
	while (!err) {
		struct tw_worker *worker;
		size_t missed = 0;

		tw_engine_enter(engine);
		err = tw_jobs_get(jobs, &key, offset, &worker);
		if (!err)
			tw_jobs_store(jobs, to, worker, &missed);
		tw_engine_leave(engine);
		if (!missed)
			break;
		err = tw_jobs_fault_in(to, missed);
	}
	return err;
}

long tw_jobs_failure_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	s64 offset = tw_clock_offset(jobs->wheel.flags);
	struct tickwheel_job_failure failure;
	struct tickwheel_job_name name;
	struct tw_job_key key;
	int ret;

	if (copy_from_user(&name, arg, sizeof(name)))
		return -EFAULT;
	ret = tw_jobs_fetch_name(jobs, &name, &key, tw_jobs_fetch);
	if (ret)
		return ret;
	tw_engine_enter(engine);
	ret = tw_jobs_get_failure(jobs, &key, offset, &failure);
	tw_engine_leave(engine);
	if (ret > 0 && copy_to_user(u64_to_user_ptr(name.job), &failure, sizeof(failure)))
		return -EFAULT;
	return ret;
}

/* Store the jobs of the next name, as far as there is @room. Returns how many. */
static u32 tw_jobs_list_name(struct tw_jobs *jobs, u64 *cursor, struct tickwheel_job __user *to,
			     u32 room, size_t *missed)
{
	s64 offset = tw_clock_offset(jobs->wheel.flags);
	struct tw_worker *worker;
	u32 count = 0;

	while (tw_jobs_list(jobs, cursor, offset, &worker) &&
	       tw_jobs_store(jobs, to + count, worker, missed)) {
		if (++count == room || !(*cursor & TW_CURSOR_OLDER))
			break;
	}
	return count;
}

long tw_jobs_list_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_list __user *user = arg;
	struct tw_engine *engine = file->engine;
	struct tickwheel_job __user *to;
	struct tickwheel_list list;
	u32 done = 0;

	if (copy_from_user(&list, user, sizeof(list)))
		return -EFAULT;
	if (!tw_list_valid(&list))
		return -EINVAL;

	to = u64_to_user_ptr(list.timers);
	while (!tw_jobs_list_done(list.cursor) && done < list.count) {
		u64 cursor = list.cursor;
		size_t missed = 0;
		u32 count;
		int err;

		tw_engine_enter(engine);
		count = tw_jobs_list_name(tw_jobs_of(engine->wheel), &cursor, to + done,
					  list.count - done, &missed);
		tw_engine_leave(engine);

		/* A removal cancels the jobs, so a listing that went on would be incomplete. */
		if (tw_engine_removed(engine))
			return -EIDRM;

		/* After a fault the name is listed again from its start. */
		err = missed ? tw_jobs_fault_in(to + done + count, missed) : tw_yield_killable();
		if (err)
			return err;
		if (!missed) {
			list.cursor = cursor;
			done += count;
		}
	}
	return put_user(list.cursor, &user->cursor) ?: (long)done;
}

/* Under backpressure the wheel has stopped, so first find what was due when the call began. */
static int tw_jobs_count_all(struct tw_engine *engine, struct tickwheel_job_info *info)
{
	struct tw_wheel *wheel = engine->wheel;
	u64 until = TW_NO_TICK;
	bool more;
	int err;

	do {
		tw_engine_enter(engine);
		until = min(until, wheel->tick);
		more = tw_slice_full(tw_engine_run(engine, false)) &&
		       (wheel->pending || tw_wheel_next_tick(wheel, false) <= until);
		tw_jobs_count(tw_jobs_of(wheel), info);
		tw_engine_leave(engine);
		err = more ? tw_yield_killable() : 0;
	} while (more && !err);
	return err;
}

long tw_jobs_info_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_job_info info;
	int err = tw_jobs_count_all(file->engine, &info);

	if (err)
		return err;
	return copy_to_user(arg, &info, sizeof(info)) ? -EFAULT : 0;
}

long tw_jobs_journal_ioctl(struct tw_file *file, void __user *arg)
{
	return tw_journal_info_ioctl(file->engine->journal, arg);
}

void tw_jobs_show(struct seq_file *m, struct tw_engine *engine)
{
	struct tickwheel_job_info info;

	if (tw_jobs_count_all(engine, &info))
		return;
	tw_inspect_print(m, "jobs-waiting", info.waiting);
	tw_inspect_print(m, "jobs-due", info.due);
	tw_inspect_print(m, "jobs-running", info.running);
	tw_inspect_print(m, "jobs-parked", info.parked);
	tw_inspect_print(m, "jobs-bytes", info.bytes);
	tw_inspect_print(m, "jobs-oldest-due-ns", info.oldest_due_ns);
	tw_inspect_print(m, "jobs-puts", info.puts);
	tw_inspect_print(m, "jobs-takes", info.takes);
	tw_inspect_print(m, "jobs-done", info.done);
	tw_inspect_print(m, "jobs-retries-asked", info.retries_asked);
	tw_inspect_print(m, "jobs-retries-death", info.retries_death);
	tw_inspect_print(m, "jobs-retries-close", info.retries_close);
	tw_inspect_print(m, "jobs-retries-lease", info.retries_lease);
	tw_inspect_print(m, "jobs-snoozes", info.snoozes);
	tw_inspect_print(m, "jobs-superseded", info.superseded);
	tw_inspect_print(m, "jobs-skipped", info.skipped);
	tw_inspect_print(m, "jobs-failing", info.failing);
	tw_inspect_print(m, "jobs-oldest-run-ns", info.oldest_run_ns);
	tw_inspect_print(m, "jobs-paused", info.paused);
	if (engine->is_file)
		tw_journal_show(m, engine->journal);
}
