// SPDX-License-Identifier: GPL-2.0
/* Grows, trims and maps the table of an id wheel, while its calls and timers go on. */
#include <linux/mm.h>

#include "file/map.h"
#include "ids.h"

struct tw_mapped_ids {
	struct tw_ids ids;
	void *vacant;	/* a page of empty cells, mapped in place of every trimmed page */
};

static struct tw_mapped_ids *tw_mapped(const struct tw_wheel *wheel)
{
	return container_of(tw_ids_of(wheel), struct tw_mapped_ids, ids);
}

static void tw_ids_commit(struct tw_engine *engine, const struct tw_growth *growth)
	__must_hold(&engine->alloc_mutex)
{
	struct tw_table *table = tw_ids_table(engine->wheel);
	bool was_hole = growth->target == &table->cells && growth->at < table->cells.count;
	void *stale;

	/* Programs may have the vacant page mapped there. Their next fault waits for the mutex. */
	if (was_hole)
		tw_map_unmap(engine, (u64)growth->at << PAGE_SHIFT);
	spin_lock_bh(&engine->lock);
	stale = tw_table_commit(table, growth);
	spin_unlock_bh(&engine->lock);
	tw_free(stale);
}

/* Add a page to the table of ids, if it is still full. */
int tw_ids_grow(struct tw_engine *engine)
{
	struct tw_table *table = tw_ids_table(engine->wheel);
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
			tw_ids_commit(engine, &growth);
	}
	mutex_unlock(&engine->alloc_mutex);
	return err;
}

/*
 * Unmap and free a page of cells that a trim took out. The first such page is kept as the
 * vacant page, so that a program which touches a dead id's cell always finds a page there.
 */
static void tw_ids_retire(struct tw_engine *engine, const struct tw_spare *spare)
	__must_hold(&engine->alloc_mutex)
{
	tw_map_unmap(engine, (u64)spare->at << PAGE_SHIFT);
	if (tw_mapped(engine->wheel)->vacant) {
		tw_page_free(spare->page);
		return;
	}
	clear_page(spare->page);
	WRITE_ONCE(tw_mapped(engine->wheel)->vacant, spare->page);
}

/* A trim cannot stop half way, since it rebuilds the free list. Growth and faults wait for it. */
static int tw_ids_trim(struct tw_engine *engine)
{
	struct tw_table *table = tw_ids_table(engine->wheel);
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
			tw_ids_retire(engine, &spares[count]);
		cond_resched();
	}
	mutex_unlock(&engine->alloc_mutex);
	return 0;
}

static u64 tw_ids_map_size(const struct tw_wheel *wheel)
{
	u64 cells = wheel->max_timers + TICKWHEEL_FIRST_CELL;

	return round_up(cells * sizeof(struct tickwheel_cell), PAGE_SIZE);
}

/*
 * One extra byte for each timer covers the directories. The extra pages cover the rounding
 * up of both arrays, and the vacant page.
 */
static u64 tw_ids_most_bytes(const struct tw_wheel *wheel)
{
	u64 each = sizeof(struct tw_entry) + sizeof(struct tickwheel_cell) + 1;

	return wheel->max_timers * each + 4 * PAGE_SIZE;
}

static void *tw_ids_find_page(struct tw_wheel *wheel, pgoff_t pgoff)
{
	const struct tw_pages *cells = &tw_ids_table(wheel)->cells;

	if (pgoff >= cells->count)
		return NULL;
	pgoff = array_index_nospec(pgoff, cells->count);
	return tw_pages_is_hole(cells, pgoff) ? tw_mapped(wheel)->vacant : cells->page[pgoff];
}

static void tw_ids_limit_postpones(struct tw_wheel *wheel, u64 ns)
{
	tw_word_publish(&tw_table_header(tw_ids_table(wheel))->floor_ns, ns);
}

static void tw_ids_describe(const struct tw_wheel *wheel, struct tickwheel_info *info)
{
	if (READ_ONCE(tw_mapped(wheel)->vacant))
		info->memory_bytes += PAGE_SIZE;
	if (tw_map_possible())
		info->features |= TICKWHEEL_FEATURE_MAP;
}

static void tw_ids_free_vacant(struct tw_wheel *wheel)
{
	tw_page_free(tw_mapped(wheel)->vacant);
}

static const struct tw_command tw_ids_commands[] = {
	{ TICKWHEEL_IOC_OP,	TW_MAY_READ,	tw_ops_single_ioctl },
	{ TICKWHEEL_IOC_BATCH,	TW_MAY_READ,	tw_ops_batch_ioctl },
	{}
};

const struct tw_kind_ops tw_ids_ops = {
	.core		= &tw_ids_kind,
	.size		= sizeof(struct tw_mapped_ids),
	.commands	= tw_ids_commands,
	.counts_live	= true,
	.info		= tw_ids_describe,
	.destroy	= tw_ids_free_vacant,
	.most_bytes	= tw_ids_most_bytes,
	.limit_postpones = tw_ids_limit_postpones,
	.map_size	= tw_ids_map_size,
	.find_page	= tw_ids_find_page,
	.trim		= tw_ids_trim,
};
