/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The "fired" events that the reader may not have yet. If pipe stops before it
 * does, their timers are saved as due, or counted as dropped.
 */
#ifndef CLI_UNSENT_H
#define CLI_UNSENT_H

#include "pipe/names.h"
#include "util/queue.h"

/* A struct unsent starts zeroed. */
struct unsent {
	struct queue records;
	size_t prune_at;
};

/* Call it just after the event is printed. */
void unsent_add(struct unsent *unsent, const char *name, int64_t deadline_ns);

/* Adds each name once to @names, with the deadline of its first unsent event in missed_ns. */
void unsent_collect(const struct unsent *unsent, struct names *names);

#endif
