/* SPDX-License-Identifier: GPL-2.0 */
/* An occupancy says how many of a wheel's timers are in each level and slot. */
#ifndef CLI_OCCUPANCY_H
#define CLI_OCCUPANCY_H

#include "inspect/jobs.h"

struct level {
	uint64_t slot_ns;	/* This saturates at TICKWHEEL_NEVER. */
	uint64_t timers;
	uint32_t cursor;
	uint32_t *slots;	/* Each element counts one slot's timers. */
};

struct occupancy {
	struct level levels[TICKWHEEL_MAX_LEVELS];
	uint64_t total;
	uint64_t later_rounds;	/* These top-level timers are due in a later round. */
	uint64_t overdue;	/* Overdue, idle and never-due timers are in no level. */
	uint64_t idle;
	uint64_t never;
	struct job_spans spans;	/* A job wheel fills in only this member. */
};

/*
 * Lists @wheel's timers through the descriptor @own, or through one borrowed from a holder if @own
 * is -1. It also completes @wheel->info. Returns 0 or a negative errno. The caller must free the
 * occupancy in either case.
 */
int occupancy_measure(struct occupancy *occupancy, struct wheel *wheel, int own);
void occupancy_free(struct occupancy *occupancy);

#endif
