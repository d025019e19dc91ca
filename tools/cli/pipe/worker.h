/* SPDX-License-Identifier: GPL-2.0 */
/* What the lines about jobs do, in "tickwheel pipe --wheel". */
#ifndef CLI_WORKER_H
#define CLI_WORKER_H

#include "command.h"
#include "pipe/lookup.h"
#include "pipe/target.h"
#include "pipe/unsynced.h"
#include "protocol/request.h"
#include "util/queue.h"

struct worker {
	bool active;		/* The wheel is one of jobs. */
	bool json;
	bool out_of_reach;	/* The last take found no wheel at the path, or could not ask. */
	struct tickwheel *wheel;
	struct target target;
	unsigned int clock;	/* Lines are read for this clock. */
	unsigned int new_clock;	/* A put that makes the wheel again gives it this clock. */
	struct tickwheel_policy policy;
	struct queue takes;	/* It holds each take that is yet to be answered. */
	struct names runs;
	struct unsynced unsynced;
	struct lookup lookup;
	uint64_t refusals;	/* This many changes were refused, or got no answer. */
	char added[TICKWHEEL_ADDED_NAME_SIZE];	/* The last "add" made this name. */
};

/* After this call, an exit for an error of our own snoozes the runs. */
void worker_init(struct worker *worker, struct tickwheel *wheel, const struct options *options);

static inline bool worker_is_waiting(const struct worker *worker)
{
	return queue_text(&worker->takes).len;
}

/* Updates @clock, in case the wheel was removed or replaced. Returns 0 or a negative errno. */
int worker_update_clock(struct worker *worker);

/*
 * Fails with the wheel's negative errno, with -ESRCH for a job that the client has not taken,
 * or with -ECANCELED for a "done" that would have lost work.
 */
int worker_run(struct worker *worker, const struct request *request, uint64_t line);
const char *worker_strerror(const struct worker *worker, enum verb verb, int error);

/* Answers the first take. Returns false if there is none, or no job is due. */
bool worker_answer(struct worker *worker);

/*
 * Gives up all runs, and returns how many there were. Each is snoozed until its own
 * deadline, so it keeps its place and uses no attempt. But if the client has vanished,
 * the runs that it was told of are left open, so that closing the wheel fails them.
 */
size_t worker_stop(struct worker *worker, bool client_vanished);

#endif
