/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the lines of "tickwheel pipe" do. Operations are batched, but the output
 * is what running them one by one would give.
 */
#ifndef CLI_SERVICE_H
#define CLI_SERVICE_H

#include "pipe/input.h"
#include "pipe/listing.h"
#include "pipe/request.h"
#include "pipe/state.h"
#include "pipe/worker.h"

struct service {
	const char *source;	/* the input's name, for warnings */
	struct timers timers;
	struct listing listing;
	struct state state;
	struct worker worker;
	uint64_t manual_ns;
	bool quit;
	bool stopping;		/* there is no time for a long reply, or for another job */
	bool catching_up;	/* a line has set a deadline that is long past */

	struct tickwheel_op ops[TIMERS_BATCH];
	struct origin {
		struct name *name;
		uint64_t line;
	} origins[TIMERS_BATCH];
	size_t queued;

	uint64_t open_dump;	/* the line on which a dump began, until its last */
	bool dump_refused;	/* That dump cannot be run here, so its lines are skipped. */
	bool warned;		/* The warning about summer time has been given. */
	uint64_t errors;
	uint64_t first_error_line;
	char first_error[MESSAGE_SIZE];	/* empty if standard error has had it */
};

/* Whether output is owed before the next line may run. */
static inline bool service_busy(const struct service *service)
{
	return service->timers.due.count || service->listing.stage;
}

static inline enum dialect service_dialect(const struct service *service)
{
	return service->worker.active ? FOR_JOBS : FOR_TIMERS;
}

/* Prints some of what is owed. Returns about how many timers that took, and at least 1. */
size_t service_step(struct service *service);

/* The service must not be busy. */
void service_line(struct service *service, const struct line *line);
void service_run(struct service *service, const struct request *request, uint64_t line);

/* The input has ended, so a dump that is still open was cut short. */
void service_end_input(struct service *service);

/* Makes all earlier lines take effect. */
void service_flush(struct service *service);

/* Answers as many takes as there are due jobs. */
void service_offer(struct service *service);

/* One error event for @count lines from @line on. */
void service_error(struct service *service, uint64_t line, uint64_t count, struct text name,
		   int error, const char *message);

#endif
