/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The table of names: one array of entries that never move, so an index serves as
 * a link, a cursor and half a token. Element i also holds bucket i of the hash
 * table and place i of the heap of due jobs. So all three grow and shrink together,
 * one element at a time, and nothing is allocated when a job changes its state.
 */
#ifndef TW_NAMES_H
#define TW_NAMES_H

#include "../buckets.h"

/* What a put brought. A periodic job shares it with its run. */
struct tw_body {
	u64 interval;
	u16 allocated;	/* the bytes that this really takes */
	u16 data_size;
	u8 name_size;
	char bytes[];	/* the name, then the data */
};

/* A waiting job, or a run. */
struct tw_job {
	struct tw_body *body;	/* NULL if there is none */
	u64 deadline;
	u32 count;		/* periods that it stands for, besides those from @next on */
	u32 attempts;
};

/* Whoever has taken runs. The backend allocates it, and the core frees it once it is gone. */
struct tw_taker {
	u32 runs;		/* the first of its names, or 0 */
	enum tw_cause { TW_ALIVE, TW_DEATH, TW_CLOSE, TW_LEASE, TW_ASKED, TW_CAUSES } gone;
	struct tw_taker *next;	/* among those that are gone and may have runs */
};

struct tw_name {
	struct tw_link link;	/* in the buckets, or on the free list */
	struct tw_job waiting;
	struct tw_job run;
	u64 next;		/* the waiting job's next period */
	u64 since;		/* when it began to wait */
	u64 order;		/* changes with each run and deadline; breaks ties */
	u64 lease;
	struct tw_taker *taker;
	struct tw_link taken;	/* among the runs of @taker */
	u32 place;		/* in the heap, or 0 if it is not due */
	u32 cancelled;		/* the run is not to be retried */
	u32 hash;
	u32 chain;		/* the next name in its bucket */

	u32 bucket;		/* the first name in bucket i */
	u32 heap;		/* the name at place i */
} __aligned(128);

#define TW_NAMES_PER_PAGE	((u32)(TW_PAGE_SIZE / sizeof(struct tw_name)))

struct tw_names {
	struct tw_area area;
	u64 seed[2];
	u32 used;	/* entries, and so buckets; entry 0 is never a name */
	u32 capacity;	/* entries whose page may be touched */
	u32 pages;	/* those that are there, which may be more */
	u32 most;	/* entries that the area has room for */
	u32 free;
};

TW_API int tw_names_init(struct tw_names *names, u32 cap, const u64 seed[2]);
TW_API u32 tw_names_find(const struct tw_names *names, const char *name, u32 size, u32 hash);
TW_API u32 tw_names_add(struct tw_names *names, u32 hash);
TW_API void tw_names_remove(struct tw_names *names, u32 index);
TW_API bool tw_names_shrink(struct tw_names *names);

/* These two sleep and exclude each other, but not lookups. The caller then sets @capacity. */
TW_API int tw_names_add_page(struct tw_names *names, struct tw_quota *quota);
TW_API void tw_names_free_pages(struct tw_names *names, struct tw_quota *quota);

static inline struct tw_name *tw_name_at(const struct tw_names *names, u32 index)
{
	return tw_area_at(&names->area, (u64)index * sizeof(struct tw_name));
}

/* NULL for a free entry. */
static inline const struct tw_body *tw_name_body(const struct tw_name *name)
{
	return name->waiting.body ?: name->run.body;
}

static inline u32 tw_names_hash(const struct tw_names *names, const char *name, u32 size)
{
	return tw_hash(names->seed, name, size);
}

static inline bool tw_names_full(const struct tw_names *names)
{
	return !names->free && names->used == names->capacity;
}

static inline struct tw_link *tw_names_link(const void *names, u32 index)
{
	return &tw_name_at(names, index)->link;
}

static __always_inline struct tw_links tw_names_links(const struct tw_names *names)
{
	return (struct tw_links) { tw_names_link, names };
}

#endif /* TW_NAMES_H */
