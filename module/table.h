/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Timer storage. A timer is a private entry and a mappable cell with the same
 * index, each in an array of single pages that grows but never moves or
 * shrinks. Its id is the index and a tag, which counts the entry's occupants.
 */
#ifndef TW_TABLE_H
#define TW_TABLE_H

#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/prefetch.h>

#include "cell.h"

/* Users size their wheels: charge them, and fail rather than call the OOM killer. */
#define TW_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Indices stay below this, which leaves a link's top bit to the buckets. */
#define TW_INDEX_LIMIT	0x80000000U

#define TW_TAG_BITS	29
#define TW_TAG_LAST	((1U << TW_TAG_BITS) - 1)

/* The other states are the ABI's TICKWHEEL_STATE_*. */
#define TW_STATE_FREE	0

struct tw_link {
	u32 next;
	u32 prev;
};

/* Packed to 28 bytes: at 32, entry and cell would leave no room for the directories. */
struct tw_entry {
	struct tw_link link;	/* in a bucket, or by @link.next on the free list */
	u32 tag:TW_TAG_BITS;
	u32 state:2;
	u32 keep:1;
	u64 interval;
	u64 user_data;
} __packed __aligned(4);

#define TW_ENTRIES_PER_PAGE	((u32)(PAGE_SIZE / sizeof(struct tw_entry)))
#define TW_CELLS_PER_PAGE	((u32)(PAGE_SIZE / sizeof(struct tw_cell)))

struct tw_pages {
	void **page;
	u32 count;
	u32 room;	/* length of @page */
};

struct tw_table {
	struct tw_pages entries;
	struct tw_pages cells;
	u32 capacity;	/* indices below this have both an entry and a cell */
	u32 used;	/* and those below this have had an occupant */
	u32 free;	/* the last entry freed, or 0 */
	u32 first_tag;
};

/* One more page, allocated by tw_table_prepare() and not yet part of the table. */
struct tw_growth {
	struct tw_pages *target;
	struct tw_pages grown;
};

int tw_table_init(struct tw_table *table, u32 random);
void tw_table_destroy(struct tw_table *table);
int tw_table_prepare(struct tw_table *table, struct tw_growth *growth);
void *tw_table_commit(struct tw_table *table, const struct tw_growth *growth);
int tw_table_grow(struct tw_table *table);
u64 tw_table_bytes(const struct tw_table *table);

static inline struct tw_entry *tw_table_entry(const struct tw_table *table, u32 index)
{
	struct tw_entry *page = table->entries.page[index / TW_ENTRIES_PER_PAGE];

	return &page[index % TW_ENTRIES_PER_PAGE];
}

static inline struct tw_cell *tw_table_cell(const struct tw_table *table, u32 index)
{
	struct tw_cell *page = table->cells.page[index / TW_CELLS_PER_PAGE];

	return &page[index % TW_CELLS_PER_PAGE];
}

static inline struct tickwheel_map_header *tw_table_header(const struct tw_table *table)
{
	return table->cells.page[0];
}

static inline u64 tw_entry_id(const struct tw_entry *entry, u32 index)
{
	return (u64)entry->tag << 32 | index;
}

/* The index in an untrusted @id, or 0, whose entry is always free, if out of range. */
static inline u32 tw_table_index(const struct tw_table *table, u64 id)
{
	u32 index = TICKWHEEL_ID_CELL(id);

	return index < table->used ? array_index_nospec(index, table->used) : 0;
}

static inline bool tw_entry_is(const struct tw_entry *entry, u64 id)
{
	return entry->tag == TICKWHEEL_ID_TAG(id) && entry->state != TW_STATE_FREE;
}

/* Takes an entry that has only its tag set. Returns NULL if the table must grow. */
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

static inline void tw_table_put(struct tw_table *table, struct tw_entry *entry, u32 index)
{
	entry->state = TW_STATE_FREE;
	/* Retire an entry that is out of tags, so that no id is issued twice. */
	if (unlikely(entry->tag == TW_TAG_LAST))
		return;
	entry->tag++;
	entry->link.next = table->free;
	table->free = index;
}

#endif /* TW_TABLE_H */
