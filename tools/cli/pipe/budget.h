/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How many timers fit under the memory cgroup's limit. At that limit malloc()
 * does not fail: the process is killed, with all of its timers.
 */
#ifndef CLI_BUDGET_H
#define CLI_BUDGET_H

#include "util/text.h"

struct budget {
	size_t backlog;		/* At most this many bytes may wait for the client. */
	size_t timers;		/* This many timers are known to fit. */
	int64_t retry_ns;	/* After a refusal, we read the cgroup again at this time. */
};

/* A small cgroup lowers @backlog. */
void budget_init(struct budget *budget, size_t backlog);

/* Whether there is room for one more beside @timers. */
bool budget_allows(struct budget *budget, size_t timers);

/* Memory has been given back, so what was known to fit may fit no longer. */
void budget_reset(struct budget *budget);

#endif
