/* SPDX-License-Identifier: GPL-2.0 */
/* Job wheels in the kernel, as the files of this folder see each other. */
#ifndef TW_KERNEL_JOBS_H
#define TW_KERNEL_JOBS_H

#include <linux/llist.h>
#include <linux/rbtree.h>

#include "core/jobs/jobs.h"
#include "file/inspect.h"
#include "file/wait.h"
#include "journal/journal.h"

struct tw_shared_jobs {
	struct tw_jobs jobs;
	struct tw_engine *engine;
	struct rb_root workers;		/* by file and process; under the engine's lock */
	struct llist_head departed;	/* those of them that are gone; lockless */
};

static inline struct tw_shared_jobs *tw_shared_jobs_of(const struct tw_wheel *wheel)
{
	return container_of(tw_jobs_of(wheel), struct tw_shared_jobs, jobs);
}

/* jobs.c */
tw_fetch_fn tw_jobs_fetch;
int tw_jobs_grow(struct tw_engine *engine);
void tw_jobs_leave(struct tw_engine *engine) __releases(&engine->lock);

/* producer.c */
long tw_jobs_put_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_restore_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_cancel_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_move_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_rerun_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_pause_ioctl(struct tw_file *file, void __user *arg);

/* runs.c */
long tw_jobs_take_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_done_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_retry_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_renew_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_plan_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_end_ioctl(struct tw_file *file, void __user *arg);

/* workers.c */
struct tw_worker *tw_workers_find(struct tw_file *file) __must_hold(&file->engine->lock);
int tw_workers_add(struct tw_file *file);
void tw_workers_keep_until_close(struct tw_worker *worker);
pid_t tw_workers_pid(const struct tw_worker *worker);
void tw_workers_reap(struct tw_wheel *wheel);
void tw_workers_release(struct tw_file *file);

/* inspect.c */
bool tw_jobs_store(struct tw_jobs *jobs, struct tickwheel_job __user *to,
		   const struct tw_worker *worker, size_t *missed);
int tw_jobs_fault_in(struct tickwheel_job __user *to, size_t missed);
long tw_jobs_get_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_failure_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_list_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_info_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_journal_ioctl(struct tw_file *file, void __user *arg);
void tw_jobs_show(struct seq_file *m, struct tw_engine *engine);

#endif /* TW_KERNEL_JOBS_H */
