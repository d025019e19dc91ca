/* SPDX-License-Identifier: GPL-2.0 */
/* The runs that "tickwheel pipe --wheel" has handed to its client, by the job's name. */
#ifndef CLI_RUNS_H
#define CLI_RUNS_H

#include <tickwheel.h>

#include "pipe/names.h"

/*
 * A name has several runs only if a lease has ended, or its wheel was replaced or its server
 * restarted during one. The client's lines then mean the oldest.
 */
struct run {
	struct run *next;
	uint64_t serial;	/* The job came from the wheel with this serial number and clock. */
	unsigned int clock;
	uint64_t refusals;	/* The journal had refused this many lines before the take. */
	uint64_t losses;	/* Likewise, this many syncs had found changes lost. */
	bool is_repeat;		/* It took an earlier run's place, and has that one's counts. */
	uint64_t event_start;	/* Its event begins at this offset in the output. */
	struct tickwheel_job job;
};

/* Adds a copy of @run. Returns false for lack of memory. */
bool runs_add(struct names *runs, const struct run *run);

/* These return the oldest run of @name or NULL, and remove that run, which must exist. */
struct run *runs_find(const struct names *runs, const char *name);
void runs_remove(struct names *runs, const char *name);

/* Notes that @len bytes were inserted into the output at @offset. */
void runs_shift_events(struct names *runs, uint64_t offset, uint64_t len);

#endif
