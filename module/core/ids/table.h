/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The table stores the timers of an id wheel. A timer is a private entry and a mappable cell
 * with the same index. Each lies in an array of single pages that never move. A timer's id
 * is its index and a tag, which counts the timers that have occupied the entry.
 *
 * A trim replaces each page that holds no timer with tw_blank_page, whose entries are all
 * free. Such a place is a hole, and a lookup needs no test for one.
 */
#ifndef TW_TABLE_H
#define TW_TABLE_H

#include "../buckets.h"
#include "cell.h"

#define TW_TAG_BITS	29
#define TW_TAG_LAST	((1U << TW_TAG_BITS) - 1)

/* The other states are the ABI's TICKWHEEL_STATE_*. */
#define TW_STATE_FREE	0

/* This is packed to 28 bytes, so that a timer stays under 48 with its cell and directories. */
struct tw_entry {
	struct tw_link link;	/* in a bucket, or by @link.next on the free list */
	u32 tag:TW_TAG_BITS;
	u32 state:2;
	u32 keep:1;
	u64 interval;
	u64 user_data;
} __packed __aligned(4);

#define TW_ENTRIES_PER_PAGE	((u32)(TW_PAGE_SIZE / sizeof(struct tw_entry)))
#define TW_CELLS_PER_PAGE	((u32)(TW_PAGE_SIZE / sizeof(struct tickwheel_cell)))

struct tw_pages {
	void **page;	/* @room pointers, then a word for each: the next tag of a hole */
	u32 count;
	u32 room;
	u32 holes;
};

struct tw_table {
	struct tw_pages entries;
	struct tw_pages cells;
	u32 capacity;	/* indices below this have both an entry and a cell */
	u32 used;	/* and those below this have had an occupant */
	u32 free;	/* the last entry freed, or 0 */
	u32 first_tag;
	u32 first_hole;	/* no page of entries below this is a hole */
	u32 trim_at;	/* a trim has yet to list the free entries below this */
};

/* One more page, allocated by tw_table_prepare() and not yet part of the table. */
struct tw_growth {
	struct tw_pages *target;
	struct tw_pages grown;
	void *page;
	u32 at;
};

/* A page of cells that a trim took out. The caller unmaps it and then frees it. */
struct tw_spare {
	void *page;
	u32 at;
};

TW_API int tw_table_init(struct tw_table *table, u32 random);
TW_API void tw_table_destroy(struct tw_table *table);
TW_API u64 tw_table_bytes(const struct tw_table *table);

/* The caller must not grow and trim at once. Only tw_table_prepare() may overlap lookups. */
TW_API int tw_table_prepare(struct tw_table *table, struct tw_growth *growth);
TW_API void *tw_table_commit(struct tw_table *table, const struct tw_growth *growth);
TW_API int tw_table_grow(struct tw_table *table);
TW_API void tw_table_trim_begin(struct tw_table *table);
TW_API u32 tw_table_trim_step(struct tw_table *table, struct tw_spare spares[2]);
TW_API bool tw_pages_is_hole(const struct tw_pages *pages, u32 at);

static inline struct tw_entry *tw_table_entry(const struct tw_table *table, u32 index)
{
	struct tw_entry *page = table->entries.page[index / TW_ENTRIES_PER_PAGE];

	return &page[index % TW_ENTRIES_PER_PAGE];
}

static inline struct tickwheel_cell *tw_table_cell(const struct tw_table *table, u32 index)
{
	struct tickwheel_cell *page = table->cells.page[index / TW_CELLS_PER_PAGE];

	return &page[index % TW_CELLS_PER_PAGE];
}

static inline struct tw_link *tw_table_link(const void *table, u32 index)
{
	return &tw_table_entry(table, index)->link;
}

static __always_inline struct tw_links tw_table_links(const struct tw_table *table)
{
	return (struct tw_links) { tw_table_link, table };
}

static inline struct tickwheel_map_header *tw_table_header(const struct tw_table *table)
{
	return table->cells.page[0];
}

static inline u64 tw_entry_id(const struct tw_entry *entry, u32 index)
{
	return (u64)entry->tag << 32 | index;
}

/* Returns the index in an untrusted @id. One out of range gives 0, whose entry is always free. */
static inline u32 tw_table_index(const struct tw_table *table, u64 id)
{
	u32 index = TICKWHEEL_ID_CELL(id);

	return index < table->used ? tw_index_nospec(index, table->used) : 0;
}

static inline bool tw_entry_is(const struct tw_entry *entry, u64 id)
{
	return entry->tag == TICKWHEEL_ID_TAG(id) && entry->state != TW_STATE_FREE;
}

static inline bool tw_table_full(const struct tw_table *table)
{
	return !table->free && table->used == table->capacity;
}

/* Take a free entry, of which only the tag is set. Returns NULL if the table must grow. */
static inline struct tw_entry *tw_table_get(struct tw_table *table, u32 *index)
{
	struct tw_entry *entry;

	if (table->free) {
		*index = table->free;
		entry = tw_table_entry(table, *index);
		table->free = entry->link.next;
		return entry;
	}
	if (table->used == table->capacity)
		return NULL;
	*index = table->used++;
	entry = tw_table_entry(table, *index);
	entry->tag = table->first_tag;
	return entry;
}

static inline void tw_table_list_free(struct tw_table *table, struct tw_entry *entry, u32 index)
{
	entry->link.next = table->free;
	table->free = index;
}

static inline void tw_table_put(struct tw_table *table, struct tw_entry *entry, u32 index)
{
	entry->state = TW_STATE_FREE;
	/* An entry that is out of tags wraps to 0 and retires, so that no id is issued twice. */
	if (likely(++entry->tag && index >= table->trim_at))
		tw_table_list_free(table, entry, index);
}

#endif /* TW_TABLE_H */
