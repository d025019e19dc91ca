/* SPDX-License-Identifier: GPL-2.0 */
/* Where a wheel's timers are, from a scan. */
#ifndef CLI_OCCUPANCY_H
#define CLI_OCCUPANCY_H

#include "inspect/jobs.h"

struct level {
	uint64_t slot_ns;	/* saturates at TICKWHEEL_NEVER */
	uint64_t timers;
	uint32_t cursor;
	uint32_t *slots;	/* timers in each */
};

struct occupancy {
	struct level levels[TICKWHEEL_MAX_LEVELS];
	uint64_t total;
	uint64_t later_rounds;	/* of the top level's timers */
	uint64_t overdue;	/* this and the next two are in no level */
	uint64_t idle;
	uint64_t never;
	struct job_spans spans;	/* all that a job wheel has */
};

/*
 * Scans through @own, or if that is -1 through a descriptor that it borrows. Also completes
 * @wheel's info. Returns 0 or a negative errno; free the occupancy either way.
 */
int occupancy_measure(struct occupancy *occupancy, struct wheel *wheel, int own);
void occupancy_free(struct occupancy *occupancy);

#endif
