/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The table of a job wheel, which has one entry for each name that is in use.
 *
 * Entries are linked by their indices. Element i of the table also holds bucket i of
 * the hash table and place i of the heap of due jobs. So all three grow and shrink
 * together, one element at a time, and nothing is allocated when a job changes state.
 *
 * Shrinking moves entries from the end of the table to free elements, so an index is
 * good only while the lock is held. Tokens and cursors use an entry's id, which is
 * the index that it was made at. These invariants keep ids unique and quick to find:
 *
 *  1. An entry whose id is below @used is at that index.
 *  2. Any other entry is displaced, and is in the tree of displaced.c.
 */
#ifndef TW_JOB_TABLE_H
#define TW_JOB_TABLE_H

#include "../buckets.h"

/* What a put brought. A periodic job shares it with its run. */
struct tw_body {
	union {
		u64 interval;
		struct tw_body *next_tombstone;	/* see feed.h */
	};
	u32 stamp;	/* each put has its own */
	u16 allocated;	/* the bytes that this really takes */
	u16 data_size;
	u8 name_size;
	u8 rule_size;
	char bytes[];	/* the name, the data, and any rule */
};

/* A job that waits, is due, is parked or is running. */
struct tw_job {
	struct tw_body *body;	/* NULL if there is no job */
	u64 deadline;
	u32 count;		/* periods that it stands for, besides those from @next on */
	u32 attempts;
};

/* A failure that came with text. */
struct tw_reason {
	u64 time;
	u16 allocated;
	u8 size;
	char text[];
};

/* A process that has taken jobs. The backend allocates it; the core frees it once it is gone. */
struct tw_worker {
	u32 runs;		/* the index of its first run, or 0 */
	u8 end_cause;		/* 0, or once it is gone the TICKWHEEL_CAUSE_* */
	bool had_several;	/* it had more than one run at that moment */
	u64 ended;		/* that moment, on the lease clock */
	struct tw_worker *next;	/* among those that are gone and may still have runs */
};

/**
 * struct tw_job_entry - all that one name holds
 * @link: in the buckets if it is @timed; in the free list if it has no job
 * @newest: the job that was put last, unless that is running
 * @older: the run, if there is a @worker. Otherwise, a job that has run and now waits
 *	beside @newest. Its count is 0 unless it is the run of a periodic job.
 * @next: the next period of @newest
 * @waiting_since: when @newest began to wait
 * @failed_at: the time of the last failure, if there is a @cause and no reason
 * @reason: the last failure, if it @has_reason
 * @worker: who has the run, or NULL if there is none
 * @started: when the run began, on the lease clock
 * @lease_end: when its lease ends, on that clock
 * @of_worker: among the runs of @worker
 * @by_age: among all runs, oldest first, in a circle through entry 0
 * @in_feed: on the list of the change feed that @feed_state names
 * @order: changes with each run and deadline; it breaks ties and makes tokens stale
 * @heap_place: its place in the heap, or 0 if no job of the name is due
 * @id: see above; 0 if the entry is free
 * @child: in the tree of displaced entries
 * @hash: of the name
 * @chain: the next entry in the same hash bucket
 * @generation: counts the jobs that have moved from @newest to @older
 * @cause: the TICKWHEEL_CAUSE_* of the last failure, or 0
 * @has_reason: that failure has text
 * @lost_together: it was the loss of a worker that had other runs too
 * @timed: the entry is in the buckets
 * @cancelled: the run is not to be retried
 * @joins: @newest is the run's own next period
 * @under_way: @newest is periodic, and has run since it was put
 * @unplanned: @newest is on a schedule, and its run has yet to say what its next time is
 * @feed_state: TW_FEED_CLEAN, _QUEUED or _SENT
 * @was_read: the feed's reader has seen the name, so it must hear of its removal
 * @bucket: the first entry in hash bucket i
 * @heap: the entry at place i of the heap
 *
 * The last two belong to the element, and stay when an entry moves.
 */
struct tw_job_entry {
	struct tw_link link;
	struct tw_job newest;
	struct tw_job older;
	u64 next;
	u64 waiting_since;
	union {
		u64 failed_at;
		struct tw_reason *reason;
	};
	struct tw_worker *worker;
	u64 started;
	u64 lease_end;
	struct tw_link of_worker;
	struct tw_link by_age;
	struct tw_link in_feed;
	u32 order;
	u32 heap_place;
	u32 id;
	u32 child[2];
	u32 hash;
	u32 chain;
	u16 generation;
	u16 cause:3;
	u16 has_reason:1;
	u16 lost_together:1;
	u16 timed:1;
	u16 cancelled:1;
	u16 joins:1;
	u16 under_way:1;
	u16 unplanned:1;
	u16 feed_state:2;
	u16 was_read:1;

	u32 bucket;
	u32 heap;
};

#define TW_JOB_ENTRY_SIZE	offsetof(struct tw_job_entry, bucket)
#define TW_JOBS_PER_PAGE	((u32)(TW_PAGE_SIZE / sizeof(struct tw_job_entry)))

/* Ids have 31 bits, and no entry has this one. */
#define TW_JOB_NO_ID		(TW_INDEX_LIMIT - 1)

struct tw_job_table {
	struct tw_area area;
	u64 seed[2];
	u32 used;	/* elements, and so hash buckets; element 0 never holds a name */
	u32 capacity;	/* elements whose page may be touched */
	u32 pages;	/* pages that are there, which may hold more than that */
	u32 most_pages;
	u32 free;	/* the first free element below @used, or 0 */
	u32 displaced;	/* the root of the tree, or 0 */
};

/* table.c */
TW_API int tw_job_table_init(struct tw_job_table *table, u32 cap, const u64 seed[2]);
TW_API u32 tw_job_table_find(const struct tw_job_table *table, const char *name, u32 size,
			     u32 hash);
TW_API void tw_job_table_chain(struct tw_job_table *table, u32 index);
TW_API void tw_job_table_unchain(struct tw_job_table *table, u32 index);
TW_API u32 tw_job_table_extend(struct tw_job_table *table);
TW_API void tw_job_table_retract(struct tw_job_table *table);
TW_API void tw_job_table_list_free(struct tw_job_table *table, u32 index);
TW_API void tw_job_table_unlist_free(struct tw_job_table *table, u32 index);

/* These two sleep and exclude each other, but not lookups. The caller then sets @capacity. */
TW_API int tw_job_table_add_page(struct tw_job_table *table, struct tw_quota *quota);
TW_API void tw_job_table_free_pages(struct tw_job_table *table, struct tw_quota *quota);

/* displaced.c. The lookups return an index, or 0. */
TW_API void tw_displaced_add(struct tw_job_table *table, u32 index);
TW_API void tw_displaced_remove(struct tw_job_table *table, u32 index);
TW_API u32 tw_displaced_find(struct tw_job_table *table, u32 id);
TW_API u32 tw_displaced_from(const struct tw_job_table *table, u32 id);

static inline struct tw_job_entry *tw_job_table_at(const struct tw_job_table *table, u32 index)
{
	struct tw_job_entry *page = tw_area_at(&table->area,
					       (u64)(index / TW_JOBS_PER_PAGE) * TW_PAGE_SIZE);

	return &page[index % TW_JOBS_PER_PAGE];
}

/* Returns the index of the entry with an untrusted @id of 31 bits, or 0. */
static inline u32 tw_job_table_by_id(struct tw_job_table *table, u32 id)
{
	if (unlikely(id >= table->used))
		return tw_displaced_find(table, id);
	id = tw_index_nospec(id, table->used);
	return tw_job_table_at(table, id)->id == id ? id : 0;
}

/*
 * Take one step through the entries in the order of their ids. Returns the index of the entry
 * at *@id or after it, or perhaps 0, and moves *@id on. That ends as TW_JOB_NO_ID.
 */
static inline u32 tw_job_table_next(struct tw_job_table *table, u32 *id)
{
	u32 index;

	if (*id < table->used)
		return tw_job_table_by_id(table, (*id)++);
	index = tw_displaced_from(table, *id);
	*id = index ? tw_job_table_at(table, index)->id + 1 : TW_JOB_NO_ID;
	return index;
}

static inline bool tw_body_repeats(const struct tw_body *body)
{
	return body->interval || body->rule_size;
}

/* Returns a body that has the entry's name, or NULL if the entry has no job. */
static inline const struct tw_body *tw_job_entry_body(const struct tw_job_entry *entry)
{
	return entry->newest.body ?: entry->older.body;
}

static inline u32 tw_job_table_hash(const struct tw_job_table *table, const char *name, u32 size)
{
	return tw_hash(table->seed, name, size);
}

static inline bool tw_job_table_full(const struct tw_job_table *table)
{
	return !table->free && table->used == table->capacity;
}

static inline struct tw_link *tw_job_table_link(const void *table, u32 index)
{
	return &tw_job_table_at(table, index)->link;
}

static __always_inline struct tw_links tw_job_table_links(const struct tw_job_table *table)
{
	return (struct tw_links) { tw_job_table_link, table };
}

#endif /* TW_JOB_TABLE_H */
