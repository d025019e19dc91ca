// SPDX-License-Identifier: GPL-2.0
/*
 * The workers of a job wheel, and noticing that they are gone. A worker is one process on
 * one open file.
 *
 * We wait where a poll of the process's pidfd would, because ->flush misses a process that
 * closes its copy of a shared descriptor and dies later. That wake-up comes with interrupts
 * off, so it only reports the worker and alerts the engine. The next call on the wheel hands
 * the worker to the core.
 */
#include <linux/pid.h>
#include <linux/slab.h>

#include "jobs.h"

struct tw_process {
	struct tw_worker worker;		/* first, since the core frees it */
	struct tw_file *file;
	struct pid *pid;
	struct rb_node node;
	struct wait_queue_entry exit;
	struct llist_node departure;
	bool until_close;		/* its death is not reported before the file's release */
	u8 cause;			/* set once, under the lock of the pid's wait queue */
	u64 gone_at;			/* set with @cause */
};

static struct tw_shared_jobs *tw_workers_of(const struct tw_file *file)
{
	return tw_shared_jobs_of(file->engine->wheel);
}

/* The link to the worker, or to where it belongs. With no @pid, to any of the file's. */
static struct rb_node **tw_workers_seek(const struct tw_file *file, const struct pid *pid,
					struct rb_node **parent)
{
	struct rb_node **link = &tw_workers_of(file)->workers.rb_node;

	*parent = NULL;
	while (*link) {
		const struct tw_process *other = rb_entry(*link, struct tw_process, node);

		if (other->file == file && (!pid || other->pid == pid))
			break;
		*parent = *link;
		if (other->file == file ? pid < other->pid : file < other->file)
			link = &(*link)->rb_left;
		else
			link = &(*link)->rb_right;
	}
	return link;
}

static struct tw_process *tw_workers_lookup(const struct tw_file *file, const struct pid *pid)
{
	struct rb_node *parent;

	return rb_entry_safe(*tw_workers_seek(file, pid, &parent), struct tw_process, node);
}

/* The current process on @file, or NULL. */
struct tw_worker *tw_workers_find(struct tw_file *file)
	__must_hold(&file->engine->lock)
{
	struct tw_process *process = tw_workers_lookup(file, task_tgid(current));

	return process ? &process->worker : NULL;
}

/* From now on the worker's runs outlast its process, until its file is released. */
void tw_workers_keep_until_close(struct tw_worker *worker)
{
	WRITE_ONCE(container_of(worker, struct tw_process, worker)->until_close, true);
}

/* Read the lease clock without the engine's lock. */
static u64 tw_workers_now(const struct tw_wheel *wheel)
{
	return wheel->flags & TICKWHEEL_CLOCK_BOOTTIME ? ktime_get_boottime_ns() : ktime_get_ns();
}

static void tw_process_report(struct tw_process *process, u32 cause)
{
	lockdep_assert_held(&process->pid->wait_pidfd.lock);
	if (process->cause)
		return;
	process->cause = cause;
	process->gone_at = tw_workers_now(process->file->engine->wheel);
	/* An alert walks the wheel's pollers, and one process may be many workers. */
	if (llist_add(&process->departure, &tw_workers_of(process->file)->departed))
		tw_engine_alert(process->file->engine);
}

static bool tw_process_is_dead(const struct tw_process *process)
{
	struct task_struct *task;
	bool dead;

	rcu_read_lock();
	task = pid_task(process->pid, PIDTYPE_TGID);
	dead = !task || !atomic_read(&task->signal->live);
	rcu_read_unlock();
	return dead;
}

/* The queue is also woken for a leader whose other threads live on. */
static int tw_process_on_exit(struct wait_queue_entry *entry, unsigned int mode, int flags,
			      void *key)
{
	struct tw_process *process = container_of(entry, struct tw_process, exit);

	if (!READ_ONCE(process->until_close) && tw_process_is_dead(process))
		tw_process_report(process, TICKWHEEL_CAUSE_DEATH);
	return 0;
}

/* Make the current process a worker on @file, unless another of its threads just has. */
int tw_workers_add(struct tw_file *file)
{
	struct tw_process *process = kzalloc(sizeof(*process), TW_GFP);
	struct tw_engine *engine = file->engine;
	struct rb_node *parent, **link;

	BUILD_BUG_ON(offsetof(struct tw_process, worker));
	if (!process)
		return -ENOMEM;

	spin_lock_bh(&engine->lock);
	link = tw_workers_seek(file, task_tgid(current), &parent);
	if (!*link) {
		process->file = file;
		process->pid = get_pid(task_tgid(current));
		rb_link_node(&process->node, parent, link);
		rb_insert_color(&process->node, &tw_workers_of(file)->workers);
		init_waitqueue_func_entry(&process->exit, tw_process_on_exit);
		add_wait_queue(&process->pid->wait_pidfd, &process->exit);
		process = NULL;
	}
	spin_unlock_bh(&engine->lock);
	kfree(process);
	return 0;
}

/* As the caller sees it. The core shows only workers that are not gone. */
pid_t tw_workers_pid(const struct tw_worker *worker)
{
	return worker ? pid_vnr(container_of(worker, struct tw_process, worker)->pid) : 0;
}

/* Hand those that were reported to the core. Called with the engine's lock. */
void tw_workers_reap(struct tw_wheel *wheel)
{
	struct tw_shared_jobs *shared = tw_shared_jobs_of(wheel);
	struct tw_process *process, *next;

	llist_for_each_entry_safe(process, next, llist_del_all(&shared->departed), departure) {
		/* This waits for a report that is still under way. */
		remove_wait_queue(&process->pid->wait_pidfd, &process->exit);
		rb_erase(&process->node, &shared->workers);
		put_pid(process->pid);
		/* A manual clock has not moved since, because each call begins here. */
		if (wheel->flags & TICKWHEEL_CLOCK_MANUAL)
			process->gone_at = wheel->now;
		tw_jobs_abandon(&shared->jobs, &process->worker, process->cause, process->gone_at);
	}
}

/* A process that closes its last copy by exiting has died, though other threads may lag. */
static void tw_process_report_release(struct tw_process *process)
{
	bool exiting = (current->flags & PF_EXITING) && process->pid == task_tgid(current);
	bool died = exiting || tw_process_is_dead(process);
	unsigned long flags;

	spin_lock_irqsave(&process->pid->wait_pidfd.lock, flags);
	tw_process_report(process, died ? TICKWHEEL_CAUSE_DEATH : TICKWHEEL_CAUSE_CLOSE);
	spin_unlock_irqrestore(&process->pid->wait_pidfd.lock, flags);
}

/* The file's last copy is closed. Afterwards no worker refers to it. */
void tw_workers_release(struct tw_file *file)
{
	struct tw_engine *engine = file->engine;
	struct tw_process *process;

	do {
		spin_lock_bh(&engine->lock);
		process = tw_workers_lookup(file, NULL);
		if (process) {
			tw_process_report_release(process);
			tw_workers_reap(engine->wheel);
		}
		spin_unlock_bh(&engine->lock);
		cond_resched();
	} while (process);
}
