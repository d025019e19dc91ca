/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file of "pipe --state": a dump that is only ever replaced whole. Whichever
 * file has the name is locked for as long as pipe runs.
 */
#ifndef CLI_STATE_H
#define CLI_STATE_H

#include "pipe/timers.h"

struct state {
	const char *name;	/* The user gave this name. */
	char *path;		/* This has its links resolved. It is NULL without --state. */
	int lock;
};

/* Locks the file, making one with no timer if there is none. Exits on failure. */
void state_open(struct state *state, const char *name, struct timers *timers);

/* No event may be waiting to be printed. Returns 0 or a negative errno. */
int state_save(struct state *state, struct timers *timers);

#endif
