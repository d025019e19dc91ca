/* SPDX-License-Identifier: GPL-2.0 */
/* What the lines of "tickwheel pipe --wheel" do. */
#ifndef CLI_WORKER_H
#define CLI_WORKER_H

#include "pipe/input.h"

struct service;

/* Starts zeroed. */
struct worker {
	bool active;		/* the wheel is one of jobs */
	struct queue takes;	/* the lease of each take that is yet to be answered */
	void *runs;		/* a tsearch() tree, by name, of the jobs that the client has */
	size_t run_count;
};

static inline bool worker_is_waiting(const struct worker *worker)
{
	return queue_text(&worker->takes).len;
}

void worker_line(struct service *service, const struct line *line);

/* Answers as many takes as there are due jobs. */
void worker_offer(struct service *service);

/* Says how many jobs go back to the wheel unfinished. */
void worker_destroy(struct worker *worker);

#endif
