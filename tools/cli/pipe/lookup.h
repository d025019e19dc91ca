/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The replies to "get", "list" and "status" on a job wheel. A listing is printed in the wheel's
 * own order, a few jobs at a time, so it needs no memory for the others.
 */
#ifndef CLI_LOOKUP_H
#define CLI_LOOKUP_H

#include <tickwheel.h>

#include "protocol/request.h"

/* A lookup starts zeroed, but for its first two members. */
struct lookup {
	struct tickwheel *wheel;
	bool json;
	uint64_t line;		/* This line's listing is under way, unless it is 0. */
	uint64_t cursor, count;
	struct selection selection;
};

/* Returns the last failure of @job's name, or NULL. It is valid until the next call. */
const struct tickwheel_job_failure *lookup_failure(struct tickwheel *wheel,
						   const struct tickwheel_job *job);

/* Answers a get or a status, or begins a listing. Returns 0 or a negative errno. */
int lookup_run(struct lookup *lookup, const struct request *request, uint64_t line);

/* Prints more of the listing. Returns a measure of the work, or a negative errno that ends it. */
int lookup_step(struct lookup *lookup);

#endif
