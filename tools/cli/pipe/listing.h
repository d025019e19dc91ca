/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reply to "list" or "dump", made in short steps so that events can come
 * between them. No line runs meanwhile: timers may fire, but none is added.
 */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include "pipe/timers.h"
#include "protocol/dump.h"

/* A listing starts zeroed. */
struct listing {
	enum { LISTING_NONE, LISTING_GATHER, LISTING_PRINT } stage;
	bool is_dump;
	struct dump dump;
	uint64_t cursor;
	struct agenda agenda;
};

void listing_start(struct listing *listing, struct timers *timers, bool dump);

/*
 * Does one step, and returns how many timers it handled. With @mute it prints nothing.
 * No event may be waiting to be printed.
 */
size_t listing_step(struct listing *listing, struct timers *timers, bool mute);

#endif
