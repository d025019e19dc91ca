/* SPDX-License-Identifier: GPL-2.0 */
/* The timers of "tickwheel pipe", or the jobs that it has taken, by name. */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

#include "util/text.h"

/* A name never moves, so its address can be the timer's user_data. */
struct name {
	struct name *next;
	uint64_t id;		/* It is 0 while its add or cancel waits in a batch. */
	union {
		int64_t early_ns;	/* A timer's deadline is this much before the wheel's. */
		int64_t missed_ns;	/* An unsent event has this deadline. */
		struct run *run;	/* A job's name has this as its oldest run. */
	};
	uint32_t hash;
	bool never;
	bool listed;		/* A listing points here, and frees the name if its timer ends. */
	char text[];
};

/* A table starts zeroed. */
struct names {
	struct name **buckets;
	size_t size;		/* It is a power of two. */
	size_t count;
	uint64_t key;
};

struct name *names_find(const struct names *names, struct text text);

/* @text must be new and free of NULs. Returns NULL for lack of memory. */
struct name *names_add(struct names *names, struct text text);
void names_remove(struct names *names, struct name *name);

/* Returns the name after @name, or the first if that is NULL. The order is arbitrary. */
struct name *names_next(const struct names *names, const struct name *name);
void names_shrink(struct names *names);
void names_clear(struct names *names);

#endif
