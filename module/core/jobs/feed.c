// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The lists of a wheel's change feed. feed.h draws how a name moves between them. */
#include "jobs.h"

static struct tw_feed_list *tw_feed_list_of(struct tw_jobs *jobs, const struct tw_job_entry *entry)
{
	return entry->feed_state == TW_FEED_QUEUED ? &jobs->feed.queued : &jobs->feed.sent;
}

/* Returns the link that points forwards from @index, or with 0 from the head of @list. */
static u32 *tw_feed_after(struct tw_jobs *jobs, struct tw_feed_list *list, u32 index)
{
	return index ? &tw_job_at(jobs, index)->in_feed.next : &list->first;
}

static u32 *tw_feed_before(struct tw_jobs *jobs, struct tw_feed_list *list, u32 index)
{
	return index ? &tw_job_at(jobs, index)->in_feed.prev : &list->last;
}

/* The entry is on a list, and has just been moved to @index. */
void tw_feed_relink(struct tw_jobs *jobs, u32 index)
{
	const struct tw_job_entry *entry = tw_job_at(jobs, index);
	struct tw_feed_list *list = tw_feed_list_of(jobs, entry);

	*tw_feed_after(jobs, list, entry->in_feed.prev) = index;
	*tw_feed_before(jobs, list, entry->in_feed.next) = index;
}

void tw_feed_unlist(struct tw_jobs *jobs, struct tw_job_entry *entry)
{
	struct tw_feed_list *list = tw_feed_list_of(jobs, entry);

	if (entry->feed_state == TW_FEED_CLEAN)
		return;
	*tw_feed_after(jobs, list, entry->in_feed.prev) = entry->in_feed.next;
	*tw_feed_before(jobs, list, entry->in_feed.next) = entry->in_feed.prev;
	list->count--;
	entry->feed_state = TW_FEED_CLEAN;
}

/* Move the entry to the end of the list for @state. */
static void tw_feed_append(struct tw_jobs *jobs, u32 index, u32 state)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);
	struct tw_feed_list *list;

	tw_feed_unlist(jobs, entry);
	entry->feed_state = state;
	list = tw_feed_list_of(jobs, entry);
	entry->in_feed = (struct tw_link) { .prev = list->last };
	tw_feed_relink(jobs, index);
	list->count++;
}

static void tw_feed_push(struct tw_feed_list *list, struct tw_body *body)
{
	body->next_tombstone = list->tombstones;
	list->tombstones = body;
}

static struct tw_body *tw_feed_pop(struct tw_feed_list *list)
{
	struct tw_body *body = list->tombstones;

	list->tombstones = body->next_tombstone;
	return body;
}

void tw_feed_notify(struct tw_jobs *jobs)
{
	if (jobs->feed.notified)
		return;
	jobs->feed.notified = true;
	jobs->feed.notify(jobs);
}

/* A name that is queued already keeps its place, so no stream of changes can hold it back. */
void tw_feed_queue(struct tw_jobs *jobs, u32 index)
{
	if (tw_job_at(jobs, index)->feed_state == TW_FEED_QUEUED)
		return;
	tw_feed_append(jobs, index, TW_FEED_QUEUED);
	tw_feed_notify(jobs);
}

/* Keep the last body of a name as its tombstone. It still counts against the quota. */
void tw_feed_bury(struct tw_jobs *jobs, struct tw_body *body)
{
	tw_feed_push(&jobs->feed.queued, body);
	tw_feed_notify(jobs);
}

/*
 * The round covers the names that are queued now. So it ends, however fast others are queued.
 * Returns true if it needs a change for the wheel itself.
 */
bool tw_feed_begin_round(struct tw_jobs *jobs)
{
	struct tw_feed *feed = &jobs->feed;
	bool wheel_changed = feed->wheel_changed;

	feed->notified = false;
	feed->wheel_changed = false;
	feed->left = feed->queued.count;
	return wheel_changed;
}

/*
 * Write the round's next changes to @buffer, and their size to *@size. @offset is added to
 * each time.
 */
bool tw_feed_read(struct tw_jobs *jobs, void *buffer, u32 room, s64 offset, u32 *size)
{
	struct tw_feed *feed = &jobs->feed;
	u32 left = TW_SLICE;

	for (*size = 0; feed->queued.tombstones || (feed->left && feed->queued.first); left--) {
		u32 index = feed->queued.first;

		if (!left || room - *size < TICKWHEEL_CHANGE_MAX)
			return true;
		if (feed->queued.tombstones) {
			struct tw_body *body = tw_feed_pop(&feed->queued);

			*size += tw_change_of_tombstone(jobs, body, buffer + *size);
			tw_feed_push(&feed->sent, body);
			continue;
		}
		*size += tw_change_of_entry(jobs, tw_job_at(jobs, index), offset, buffer + *size);
		tw_job_at(jobs, index)->was_read = true;
		tw_feed_append(jobs, index, TW_FEED_SENT);
		feed->left--;
	}
	return false;
}

static bool tw_feed_empty_list(struct tw_jobs *jobs, struct tw_feed_list *list)
{
	u32 left;

	for (left = TW_SLICE; left && list->tombstones; left--)
		tw_job_free_body(jobs, tw_feed_pop(list));
	for (; left && list->first; left--)
		tw_feed_unlist(jobs, tw_job_at(jobs, list->first));
	return !left;
}

/* What was read is on the disk. */
bool tw_feed_acknowledge(struct tw_jobs *jobs)
{
	return tw_feed_empty_list(jobs, &jobs->feed.sent);
}

/* What was read may not be on the disk, so queue it again. */
bool tw_feed_rewind(struct tw_jobs *jobs)
{
	struct tw_feed *feed = &jobs->feed;
	u32 left;

	for (left = TW_SLICE; left && feed->sent.tombstones; left--)
		tw_feed_bury(jobs, tw_feed_pop(&feed->sent));
	for (; left && feed->sent.first; left--)
		tw_feed_queue(jobs, feed->sent.first);
	return !left;
}

/*
 * Queue names from the id *@id on, whether or not they have changed, and take their sizes from
 * *@budget until it is 0. Going by id, the copy misses no name that moves meanwhile.
 */
bool tw_feed_copy(struct tw_jobs *jobs, u32 *id, u64 *budget)
{
	u32 left;

	for (left = TW_SLICE; left && *budget && *id != TW_JOB_NO_ID; left--) {
		u32 index = tw_job_table_next(&jobs->table, id);

		if (!index)
			continue;
		*budget -= min_t(u64, *budget, tw_change_size(tw_job_at(jobs, index)));
		tw_feed_queue(jobs, index);
	}
	return *id != TW_JOB_NO_ID;
}

/* The wheel has no journal from now on. Forget its changes. */
bool tw_feed_stop(struct tw_jobs *jobs)
{
	jobs->feed.notify = NULL;
	return tw_feed_empty_list(jobs, &jobs->feed.queued) || tw_feed_acknowledge(jobs);
}
