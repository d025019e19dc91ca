/* SPDX-License-Identifier: MIT */
/* A job wheel's handle, as the files of this folder see it. */
#ifndef TICKWHEEL_JOBS_H
#define TICKWHEEL_JOBS_H

#include "handle.h"

/**
 * struct twl_jobs - the handle of a job wheel
 * @tw: what every handle has
 * @is_worker: it has been used to take, so it may have runs
 * @removed: the wheels that it has left behind with runs going on; see follow.c
 * @denied_ns: since when the path has led to a file that we may not open, or 0
 *
 * The process's follow_lock guards the last two.
 */
struct twl_jobs {
	struct tickwheel tw;
	bool is_worker;
	struct twl_removed *removed;
	uint64_t denied_ns;
};

/* What a call does when its wheel has been removed, and the handle follows its path. */
enum twl_purpose {
	TWL_TO_PUT,	/* it makes the wheel again */
	TWL_TO_TAKE,	/* it bears with a new wheel that has yet to be shared */
	TWL_TO_FIND,
};

static inline struct twl_jobs *twl_jobs_of(struct tickwheel *tw)
{
	return (struct twl_jobs *)tw;
}

/* follow.c */
int twl_follow(struct tickwheel *tw, enum twl_purpose purpose);
int twl_follow_end_run(struct tickwheel *tw, unsigned long request, void *arg);
void twl_follow_release(struct tickwheel *tw);

/* runs.c. The token may be of a wheel that the handle has left behind. */
int twl_job_call_on_run(struct tickwheel *tw, unsigned long request, void *arg);

/* schedule.c */
int twl_schedule_put(struct tickwheel *tw, const struct tickwheel_put *put,
		     struct tickwheel_job_put *arg, char room[TICKWHEEL_JOB_DATA_MAX]);
bool twl_schedule_begin_run(struct tickwheel *tw, struct tickwheel_job *job);

static inline int twl_job_call(struct tickwheel *tw, unsigned long request, void *arg)
{
	return tw->kind == &twl_jobs_kind ? twl_call(tw, request, arg) : -EOPNOTSUPP;
}

/* Make a call that a removed wheel refuses. If it does, try the wheel that is now at the path. */
static inline int twl_job_call_following(struct tickwheel *tw, unsigned long request, void *arg,
					 enum twl_purpose purpose)
{
	int ret;

	while ((ret = twl_job_call(tw, request, arg)) == -EIDRM && tw->origin) {
		ret = twl_follow(tw, purpose);
		if (ret)
			break;
	}
	return ret;
}

#endif /* TICKWHEEL_JOBS_H */
