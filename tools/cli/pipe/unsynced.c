// SPDX-License-Identifier: GPL-2.0
/* Groups pipe's changes to jobs into syncs, and holds each reply until its sync has ended. */
#include <sys/param.h>

#include "pipe/unsynced.h"
#include "time/clock.h"
#include "util/output.h"
#include "util/signals.h"

/*
 * While no reply waits, lines gather for this long. The journal has written most of them by
 * then in any case, so the sync serves mainly to learn of a failure.
 */
#define GATHER_NS	(100 * NS_PER_MS)

static const struct sync_group empty = { .hold = OUTPUT_NO_HOLD };

void unsynced_init(struct unsynced *unsynced, struct tickwheel *wheel, struct report *report,
		   struct names *runs)
{
	unsynced->active = true;
	unsynced->syncing = empty;
	unsynced->next = empty;
	unsynced->report = report;
	unsynced->runs = runs;
	syncer_init(&unsynced->syncer, wheel);
}

void unsynced_add(struct unsynced *unsynced, uint64_t line)
{
	if (!unsynced->active)
		return;
	if (!unsynced->next.first_line) {
		unsynced->next.first_line = line;
		unsynced->start_ns = clock_read(CLOCK_MONOTONIC) + GATHER_NS;
	}
	unsynced->next.last_line = line;
}

static void hold_for(struct sync_group *group, uint64_t line)
{
	if (group->first_line && group->first_line <= line)
		group->hold = MIN(group->hold, output_printed());
}

void unsynced_hold_reply(struct unsynced *unsynced, uint64_t line)
{
	if (!unsynced->active)
		return;
	hold_for(&unsynced->syncing, line);
	hold_for(&unsynced->next, line);
	output_hold(MIN(unsynced->syncing.hold, unsynced->next.hold));
}

static void advance_groups(struct unsynced *unsynced)
{
	unsynced->syncing = unsynced->next;
	unsynced->next = empty;
}

int unsynced_start(struct unsynced *unsynced)
{
	int64_t left_ns;

	if (unsynced->syncing.first_line || !unsynced->next.first_line)
		return -1;
	left_ns = unsynced->start_ns - clock_read(CLOCK_MONOTONIC);
	if (left_ns > 0 && unsynced->next.hold == OUTPUT_NO_HOLD)
		return left_ns / NS_PER_MS + 1;
	advance_groups(unsynced);
	syncer_start(&unsynced->syncer);
	return -1;
}

int unsynced_fd(const struct unsynced *unsynced)
{
	return unsynced->syncing.first_line ? unsynced->syncer.fd : -1;
}

static void report_ahead(struct unsynced *unsynced, const struct trouble *trouble)
{
	const struct sync_group *group = &unsynced->syncing;
	uint64_t start = output_printed(), len;

	report_unsynced(unsynced->report, group->first_line, group->last_line, trouble);
	len = output_printed() - start;
	output_pass_held(len);
	runs_shift_events(unsynced->runs, group->hold, len);
	if (unsynced->next.hold != OUTPUT_NO_HOLD)
		unsynced->next.hold += len;
}

/* Lets out the replies that waited for the present sync. @trouble is NULL if it succeeded. */
static void end_sync(struct unsynced *unsynced, const struct trouble *trouble)
{
	if (trouble)
		report_ahead(unsynced, trouble);
	unsynced->syncing = empty;
	output_hold(unsynced->next.hold);
}

void unsynced_collect(struct unsynced *unsynced)
{
	int err = syncer_result(&unsynced->syncer);
	struct trouble trouble;

	if (err)
		trouble = trouble_of_call(unsynced->syncer.wheel, -err);
	end_sync(unsynced, err ? &trouble : NULL);
}

static void give_up(struct unsynced *unsynced)
{
	static const struct trouble stopped = {
		"pipe was stopped while it waited for the disk",
		"'tickwheel list' shows whether the journal has caught up",
	};

	for (; unsynced->syncing.first_line; advance_groups(unsynced))
		end_sync(unsynced, &stopped);
}

bool unsynced_finish(struct unsynced *unsynced, int64_t grace_ns)
{
	int64_t end = 0;

	unsynced->start_ns = 0;
	for (unsynced_start(unsynced); unsynced_fd(unsynced) >= 0; unsynced_start(unsynced)) {
		int64_t now = clock_read(CLOCK_MONOTONIC);
		int timeout_ms = -1;

		if (signals_count() && !end)
			end = now + grace_ns;
		if (end)
			timeout_ms = howmany(MAX(end - now, 0), NS_PER_MS);
		output_flush();
		if (output_wait(unsynced_fd(unsynced), -1, timeout_ms)) {
			unsynced_collect(unsynced);
		} else if (!timeout_ms) {
			give_up(unsynced);
			return false;
		}
	}
	return true;
}
