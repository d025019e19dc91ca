/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing jobs by a name, --state, --match or --all, and going through the chosen ones. */
#ifndef CLI_SELECT_H
#define CLI_SELECT_H

#include "command.h"

#define TAKES_SELECTION	(TAKES(STATES) | TAKES(MATCH) | TAKES(ALL))

#define SELECTION_HELP \
	"NAME may be written as list prints it. A STATE is waiting, due, running, parked,\n" \
	"or failing: not successful since a failure. With both options, both must hold.\n"

/* A zeroed selection has every job. */
struct selection {
	const char *name, *glob;
	unsigned int states;	/* a mask from selection_state_bit(), or 0 for any */
};

/* Returns the bit for a word of --state, or 0 if there is no such state. */
unsigned int selection_state_bit(struct text word);
const char *job_state_name(uint32_t state);

/* Whether the name's last failure is shown with a job that has these @flags: the last to run. */
bool job_is_failing(uint32_t flags);

/* Reads the options, and any name after WHEEL. Exits if there are both. */
struct selection selection_of(const struct options *options);

/* The same, but it also exits if there is neither. */
struct selection selection_require(const struct options *options);

/* Whether the next job in a listing has the same name. */
bool job_has_older(const struct tickwheel_job *job);

#define LIST_BATCH	64

/*
 * Lists up to LIST_BATCH jobs, and does not end between the two jobs of a name. Between two calls,
 * the older could join the newer or take its place, and the listing would miss it.
 */
int list_whole_names(struct tickwheel *wheel, uint64_t *cursor, struct tickwheel_job *jobs);

/*
 * Calls @fn for each selected job, in bounded memory. Returns 0, or the first negative errno from
 * the listing or from @fn.
 */
int selection_walk(struct tickwheel *wheel, const struct selection *selection,
		   int (*fn)(const struct tickwheel_job *job, void *arg), void *arg);

#endif
