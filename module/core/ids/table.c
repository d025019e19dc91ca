// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Grows and trims the table of an id wheel, a page at a time. See table.h. */
#include "table.h"

static_assert(sizeof(struct tw_entry) + sizeof(struct tickwheel_cell) == 44, "a timer has grown");
static_assert(sizeof(struct tickwheel_map_header) ==
	      TICKWHEEL_FIRST_CELL * sizeof(struct tickwheel_cell),
	      "the header overlays whole cells");

static const u64 tw_blank_page[TW_PAGE_SIZE / sizeof(u64)];

bool tw_pages_is_hole(const struct tw_pages *pages, u32 at)
{
	return pages->page[at] == tw_blank_page;
}

static size_t tw_pages_directory_size(const struct tw_pages *pages)
{
	return pages->room * (sizeof(*pages->page) + sizeof(u32));
}

/* Returns the array that has, for each hole, the tag at which its entries will start again. */
static u32 *tw_pages_tags(const struct tw_pages *pages)
{
	return (u32 *)&pages->page[pages->room];
}

/* A page of entries uses one or two pages of cells. These return the first and the last. */
static u32 tw_first_cells(u32 entries)
{
	return entries * TW_ENTRIES_PER_PAGE / TW_CELLS_PER_PAGE;
}

static u32 tw_last_cells(u32 entries)
{
	return ((entries + 1) * TW_ENTRIES_PER_PAGE - 1) / TW_CELLS_PER_PAGE;
}

/*
 * Allocate a page for position @at, which is a hole or the end, and a larger directory if
 * needed.
 */
static int tw_pages_prepare(struct tw_pages *pages, u32 at, bool zeroed, struct tw_growth *growth)
{
	struct tw_pages *grown = &growth->grown;

	*growth = (struct tw_growth) { pages, *pages, tw_page_alloc(zeroed), at };
	if (!growth->page)
		return -ENOMEM;
	if (at < pages->count) {
		grown->holes--;
		return 0;
	}
	if (grown->count++ < pages->room)
		return 0;

	grown->room = 2 * pages->room ?: 8;
	grown->page = tw_alloc(tw_pages_directory_size(grown));
	if (!grown->page) {
		tw_page_free(growth->page);
		return -ENOMEM;
	}
	/* Holes are filled before the table grows, so there are no tags to copy. */
	if (pages->count)
		memcpy(grown->page, pages->page, pages->count * sizeof(*pages->page));
	return 0;
}

/* Cells are shown to userspace, so their pages are zeroed. */
static int tw_table_prepare_cells(struct tw_table *table, u32 at, struct tw_growth *growth)
{
	return tw_pages_prepare(&table->cells, at, true, growth);
}

/* Allocate the next page that the first hole needs: its cells first, and then its entries. */
static int tw_table_prepare_hole(struct tw_table *table, struct tw_growth *growth)
{
	u32 cells;

	while (!tw_pages_is_hole(&table->entries, table->first_hole))
		table->first_hole++;
	for (cells = tw_first_cells(table->first_hole); cells <= tw_last_cells(table->first_hole);
	     cells++) {
		if (tw_pages_is_hole(&table->cells, cells))
			return tw_table_prepare_cells(table, cells, growth);
	}
	return tw_pages_prepare(&table->entries, table->first_hole, false, growth);
}

/* Allocate the next page. This half of growing may sleep, and changes nothing that lookups read. */
int tw_table_prepare(struct tw_table *table, struct tw_growth *growth)
{
	struct tw_pages *entries = &table->entries;

	if (entries->holes)
		return tw_table_prepare_hole(table, growth);
	if (table->capacity >= TW_INDEX_LIMIT - TW_CELLS_PER_PAGE)
		return -ENOMEM;
	/* Only the first page needs zeroing: its entries for the header's cells are never set. */
	if (entries->count * TW_ENTRIES_PER_PAGE == table->capacity)
		return tw_pages_prepare(entries, entries->count, !entries->count, growth);
	return tw_table_prepare_cells(table, table->cells.count, growth);
}

/* Free the entries of a page that was a hole. They start at a tag that none of them has had. */
static void tw_table_revive(struct tw_table *table, u32 at)
{
	struct tw_entry *page = table->entries.page[at];
	u32 i = TW_ENTRIES_PER_PAGE;

	while (i--) {
		page[i] = (struct tw_entry) { .tag = tw_pages_tags(&table->entries)[at] };
		tw_table_list_free(table, &page[i], at * TW_ENTRIES_PER_PAGE + i);
	}
}

/*
 * Add the page that tw_table_prepare() allocated. No lookup may run meanwhile. Returns a
 * stale directory for the caller to tw_free(), or NULL.
 */
void *tw_table_commit(struct tw_table *table, const struct tw_growth *growth)
{
	struct tw_pages *pages = growth->target;
	void *stale = pages->page != growth->grown.page ? pages->page : NULL;
	bool revived = pages == &table->entries && growth->at < pages->count;
	u32 cells;

	*pages = growth->grown;
	pages->page[growth->at] = growth->page;
	if (revived)
		tw_table_revive(table, growth->at);

	cells = table->cells.count * TW_CELLS_PER_PAGE;
	table->capacity = min(cells, table->entries.count * TW_ENTRIES_PER_PAGE);
	if (cells)
		tw_shared_store(&tw_table_header(table)->capacity, cells);
	return stale;
}

/* Prepare and commit, for a caller that has the table to itself. */
int tw_table_grow(struct tw_table *table)
{
	struct tw_growth growth;
	int err = tw_table_prepare(table, &growth);

	if (!err)
		tw_free(tw_table_commit(table, &growth));
	return err;
}

/*
 * Begin a trim. It drops the free list and builds it again from the top page down, without
 * the pages that it frees. The caller then calls tw_table_trim_step() until @trim_at is 0.
 */
void tw_table_trim_begin(struct tw_table *table)
{
	table->trim_at = table->used;
	table->free = 0;
}

static void *tw_pages_punch(struct tw_pages *pages, u32 at)
{
	void *page = pages->page[at];

	pages->page[at] = (void *)tw_blank_page;
	pages->holes++;
	return page;
}

/* Free page @at if all its entries are free. Otherwise list the free ones of the first @count. */
static void tw_table_trim_entries(struct tw_table *table, u32 at, u32 count)
{
	struct tw_entry *page = table->entries.page[at];
	u32 tag = 0, i;

	/* An entry with tag 0 is the header's or is retired, and its page must stay. */
	for (i = 0; i < count && page[i].state == TW_STATE_FREE && page[i].tag; i++)
		tag = max_t(u32, tag, page[i].tag);
	if (i == TW_ENTRIES_PER_PAGE) {
		tw_pages_tags(&table->entries)[at] = tag;
		table->first_hole = min(table->first_hole, at);
		tw_page_free(tw_pages_punch(&table->entries, at));
		return;
	}
	for (i = count; i--;) {
		if (page[i].state == TW_STATE_FREE && page[i].tag)
			tw_table_list_free(table, &page[i], at * TW_ENTRIES_PER_PAGE + i);
	}
}

static bool tw_table_cells_unused(const struct tw_table *table, u32 cells)
{
	u32 at = cells * TW_CELLS_PER_PAGE / TW_ENTRIES_PER_PAGE;

	for (; tw_first_cells(at) <= cells; at++) {
		if (at >= table->entries.count || !tw_pages_is_hole(&table->entries, at))
			return false;
	}
	return true;
}

/* Trim one page of entries. Returns how many @spares it filled in. */
u32 tw_table_trim_step(struct tw_table *table, struct tw_spare spares[2])
{
	u32 at = (table->trim_at - 1) / TW_ENTRIES_PER_PAGE, count = 0, cells;

	if (!tw_pages_is_hole(&table->entries, at))
		tw_table_trim_entries(table, at, table->trim_at - at * TW_ENTRIES_PER_PAGE);
	table->trim_at = at * TW_ENTRIES_PER_PAGE;

	for (cells = tw_first_cells(at); cells <= tw_last_cells(at); cells++) {
		if (tw_table_cells_unused(table, cells) && !tw_pages_is_hole(&table->cells, cells))
			spares[count++] = (struct tw_spare) {
				tw_pages_punch(&table->cells, cells), cells
			};
	}
	return count;
}

int tw_table_init(struct tw_table *table, u32 random)
{
	*table = (struct tw_table) {
		.used = TICKWHEEL_FIRST_CELL,
		/* The first tag is never 0, and is low enough to leave half of them. */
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
	while (pages->count--) {
		if (!tw_pages_is_hole(pages, pages->count))
			tw_page_free(pages->page[pages->count]);
		tw_yield();
	}
	tw_free(pages->page);
}

void tw_table_destroy(struct tw_table *table)
{
	tw_pages_free(&table->entries);
	tw_pages_free(&table->cells);
}

static u64 tw_pages_bytes(const struct tw_pages *pages)
{
	return (u64)(pages->count - pages->holes) * TW_PAGE_SIZE +
	       tw_alloc_size(pages->page, tw_pages_directory_size(pages));
}

u64 tw_table_bytes(const struct tw_table *table)
{
	return tw_pages_bytes(&table->entries) + tw_pages_bytes(&table->cells);
}
