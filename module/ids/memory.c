// SPDX-License-Identifier: GPL-2.0
/* A wheel's pages coming and going, while its other calls and its timers go on. */
#include <linux/mm.h>

#include "file.h"

static void tw_memory_unmap(struct tw_engine *engine, u64 offset)
	__must_hold(&engine->alloc_mutex)
{
	unmap_mapping_range(&engine->mapping, offset, PAGE_SIZE, true);
}

static void tw_memory_commit(struct tw_engine *engine, const struct tw_growth *growth)
	__must_hold(&engine->alloc_mutex)
{
	struct tw_table *table = &engine->wheel.table;
	bool was_hole = growth->target == &table->cells && growth->at < table->cells.count;
	void *stale;

	/* Programs may have the vacant page mapped there. Their next fault waits for us. */
	if (was_hole)
		tw_memory_unmap(engine, (u64)growth->at << PAGE_SHIFT);
	spin_lock_bh(&engine->lock);
	stale = tw_table_commit(table, growth);
	spin_unlock_bh(&engine->lock);
	tw_free(stale);
}

/* Add a page to the table of ids, if it is still full. */
int tw_memory_grow(struct tw_engine *engine)
{
	struct tw_table *table = &engine->wheel.table;
	struct tw_growth growth;
	bool full;
	int err;

	err = mutex_lock_killable(&engine->alloc_mutex);
	if (err)
		return err;
	spin_lock_bh(&engine->lock);
	full = tw_table_full(table);
	spin_unlock_bh(&engine->lock);

	if (full) {
		err = tw_table_prepare(table, &growth);
		if (!err)
			tw_memory_commit(engine, &growth);
	}
	mutex_unlock(&engine->alloc_mutex);
	return err;
}

/* Page @pgoff of the mapping, which is within its size, or NULL if it is not there. */
void *tw_memory_find(struct tw_engine *engine, pgoff_t pgoff)
	__must_hold(&engine->alloc_mutex)
{
	const struct tw_pages *cells = &engine->wheel.table.cells;

	lockdep_assert_held(&engine->alloc_mutex);
	if (tw_wheel_keyed(&engine->wheel))
		return tw_area_find(&engine->wheel.keys.lines.map, (u64)pgoff << PAGE_SHIFT);
	if (pgoff >= cells->count)
		return NULL;
	pgoff = array_index_nospec(pgoff, cells->count);
	return tw_pages_is_hole(cells, pgoff) ? engine->vacant : cells->page[pgoff];
}

/* Provide a page that is not there. Returns -ERANGE if it is beyond an id wheel's capacity. */
int tw_memory_fill(struct tw_engine *engine, pgoff_t pgoff)
	__must_hold(&engine->alloc_mutex)
{
	if (!tw_wheel_keyed(&engine->wheel))
		return -ERANGE;
	return tw_lines_fill(&engine->wheel.keys.lines, (u64)pgoff << PAGE_SHIFT) ? 0 : -ENOMEM;
}

/* The first such page is kept, so that a program with a dead id can never fault in vain. */
static void tw_memory_retire(struct tw_engine *engine, const struct tw_spare *spare)
	__must_hold(&engine->alloc_mutex)
{
	tw_memory_unmap(engine, (u64)spare->at << PAGE_SHIFT);
	if (engine->vacant) {
		tw_page_free(spare->page);
		return;
	}
	clear_page(spare->page);
	WRITE_ONCE(engine->vacant, spare->page);
}

/* It cannot stop half way, since it rebuilds the free list. Growth and faults wait for it. */
static int tw_memory_trim_ids(struct tw_engine *engine)
{
	struct tw_table *table = &engine->wheel.table;
	int err = mutex_lock_killable(&engine->alloc_mutex);

	if (err)
		return err;
	spin_lock_bh(&engine->lock);
	tw_table_trim_begin(table);
	spin_unlock_bh(&engine->lock);

	while (table->trim_at) {
		struct tw_spare spares[2];
		u32 count;

		spin_lock_bh(&engine->lock);
		count = tw_table_trim_step(table, spares);
		spin_unlock_bh(&engine->lock);

		while (count--)
			tw_memory_retire(engine, &spares[count]);
		cond_resched();
	}
	mutex_unlock(&engine->alloc_mutex);
	return 0;
}

/* A store that comes before the unmapping keeps its page. One that comes after faults and waits. */
static int tw_memory_trim_shelf(struct tw_engine *engine, u32 shelf)
{
	struct tw_lines *lines = &engine->wheel.keys.lines;
	u64 offset = tw_lines_offset(lines, shelf * TW_SHELF_LINES);
	int err = mutex_lock_killable(&engine->alloc_mutex);
	u32 pages, i;

	if (err)
		return err;
	pages = tw_lines_idle_pages(lines, shelf);
	for (i = 0; i < TW_SHELF_PAGES; i++) {
		if (pages & BIT(i))
			tw_memory_unmap(engine, offset + i * PAGE_SIZE);
	}

	tw_engine_lock(engine);
	tw_lines_trim(lines, &engine->wheel.buckets, shelf, pages);
	tw_engine_unlock(engine);
	mutex_unlock(&engine->alloc_mutex);
	return 0;
}

long tw_memory_trim_ioctl(struct tw_engine *engine)
{
	u32 shelves, shelf;
	int err = 0;

	if (!tw_wheel_keyed(&engine->wheel))
		return tw_memory_trim_ids(engine);

	shelves = DIV_ROUND_UP(tw_lines_used(&engine->wheel.keys.lines), TW_SHELF_LINES);
	for (shelf = 0; shelf < shelves && !err; shelf++)
		err = tw_breathe() ?: tw_memory_trim_shelf(engine, shelf);
	return err;
}
