/* SPDX-License-Identifier: MIT */
/* A job wheel in the local backend. "tickwheel serve" runs its wheels there, and sees this too. */
#ifndef TICKWHEEL_JOBS_LOCAL_H
#define TICKWHEEL_JOBS_LOCAL_H

#include "backend/local.h"
#include "../../../module/core/jobs/all.c"

struct twl_worker {
	struct tw_worker worker;	/* This comes first, since the core may free it. */
	pid_t pid;
};

/**
 * struct twl_local_jobs - a local job wheel
 * @jobs: the core's part
 * @process: this process as a worker, which cannot outlive itself
 * @taker: who gets the next take; it is @process unless a server says otherwise
 * @host: whatever a server keeps of the wheel
 */
struct twl_local_jobs {
	struct tw_jobs jobs;
	struct twl_worker process;
	struct twl_worker *taker;
	void *host;
};

static inline struct twl_local_jobs *twl_local_jobs_of(const struct tickwheel *tw)
{
	return (struct twl_local_jobs *)tw->local->wheel;
}

#endif /* TICKWHEEL_JOBS_LOCAL_H */
