/* SPDX-License-Identifier: GPL-2.0 */
/* What the lines about jobs do, in "tickwheel pipe --wheel". */
#ifndef CLI_WORKER_H
#define CLI_WORKER_H

#include <tickwheel.h>

#include "pipe/names.h"
#include "pipe/request.h"
#include "util/queue.h"

struct worker {
	bool active;		/* the wheel is one of jobs */
	struct tickwheel *wheel;
	unsigned int clock;
	struct queue takes;	/* the lease of each take that is yet to be answered */
	struct names runs;	/* the jobs that the client has */
};

static inline bool worker_is_waiting(const struct worker *worker)
{
	return queue_text(&worker->takes).len;
}

/* Fails with the wheel's negative errno, or -ESRCH for a job that the client has not taken. */
int worker_run(struct worker *worker, const struct request *request);

/* Answers the first take. Returns false if there is none, or no job is due. */
bool worker_answer(struct worker *worker, bool json);

#endif
