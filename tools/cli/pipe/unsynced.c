// SPDX-License-Identifier: GPL-2.0
/* Groups pipe's changes to jobs into syncs, and holds each reply until its sync has ended. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "pipe/unsynced.h"
#include "time/clock.h"
#include "util/output.h"
#include "util/signals.h"
#include "wheel/events.h"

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

	if (unsynced->abandoned || unsynced->syncing.first_line || !unsynced->next.first_line)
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

/* What was printed from @offset on is now @len bytes further, which may wrap round to less. */
static void shift_output(struct unsynced *unsynced, uint64_t offset, uint64_t len)
{
	runs_shift_events(unsynced->runs, offset, len);
	if (unsynced->next.hold != OUTPUT_NO_HOLD)
		unsynced->next.hold += len;
}

/* Prints @held again. The puts in it that belong to the present sync become unsure. */
static void print_held(struct unsynced *unsynced, struct text held)
{
	while (held.len && output_printed() < unsynced->next.hold) {
		const char *end = memchr(held.at, '\n', held.len);
		struct text line = { held.at, end + 1 - held.at };
		uint64_t old_end = output_printed() + line.len;

		events_repeat_unsure(unsynced->report->json, line);
		if (output_printed() != old_end)
			shift_output(unsynced, old_end, output_printed() - old_end);
		text_skip(&held, line.len);
	}
	if (held.len)
		print("%.*s", (int)held.len, held.at);
}

/* Reports that the present sync failed. @trouble is NULL if the server died. */
static void report_ahead(struct unsynced *unsynced, const struct trouble *trouble)
{
	const struct sync_group *group = &unsynced->syncing;
	size_t len;
	char *held = output_take_held(&len);
	uint64_t start = output_printed();

	if (trouble)
		report_unsynced(unsynced->report, group->first_line, group->last_line, trouble);
	else
		report_lost(unsynced->report, group->first_line, group->last_line);
	shift_output(unsynced, start, output_printed() - start);
	print_held(unsynced, (struct text){ held, len });
	free(held);
}

/* Lets out the replies that waited for the present sync. */
static void end_sync(struct unsynced *unsynced)
{
	unsynced->syncing = empty;
	output_hold(unsynced->next.hold);
}

/*
 * The library reports a loss once, for all changes that came before the sync began in its thread.
 * Some of the next group may be among those, and their own sync would then succeed.
 */
static void join_groups(struct unsynced *unsynced)
{
	unsynced->syncing.last_line = MAX(unsynced->syncing.last_line, unsynced->next.last_line);
	unsynced->syncing.hold = MIN(unsynced->syncing.hold, unsynced->next.hold);
	unsynced->next = empty;
}

void unsynced_collect(struct unsynced *unsynced)
{
	int err = syncer_result(&unsynced->syncer);

	if (err == -ECONNRESET) {
		unsynced->losses++;
		join_groups(unsynced);
		report_ahead(unsynced, NULL);
	} else if (err) {
		struct trouble trouble = trouble_of_call(unsynced->syncer.wheel, -err);

		report_ahead(unsynced, &trouble);
	}
	end_sync(unsynced);
}

static void give_up(struct unsynced *unsynced)
{
	static const struct trouble stopped = {
		"pipe was stopped while it waited for the disk",
		"'tickwheel list' shows whether the journal has caught up",
	};

	unsynced->abandoned = true;
	if (!unsynced->syncing.first_line)
		advance_groups(unsynced);
	for (; unsynced->syncing.first_line; advance_groups(unsynced)) {
		report_ahead(unsynced, &stopped);
		end_sync(unsynced);
	}
}

bool unsynced_finish(struct unsynced *unsynced, int64_t grace_ns)
{
	int64_t end = 0;

	if (unsynced->abandoned) {
		give_up(unsynced);
		return false;
	}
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
