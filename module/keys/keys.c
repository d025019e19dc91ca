// SPDX-License-Identifier: GPL-2.0
/* Keyed wheels in the kernel: kicks, rescans and the pages of lines. */
#include "core/keys/keys.h"
#include "file.h"

/* A setter helps, but a long backlog is for the reader. */
static long tw_keys_kick_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;

	tw_engine_enter(engine);
	tw_keys_kick(engine->wheel);
	tw_engine_help(engine);
	return 0;
}

static long tw_keys_rescan_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;

	tw_engine_enter(engine);
	tw_keys_rescan(engine->wheel);
	return tw_engine_finish(engine);
}

static const struct tw_command tw_keys_commands[] = {
	{ TICKWHEEL_IOC_RING,	tw_keys_kick_ioctl },
	{ TICKWHEEL_IOC_RESCAN,	tw_keys_rescan_ioctl },
	{}
};

static u64 tw_keys_map_size(const struct tw_wheel *wheel)
{
	return tw_lines_map_size(tw_keys_lines(wheel));
}

static void *tw_keys_find_page(struct tw_wheel *wheel, pgoff_t pgoff)
{
	return tw_area_find(&tw_keys_lines(wheel)->map, (u64)pgoff << PAGE_SHIFT);
}

static void *tw_keys_fill_page(struct tw_wheel *wheel, pgoff_t pgoff)
{
	return tw_lines_fill(tw_keys_lines(wheel), (u64)pgoff << PAGE_SHIFT);
}

/* A store that comes before the unmapping keeps its page. One that comes after faults and waits. */
static int tw_keys_trim_chunk(struct tw_engine *engine, u32 chunk)
{
	struct tw_lines *lines = tw_keys_lines(engine->wheel);
	u64 offset = tw_lines_offset(lines, chunk * TW_CHUNK_LINES);
	int err = mutex_lock_killable(&engine->alloc_mutex);
	u32 pages, i;

	if (err)
		return err;
	pages = tw_lines_idle_pages(lines, chunk);
	for (i = 0; i < TW_CHUNK_PAGES; i++) {
		if (pages & BIT(i))
			tw_map_unmap(engine, offset + i * PAGE_SIZE);
	}

	tw_engine_enter(engine);
	tw_lines_trim(lines, &engine->wheel->buckets, chunk, pages);
	tw_engine_leave(engine);
	mutex_unlock(&engine->alloc_mutex);
	return 0;
}

static int tw_keys_trim(struct tw_engine *engine)
{
	u32 chunks = DIV_ROUND_UP(tw_lines_used(tw_keys_lines(engine->wheel)), TW_CHUNK_LINES);
	u32 chunk;
	int err = 0;

	for (chunk = 0; chunk < chunks && !err; chunk++)
		err = tw_yield_killable() ?: tw_keys_trim_chunk(engine, chunk);
	return err;
}

const struct tw_kind_ops tw_keys_ops = {
	.core		= &tw_keys_kind,
	.size		= sizeof(struct tw_keys),
	.commands	= tw_keys_commands,
	.needs_map	= true,
	.map_size	= tw_keys_map_size,
	.find_page	= tw_keys_find_page,
	.fill_page	= tw_keys_fill_page,
	.trim		= tw_keys_trim,
};
