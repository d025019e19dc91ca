/* SPDX-License-Identifier: GPL-2.0 */
/* The timers of "tickwheel pipe", or the jobs that it has taken, by name. */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

#include "util/text.h"

/* Never moves, so its address can be the timer's user_data. */
struct name {
	struct name *next;
	uint64_t id;		/* 0 while its add or cancel waits in a batch */
	union {
		int64_t early_ns;	/* how far its deadline lies before the wheel's */
		int64_t missed_ns;	/* in a table of unsent events: the deadline */
		struct tickwheel_job *job;	/* in a table of runs */
	};
	uint32_t hash;
	bool never;
	bool listed;		/* a listing points here, and frees the name if its timer ends */
	char text[];
};

/* Starts zeroed. */
struct names {
	struct name **buckets;
	size_t size;		/* a power of two */
	size_t count;
	uint64_t key;
};

struct name *names_find(const struct names *names, struct text text);

/* @text must be new and free of NULs. Returns NULL for lack of memory. */
struct name *names_add(struct names *names, struct text text);
void names_remove(struct names *names, struct name *name);

/* The name after @name, in no order; with NULL, the first. */
struct name *names_next(const struct names *names, const struct name *name);
void names_shrink(struct names *names);
void names_clear(struct names *names);

#endif
