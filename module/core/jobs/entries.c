// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Making, freeing and moving entries, so that the table's size follows the names in use. */
#include "jobs.h"

/* Moving an entry costs about as much as this many visits. */
#define TW_MOVE_COST	4

/* Have everything that linked to a running entry link to @index. */
static void tw_job_relink_run(struct tw_jobs *jobs, u32 index)
{
	const struct tw_job_entry *entry = tw_job_at(jobs, index);

	if (entry->of_worker.prev)
		tw_job_at(jobs, entry->of_worker.prev)->of_worker.next = index;
	else
		entry->worker->runs = index;
	if (entry->of_worker.next)
		tw_job_at(jobs, entry->of_worker.next)->of_worker.prev = index;
	tw_job_at(jobs, entry->by_age.prev)->by_age.next = index;
	tw_job_at(jobs, entry->by_age.next)->by_age.prev = index;
}

/* Move an entry to the element @to, which is empty and not in the free list. */
static void tw_job_move_entry(struct tw_jobs *jobs, u32 from, u32 to)
{
	struct tw_job_entry *old = tw_job_at(jobs, from), *entry = tw_job_at(jobs, to);
	struct tw_job_table *table = &jobs->table;
	struct tw_links links = tw_job_table_links(table);

	tw_job_table_unchain(table, from);
	if (old->id != from)
		tw_displaced_remove(table, from);
	memcpy(entry, old, TW_JOB_ENTRY_SIZE);
	memset(old, 0, TW_JOB_ENTRY_SIZE);
	if (entry->id != to)
		tw_displaced_add(table, to);
	tw_job_table_chain(table, to);

	if (entry->timed) {
		tw_link(&jobs->wheel.buckets, links, entry->link.prev)->next = to;
		tw_link(&jobs->wheel.buckets, links, entry->link.next)->prev = to;
	}
	if (entry->heap_place)
		tw_job_at(jobs, entry->heap_place)->heap = to;
	if (entry->worker)
		tw_job_relink_run(jobs, to);
	if (entry->feed_state != TW_FEED_CLEAN)
		tw_feed_relink(jobs, to);
}

/* Returns 0 if another name fits, or -ENOBUFS if the table must grow first. */
int tw_jobs_check_room(const struct tw_jobs *jobs)
{
	if (jobs->wheel.live == jobs->wheel.max_timers)
		return -ENOSPC;
	return tw_job_table_full(&jobs->table) ? -ENOBUFS : 0;
}

/* Returns the index of an entry with no job. Give it one before the next lookup. */
u32 tw_job_new_entry(struct tw_jobs *jobs, u32 hash)
{
	struct tw_job_table *table = &jobs->table;
	u32 index = table->free;
	struct tw_job_entry *entry;

	if (index) {
		tw_job_table_unlist_free(table, index);
	} else {
		u32 last = tw_job_table_extend(table);

		/* A displaced entry goes back to the new element, and we take the one it leaves. */
		index = tw_displaced_find(table, last) ?: last;
		if (index != last)
			tw_job_move_entry(jobs, index, last);
	}
	entry = tw_job_at(jobs, index);
	entry->id = index;
	entry->hash = hash;
	entry->under_way = false;
	entry->was_read = false;
	tw_job_table_chain(table, index);
	jobs->wheel.live++;
	return index;
}

/* The entry has no job left, and is not filed. */
void tw_job_free_entry(struct tw_jobs *jobs, u32 index)
{
	struct tw_job_entry *entry = tw_job_at(jobs, index);

	tw_job_forget_failure(jobs, entry);
	if (entry->feed_state != TW_FEED_CLEAN)
		tw_feed_unlist(jobs, entry);
	tw_job_table_unchain(&jobs->table, index);
	if (entry->id != index)
		tw_displaced_remove(&jobs->table, index);
	entry->id = 0;
	tw_job_table_list_free(&jobs->table, index);
	jobs->wheel.live--;
}

/* Shorten the table by one slice of work. Returns true if it still has free elements. */
bool tw_jobs_shrink(struct tw_jobs *jobs)
{
	struct tw_job_table *table = &jobs->table;
	u32 cost = 0;

	while (table->free && cost < TW_SLICE) {
		u32 last = table->used - 1;
		u32 gap = tw_job_at(jobs, last)->id ? table->free : last;

		tw_job_table_unlist_free(table, gap);
		if (gap != last)
			tw_job_move_entry(jobs, last, gap);
		tw_job_table_retract(table);
		cost += gap != last ? TW_MOVE_COST : 1;
	}
	return table->free;
}
