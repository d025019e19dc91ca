// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Describing a wheel or a name to the reader of the change feed, as a restart should find it. */
#include "jobs.h"

static_assert(sizeof(struct tickwheel_name_change) + TICKWHEEL_JOB_NAME_MAX +
	      2 * TICKWHEEL_JOB_DATA_MAX + TICKWHEEL_JOB_REASON_MAX + 7 <= TICKWHEEL_CHANGE_MAX,
	      "every change must fit");

/* The backend adds what it knows of the wheel's file. */
void tw_change_of_wheel(const struct tw_jobs *jobs, struct tickwheel_wheel_change *to)
{
	const struct tw_wheel *wheel = &jobs->wheel;

	memset(to, 0, sizeof(*to));
	to->head.size = sizeof(*to);
	to->head.type = TICKWHEEL_CHANGE_WHEEL;
	to->head.wheel = wheel->label->serial;
	to->setup.tick_ns = wheel->geo.tick_ns;
	to->setup.max_timers = wheel->max_timers;
	to->setup.slots = tw_geometry_slots(&wheel->geo);
	to->setup.levels = wheel->geo.levels;
	to->setup.flags = wheel->flags;
	to->now_ns = wheel->flags & TICKWHEEL_CLOCK_MANUAL ? wheel->now : 0;
	to->paused = jobs->paused;
}

/* Returns where the next bytes go. */
static char *tw_change_add(char *to, const void *bytes, size_t size)
{
	return memcpy(to, bytes, size) + size;
}

static char *tw_change_begin(const struct tw_jobs *jobs, u32 type, const struct tw_body *body,
			     struct tickwheel_name_change *to)
{
	*to = (struct tickwheel_name_change) {
		.head = { .type = type, .wheel = jobs->wheel.label->serial },
		.name_size = body->name_size,
	};
	return tw_change_add(to->bytes, body->bytes, body->name_size);
}

static u32 tw_change_finish(struct tickwheel_name_change *to, char *end)
{
	u32 size = end - (char *)to;

	memset(end, 0, -size % 8);
	to->head.size = size + -size % 8;
	return to->head.size;
}

u32 tw_change_of_tombstone(const struct tw_jobs *jobs, const struct tw_body *body,
			   struct tickwheel_name_change *to)
{
	return tw_change_finish(to, tw_change_begin(jobs, TICKWHEEL_CHANGE_NAME_GONE, body, to));
}

/* Turn a name's two jobs into what they would be if its run were snoozed until its deadline. */
static void tw_change_undo_run(const struct tw_job_entry *entry, struct tw_job *newest,
			       struct tw_job *older)
{
	older->attempts--;
	if (entry->joins)
		tw_job_merge(newest, older);
	else if (!entry->cancelled && !newest->body)
		*newest = *older;
	else if (!entry->cancelled)
		return;
	older->body = NULL;
}

static char *tw_change_add_failure(const struct tw_job_entry *entry, s64 offset,
				   struct tickwheel_name_change *to, char *end)
{
	to->cause = entry->cause;
	to->flags |= entry->lost_together ? TICKWHEEL_JOB_LOST_TOGETHER : 0;
	to->failed_ns = tw_time_shift(tw_job_failed_at(entry), offset);
	if (!entry->has_reason)
		return end;
	to->reason_size = entry->reason->size;
	return tw_change_add(end, entry->reason->text, entry->reason->size);
}

/* Returns the size of the entry's change, or a little more or less. */
u32 tw_change_size(const struct tw_job_entry *entry)
{
	const struct tw_body *body = tw_job_entry_body(entry);
	u32 size = sizeof(struct tickwheel_name_change) + body->name_size + body->data_size +
		   body->rule_size;

	if (entry->older.body && entry->older.body != body)
		size += entry->older.body->data_size;
	return entry->has_reason ? size + entry->reason->size : size;
}

u32 tw_change_of_entry(const struct tw_jobs *jobs, const struct tw_job_entry *entry, s64 offset,
		       struct tickwheel_name_change *to)
{
	struct tw_job newest = entry->newest, older = entry->older;
	char *end;

	if (entry->worker)
		tw_change_undo_run(entry, &newest, &older);
	if (!newest.body)
		return tw_change_of_tombstone(jobs, entry->older.body, to);

	end = tw_change_begin(jobs, TICKWHEEL_CHANGE_NAME, newest.body, to);
	to->deadline_ns = tw_time_shift(newest.deadline, offset);
	to->attempts = newest.attempts;
	to->data_size = newest.body->data_size;
	to->rule_size = newest.body->rule_size;
	end = tw_change_add(end, newest.body->bytes + to->name_size, to->data_size + to->rule_size);
	if (!tw_job_parked(&newest))
		to->since_ns = tw_time_shift(entry->waiting_since, offset);
	if (tw_body_repeats(newest.body)) {
		to->interval_ns = newest.body->interval;
		to->next_ns = tw_time_shift(entry->next, offset);
		to->count = newest.count;
	}
	if (older.body) {
		to->flags = TICKWHEEL_CHANGE_HAS_OLDER;
		to->older_deadline_ns = tw_time_shift(older.deadline, offset);
		to->older_attempts = older.attempts;
		to->older_data_size = older.body->data_size;
		end = tw_change_add(end, older.body->bytes + to->name_size, to->older_data_size);
	}
	if (entry->cause)
		end = tw_change_add_failure(entry, offset, to, end);
	return tw_change_finish(to, end);
}
