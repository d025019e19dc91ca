/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TW_KERNEL_JOBS_H
#define TW_KERNEL_JOBS_H

#include <linux/llist.h>
#include <linux/rbtree.h>

#include "core/jobs/jobs.h"
#include "file.h"

struct tw_shared_jobs {
	struct tw_jobs jobs;
	struct rb_root takers;		/* by file and process; under the engine's lock */
	struct llist_head departed;	/* those of them that are gone; lockless */
};

static inline struct tw_shared_jobs *tw_shared_jobs_of(const struct tw_wheel *wheel)
{
	return container_of(tw_jobs_of(wheel), struct tw_shared_jobs, jobs);
}

/* takers.c */
struct tw_taker *tw_takers_find(struct tw_file *file) __must_hold(&file->engine->lock);
int tw_takers_add(struct tw_file *file);
pid_t tw_takers_pid(const struct tw_taker *taker);
void tw_takers_reap(struct tw_wheel *wheel);
void tw_takers_release(struct tw_file *file);

/* inspect.c */
bool tw_jobs_store(struct tw_jobs *jobs, struct tickwheel_job __user *to,
		   const struct tw_taker *taker, size_t *missed);
int tw_jobs_fault_in(struct tickwheel_job __user *to, size_t missed);
long tw_jobs_get_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_list_ioctl(struct tw_file *file, void __user *arg);
long tw_jobs_info_ioctl(struct tw_file *file, void __user *arg);
void tw_jobs_show(struct seq_file *m, struct tw_engine *engine);

/* A name from userspace. */
struct tw_job_key {
	struct tickwheel_job __user *job;
	u32 size;
	u32 hash;
	char name[TICKWHEEL_JOB_NAME_MAX];
};

int tw_job_key_from_user(struct tw_job_key *key, const struct tw_jobs *jobs,
			 const struct tickwheel_job_name __user *arg);

#endif /* TW_KERNEL_JOBS_H */
