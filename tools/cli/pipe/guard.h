/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Guards against the dumps in pipe's input that must not be run as they stand: those
 * that are cut short, from another kind of clock, or from a newer release.
 */
#ifndef CLI_GUARD_H
#define CLI_GUARD_H

#include "pipe/batch.h"
#include "util/input.h"

struct guard {
	struct batch *batch;
	uint64_t first_line;	/* The current dump began on this line. It is 0 outside a dump. */
	bool refused;		/* That dump cannot be run here, so its lines are skipped. */
};

/*
 * Call this for each line, with the @request and the result that request_parse() gave.
 * Returns false if the line must be skipped, in which case the cause has been reported.
 */
bool guard_admits(struct guard *guard, const struct line *line, const struct request *request,
		  int parse_error);

/* Call this when a writer has left. It reports a dump that still lacks its last line. */
void guard_end_input(struct guard *guard);

#endif
