/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lines that change or query timers. Their operations go to the wheel in batches,
 * but the output is what running them one by one would give.
 */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "pipe/report.h"
#include "pipe/timers.h"

struct batch {
	struct timers *timers;
	struct report *report;
	uint64_t manual_ns;	/* The manual clock stands at this time. */
	bool catching_up;	/* A line has set a deadline that is long past. */

	struct tickwheel_op ops[TIMERS_BATCH];
	struct origin {
		struct name *name;
		uint64_t line;
	} origins[TIMERS_BATCH];
	size_t queued;
};

/*
 * The first queues an add, reset or set, and the second a cancel or query. They return 0
 * or a negative errno. An error that only the wheel can find is reported at the flush.
 */
int batch_schedule(struct batch *batch, const struct request *request, uint64_t line);
int batch_by_name(struct batch *batch, unsigned int opcode, struct text text, uint64_t line);

/* Makes all queued operations take effect, and prints their replies. */
void batch_flush(struct batch *batch);

#endif
