// SPDX-License-Identifier: GPL-2.0
#include <linux/build_bug.h>
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "table.h"

static_assert(sizeof(struct tw_entry) + sizeof(struct tw_cell) == 44, "a timer has grown");
static_assert(sizeof(struct tw_cell) == sizeof(struct tickwheel_cell), "a cell is ABI");
static_assert(sizeof(struct tickwheel_map_header) == TICKWHEEL_FIRST_CELL * sizeof(struct tw_cell),
	      "the header overlays whole cells");

/*
 * The half of growing that sleeps. It changes nothing that lookups read, so it
 * need only be serialised against other growth; commit the result before that.
 */
int tw_table_prepare(struct tw_table *table, struct tw_growth *growth)
{
	bool entries_full = table->entries.count * TW_ENTRIES_PER_PAGE == table->capacity;
	struct tw_pages *grown = &growth->grown;
	unsigned long page;

	if (table->capacity >= TW_INDEX_LIMIT - TW_CELLS_PER_PAGE)
		return -ENOMEM;

	/* Cells are shown to userspace. Of the entries, only entry 0 is read before it is set. */
	page = entries_full && table->entries.count ? __get_free_page(TW_GFP) :
						      get_zeroed_page(TW_GFP);
	if (!page)
		return -ENOMEM;

	growth->target = entries_full ? &table->entries : &table->cells;
	*grown = *growth->target;
	if (grown->count == grown->room) {
		grown->room = 2 * grown->room ?: 8;
		grown->page = kvmalloc_array(grown->room, sizeof(*grown->page), TW_GFP);
		if (!grown->page) {
			free_page(page);
			return -ENOMEM;
		}
		if (grown->count)
			memcpy(grown->page, growth->target->page,
			       grown->count * sizeof(*grown->page));
	}
	grown->page[grown->count++] = (void *)page;
	return 0;
}

/* The half that excludes lookups. Returns a stale directory to kvfree(), or NULL. */
void *tw_table_commit(struct tw_table *table, const struct tw_growth *growth)
{
	void *stale = growth->target->page != growth->grown.page ? growth->target->page : NULL;
	u32 cells;

	*growth->target = growth->grown;
	cells = table->cells.count * TW_CELLS_PER_PAGE;
	table->capacity = min(cells, table->entries.count * TW_ENTRIES_PER_PAGE);
	if (cells)
		WRITE_ONCE(tw_table_header(table)->capacity, cells);
	return stale;
}

/* Both halves, for a caller that has the table to itself. */
int tw_table_grow(struct tw_table *table)
{
	struct tw_growth growth;
	int err = tw_table_prepare(table, &growth);

	if (!err)
		kvfree(tw_table_commit(table, &growth));
	return err;
}

int tw_table_init(struct tw_table *table, u32 random)
{
	*table = (struct tw_table) {
		.used = TICKWHEEL_FIRST_CELL,
		/* Never 0, and low enough to leave half of the tags for use. */
		.first_tag = 1 + (random & TW_TAG_LAST / 2),
	};

	while (!table->capacity) {
		if (tw_table_grow(table)) {
			tw_table_destroy(table);
			return -ENOMEM;
		}
	}
	return 0;
}

static void tw_pages_free(struct tw_pages *pages)
{
	while (pages->count) {
		free_page((unsigned long)pages->page[--pages->count]);
		cond_resched();
	}
	kvfree(pages->page);
}

void tw_table_destroy(struct tw_table *table)
{
	tw_pages_free(&table->entries);
	tw_pages_free(&table->cells);
}

static u64 tw_pages_bytes(const struct tw_pages *pages)
{
	return (u64)pages->count * PAGE_SIZE + pages->room * sizeof(*pages->page);
}

u64 tw_table_bytes(const struct tw_table *table)
{
	return tw_pages_bytes(&table->entries) + tw_pages_bytes(&table->cells);
}
