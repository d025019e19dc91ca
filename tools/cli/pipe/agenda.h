/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Timers in the order in which pipe prints them: by deadline, then by name. It
 * is a heap, so that a million can be sorted a few at a time.
 */
#ifndef CLI_AGENDA_H
#define CLI_AGENDA_H

#include "pipe/names.h"

struct item {
	int64_t deadline_ns;
	struct name *name;
	union {
		uint64_t periods;	/* An event has this count, or 0 for a one-shot. */
		uint64_t interval_ns;	/* A timer that is being saved has this period. */
	};
};

/* An agenda starts zeroed. */
struct agenda {
	struct item *entries;
	size_t count, room;
};

void agenda_push(struct agenda *agenda, struct item entry);

/* The agenda must not be empty. Taking the last entry gives a large one's memory back. */
struct item agenda_pop(struct agenda *agenda);
void agenda_clear(struct agenda *agenda);

#endif
