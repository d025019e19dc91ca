/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lines of "tickwheel pipe --wheel" that have changed jobs, and may not be on the disk yet.
 *
 * On a wheel with a journal, a line takes effect at once, and many lines share a later sync. A
 * client may take any reply to a line as a sign that its earlier changes are safe. So such a reply
 * is held in the output's queue until the sync has ended, and a failure is printed ahead of it.
 * A put's reply is then changed as well, so that it cannot be taken for a success.
 */
#ifndef CLI_UNSYNCED_H
#define CLI_UNSYNCED_H

#include "pipe/report.h"
#include "pipe/runs.h"
#include "pipe/syncer.h"

/* The lines that share one sync. */
struct sync_group {
	uint64_t first_line;	/* This is 0 while the group is empty. */
	uint64_t last_line;
	uint64_t hold;		/* The output waits from this offset on, or it is OUTPUT_NO_HOLD. */
};

struct unsynced {
	bool active;		/* The handle has TICKWHEEL_NO_SYNC. If not, nothing is noted. */
	bool abandoned;		/* We gave up on a sync, which may still be using the handle. */
	uint64_t losses;	/* This many syncs have found that the server died with changes. */
	struct sync_group syncing, next;
	int64_t start_ns;	/* The next sync is due at this time, even if no reply waits. */
	struct syncer syncer;
	struct report *report;
	struct names *runs;	/* They know where their events are in the output. */
};

/* Makes a zeroed @unsynced active. */
void unsynced_init(struct unsynced *unsynced, struct tickwheel *wheel, struct report *report,
		   struct names *runs);

/* Notes that @line needs a sync. */
void unsynced_add(struct unsynced *unsynced, uint64_t line);

/* Call this before printing a reply to @line. */
void unsynced_hold_reply(struct unsynced *unsynced, uint64_t line);

/* Starts a sync if one is due. Returns the milliseconds until one will be, or -1. */
int unsynced_start(struct unsynced *unsynced);

/* Returns the descriptor of the sync that is going on, or -1. Once it is readable, collect. */
int unsynced_fd(const struct unsynced *unsynced);
void unsynced_collect(struct unsynced *unsynced);

/*
 * Waits until every line is on the disk or reported. After a stop signal it waits for @grace_ns
 * at most. It returns false if it gave up, and the wheel's handle is then still in use.
 */
bool unsynced_finish(struct unsynced *unsynced, int64_t grace_ns);

#endif
