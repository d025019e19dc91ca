// SPDX-License-Identifier: GPL-2.0
/* Serves the ioctls of a keyed wheel, and provides and trims the pages of its lines. */
#include <linux/uaccess.h>

#include "file/map.h"
#include "keys.h"
#include "port/compat.h"

/* A thread that kicks does a few slices of the work, and leaves a long backlog to the reader. */
static long tw_keys_kick_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;

	tw_engine_enter(engine);
	tw_keys_kick(engine->wheel);
	tw_engine_work_and_leave(engine);
	return 0;
}

static long tw_keys_rescan_ioctl(struct tw_file *file, void __user *arg)
{
	struct tw_engine *engine = file->engine;

	tw_engine_enter(engine);
	tw_keys_rescan(engine->wheel);
	return tw_engine_finish_and_leave(engine);
}

/* As in a read, the copy is under the lock, so that a bad buffer loses no ticket. */
static long tw_keys_take_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_take __user *user = arg;
	struct tw_engine *engine = file->engine;
	struct tw_wheel *wheel = engine->wheel;
	struct tickwheel_take take;
	struct tw_slice slice;
	size_t size, missed;
	u32 count;

	if (copy_from_user(&take, user, sizeof(take)))
		return -EFAULT;
	if ((take.flags & ~(TICKWHEEL_TAKE_LOOK | TICKWHEEL_TAKE_EARLY)) || take.reserved)
		return -EINVAL;
	/* Fail before any ticket is taken. */
	if (put_user(0, &user->done_ns))
		return -EFAULT;

	tw_file_note_reader(file);
	tw_engine_enter(engine);
	slice = tw_keys_take(wheel, take.count, take.flags);
	tw_engine_account(engine, &slice);
	count = wheel->kind->offer(wheel, take.count, 0);
	size = count * sizeof(struct tickwheel_ticket);
	pagefault_disable();
	missed = copy_to_user(u64_to_user_ptr(take.tickets), wheel->records, size);
	pagefault_enable();
	if (missed)
		count = 0;
	wheel->kind->accept(wheel, count, 0);
	take.done_ns = tw_keys_end_take(wheel);
	tw_engine_leave(engine);

	/* The copy faulted. Bring the pages in, so that the next take succeeds. */
	if (missed && clear_user(u64_to_user_ptr(take.tickets), size))
		return -EFAULT;
	return put_user(take.done_ns, &user->done_ns) ?: (long)count;
}

static u64 tw_keys_map_size(const struct tw_wheel *wheel)
{
	return tw_lines_map_size(tw_keys_lines(wheel));
}

static u64 tw_keys_most_bytes(const struct tw_wheel *wheel)
{
	const struct tw_lines *lines = tw_keys_lines(wheel);

	return tw_area_most_bytes(tw_lines_map_size(lines)) +
	       tw_area_most_bytes((u64)lines->count * sizeof(struct tw_link));
}

static void *tw_keys_find_page(struct tw_wheel *wheel, pgoff_t pgoff)
{
	return tw_area_find(&tw_keys_lines(wheel)->map, (u64)pgoff << PAGE_SHIFT);
}

static void *tw_keys_fill_page(struct tw_wheel *wheel, pgoff_t pgoff)
{
	return tw_lines_fill(tw_keys_lines(wheel), (u64)pgoff << PAGE_SHIFT);
}

/*
 * Free those of the chunk's @pages that hold no deadline. A program's store before the
 * unmapping is seen by the second check, and keeps its page. A store after it faults, and
 * waits for the mutex.
 */
static int tw_keys_trim_chunk(struct tw_engine *engine, u32 chunk, u32 pages)
{
	struct tw_lines *lines = tw_keys_lines(engine->wheel);
	u64 offset = tw_lines_offset(lines, chunk * TW_CHUNK_LINES);
	int err = mutex_lock_killable(&engine->alloc_mutex);
	u32 i;

	if (err)
		return err;
	pages &= tw_lines_idle_pages(lines, chunk);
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

static int tw_keys_trim_lines(struct tw_engine *engine, u32 line, u32 end)
{
	int err = 0;

	while (line < end && !err) {
		u32 chunk = line / TW_CHUNK_LINES;
		u32 pages = tw_lines_next_pages(tw_keys_lines(engine->wheel), &line, end);

		err = pages ? tw_keys_trim_chunk(engine, chunk, pages) : 0;
		err = err ?: tw_yield_killable();
	}
	return err;
}

static int tw_keys_trim(struct tw_engine *engine)
{
	return tw_keys_trim_lines(engine, 0, tw_keys_lines(engine->wheel)->count);
}

static long tw_keys_trim_ioctl(struct tw_file *file, void __user *arg)
{
	struct tickwheel_key_range range;
	u32 first;

	if (copy_from_user(&range, arg, sizeof(range)))
		return -EFAULT;
	if (range.reserved)
		return -EINVAL;
	if ((u64)range.first + range.count > file->engine->wheel->max_timers)
		return -ERANGE;
	if (!TW_CAN_TRIM)
		return -EOPNOTSUPP;
	if (!range.count)
		return 0;
	first = array_index_nospec(range.first, file->engine->wheel->max_timers);
	return tw_keys_trim_lines(file->engine, first / TICKWHEEL_LINE_KEYS,
				  DIV_ROUND_UP(first + range.count, TICKWHEEL_LINE_KEYS));
}

static const struct tw_command tw_keys_commands[] = {
	{ TICKWHEEL_IOC_TAKE,		TW_MAY_ALL,	tw_keys_take_ioctl },
	{ TICKWHEEL_IOC_RING,		TW_MAY_ALL,	tw_keys_kick_ioctl },
	{ TICKWHEEL_IOC_RESCAN,		TW_MAY_ALL,	tw_keys_rescan_ioctl },
	{ TICKWHEEL_IOC_TRIM_KEYS,	TW_MAY_ALL,	tw_keys_trim_ioctl },
	{}
};

const struct tw_kind_ops tw_keys_ops = {
	.core		= &tw_keys_kind,
	.size		= sizeof(struct tw_keys),
	.commands	= tw_keys_commands,
	.needs_map	= true,
	.most_bytes	= tw_keys_most_bytes,
	.flush		= tw_keys_flush,
	.release	= tw_keys_release,
	.map_size	= tw_keys_map_size,
	.find_page	= tw_keys_find_page,
	.fill_page	= tw_keys_fill_page,
	.trim		= tw_keys_trim,
};
