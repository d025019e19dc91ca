/* SPDX-License-Identifier: GPL-2.0 */
/* The loop of "tickwheel pipe", around the input, the wheel and the output. */
#ifndef CLI_LOOP_H
#define CLI_LOOP_H

#include "command.h"
#include "pipe/service.h"

struct pipe {
	struct input input;
	struct service service;
	bool follow;
	bool still_syncing;	/* We were stopped during a sync, which still uses the wheel. */

	int64_t linger_from;	/* Overdue lines began to come at this time, or it is 0. */
	int64_t linger_until;

	/* These are for a backlog that is at its limit. */
	int64_t refuse_at;	/* We refuse lines from this time on, or it is 0. */
	uint64_t written;	/* This much output had been written when the limit was reached. */
	uint64_t refused;	/* This many of the latest lines were refused. */
};

void loop_run(const struct options *options);

/* Sets the timers of the state file. Exits unless it is a whole dump and they all fit. */
void load_state(struct service *service);

/*
 * Saves or counts the timers, and accounts for the lines that were not run. It
 * closes the input. Returns false if anything failed or was lost.
 */
bool stop_pipe(struct pipe *pipe, bool finished);

#endif
