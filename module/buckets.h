/* SPDX-License-Identifier: GPL-2.0 */
/* The levels and slots: where an entry waits, and when it is next looked at. */
#ifndef TW_BUCKETS_H
#define TW_BUCKETS_H

#include "geometry.h"
#include "mintree.h"
#include "table.h"

/* Visits in one hold of the lock, and the least that a cascade makes in a tick. */
#define TW_SLICE 256U

/* A circular list of entries. A link with TW_INDEX_LIMIT set names a list's head. */
struct tw_list {
	struct tw_link link;
	u64 bound;	/* no entry is due before this tick */
	u64 filed;	/* entries added since it was empty: at least its length */
};

/* The pace of a slot that is being emptied ahead of time. */
struct tw_cascade {
	u64 opens;	/* the tick by which it must be empty */
	u64 from;	/* the first tick whose share is not yet in @owed */
	u32 left;	/* at least the number of entries */
	u32 owed;	/* visits to make now */
};

struct tw_buckets {
	struct tw_geometry geo;
	struct tw_table table;
	u64 cursor;		/* all ticks before this one are done */
	struct tw_list *list;	/* the special lists, then the slots, level by level */
	struct tw_mintree keys;	/* for each list, the tick at which to open it */
	struct tw_cascade cascade[TICKWHEEL_MAX_LEVELS];
	u64 serial;		/* names the wheel in traces */
};

int tw_buckets_init(struct tw_buckets *b, const struct tw_geometry *geo, u32 random);
void tw_buckets_destroy(struct tw_buckets *b);
u64 tw_buckets_bytes(const struct tw_buckets *b);

void tw_buckets_file(struct tw_buckets *b, struct tw_entry *entry, u32 index, u64 due);
void tw_buckets_file_ready(struct tw_buckets *b, struct tw_entry *entry, u32 index);
void tw_buckets_remove(struct tw_buckets *b, struct tw_entry *entry);
void tw_buckets_prefetch_remove(const struct tw_buckets *b, const struct tw_entry *entry);
u32 tw_buckets_next_ready(const struct tw_buckets *b, const struct tw_entry *after);

void tw_buckets_seek(struct tw_buckets *b, u64 tick);
u32 tw_buckets_next_visit(struct tw_buckets *b, u64 tick, bool ahead);
u64 tw_buckets_next_tick(const struct tw_buckets *b, bool ahead);

#endif /* TW_BUCKETS_H */
