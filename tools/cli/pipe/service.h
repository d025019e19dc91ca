/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the lines of "tickwheel pipe", by handing each to the part that it is about. */
#ifndef CLI_SERVICE_H
#define CLI_SERVICE_H

#include "command.h"
#include "pipe/guard.h"
#include "pipe/listing.h"
#include "pipe/state.h"
#include "pipe/worker.h"

struct service {
	struct report report;
	struct timers timers;
	struct batch batch;
	struct guard guard;
	struct listing listing;
	struct state state;
	struct worker worker;
	bool quit;
	bool stopping;		/* There is no time left for a long reply, or for another job. */
};

static inline bool service_is_listing(const struct service *service)
{
	return service->listing.stage || service->worker.lookup.line;
}

/* Whether events or a listing must be printed before the next line may run. */
static inline bool service_busy(const struct service *service)
{
	return service->timers.due.count || service_is_listing(service);
}

/* Sets up a zeroed @service to work on @wheel. */
void service_init(struct service *service, struct tickwheel *wheel, const struct options *options);

/* Prints some of what keeps it busy. Returns about how many timers that took, and at least 1. */
size_t service_step(struct service *service);

/* Calls request_parse() for this kind of wheel, and for its present clock. */
int service_parse(struct service *service, struct text line, struct request *request);

/* These run a line, or one that is already parsed. The service must not be busy. */
void service_line(struct service *service, const struct line *line);
void service_run(struct service *service, const struct request *request, uint64_t line);

/* Answers as many takes as there are due jobs. */
void service_offer(struct service *service);

#endif
