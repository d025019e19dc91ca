// SPDX-License-Identifier: GPL-2.0
/* Jobs on their way to userspace: get, list and the counts. */
#include <linux/uaccess.h>

#include "jobs.h"

#define TW_GRANULE	16

int tw_job_key_from_user(struct tw_job_key *key, const struct tw_jobs *jobs,
			 const struct tickwheel_job_name __user *user)
{
	struct tickwheel_job_name arg;
	int err;

	if (copy_from_user(&arg, user, sizeof(arg)))
		return -EFAULT;
	if (memchr_inv(arg.reserved, 0, sizeof(arg.reserved)))
		return -EINVAL;
	err = tw_jobs_check_name(NULL, arg.name_size);
	if (err)
		return err;
	key->size = min_t(u32, arg.name_size, sizeof(key->name));
	if (copy_from_user(key->name, u64_to_user_ptr(arg.name), key->size))
		return -EFAULT;
	key->job = u64_to_user_ptr(arg.job);
	key->hash = tw_names_hash(&jobs->names, key->name, key->size);
	return tw_jobs_check_name(key->name, key->size);
}

/*
 * Copy jobs->out with the engine's lock held, so that nothing is ever in flight. If
 * that fails, fault in the *@missed bytes without the lock, and begin the call again.
 */
bool tw_jobs_store(struct tw_jobs *jobs, struct tickwheel_job __user *to,
		   const struct tw_taker *taker, size_t *missed)
{
	struct tickwheel_job *out = &jobs->out;
	bool failed;

	out->pid = tw_takers_pid(taker);
	pagefault_disable();
	failed = copy_to_user(to, out, tw_job_head_size(out)) ||
		 copy_to_user(to->data, out->data, out->data_size);
	pagefault_enable();
	*missed = failed ? offsetof(struct tickwheel_job, data) + out->data_size : 0;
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
	struct tw_job_key key;
	int err = tw_job_key_from_user(&key, jobs, arg);

	while (!err) {
		struct tw_taker *taker;
		size_t missed = 0;

		tw_engine_enter(engine);
		err = tw_jobs_get(jobs, key.name, key.size, key.hash, offset, &taker);
		if (!err)
			tw_jobs_store(jobs, key.job, taker, &missed);
		tw_engine_leave(engine);
		if (!missed)
			break;
		err = tw_jobs_fault_in(key.job, missed);
	}
	return err;
}

long tw_jobs_list_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_list __user *user = arg;
	struct tw_engine *engine = file->engine;
	struct tw_jobs *jobs = tw_jobs_of(engine->wheel);
	s64 offset = tw_clock_offset(jobs->wheel.flags);
	struct tickwheel_job __user *to;
	struct tickwheel_list list;
	bool end = false;
	u32 done = 0;

	if (copy_from_user(&list, user, sizeof(list)))
		return -EFAULT;
	if (!tw_list_valid(&list))
		return -EINVAL;

	to = u64_to_user_ptr(list.timers);
	while (!end && done < list.count) {
		u64 cursor = list.cursor;
		struct tw_taker *taker;
		size_t missed = 0;
		int err;

		tw_engine_enter(engine);
		if (tw_jobs_list(jobs, &cursor, offset, &taker))
			done += tw_jobs_store(jobs, to + done, taker, &missed);
		if (!missed)
			list.cursor = cursor;
		end = tw_jobs_list_done(jobs, list.cursor);
		tw_engine_leave(engine);

		err = missed ? tw_jobs_fault_in(to + done, missed) : tw_yield_killable();
		if (err)
			return err;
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
}
