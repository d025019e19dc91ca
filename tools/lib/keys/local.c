// SPDX-License-Identifier: MIT
/* Serves the calls of a keyed wheel in the local backend. */
#include "local.h"

/* Linux takes this advice from 5.14 on, and a refusal does no harm. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static noinline void fill(struct tw_lines *lines, size_t line)
{
	size_t links = area_page(&lines->links, line * sizeof(struct tw_link));

	/* Take the links' memory now, and not when the keys come due. */
	if (!area_has(&lines->links, links))
		area_advise(&lines->links, links, links + 1, MADV_POPULATE_WRITE);
	tw_lines_fill(lines, tw_lines_offset(lines, line));
}

/* No page fault tells a local wheel which pages are in use, so whoever sets a key does. */
void twl_keys_local_fill(struct tickwheel *tw, size_t line)
{
	struct tw_lines *lines = tw_keys_lines(tw->local->wheel);

	if (unlikely(!tw_lines_find(lines, line)))
		fill(lines, line);
}

/* Say whether only the thread that runs the wheel sets keys, so that visits need no barrier. */
void twl_keys_local_set_one_writer(struct tickwheel *tw, bool one_writer)
{
	tw_keys_lines(tw->local->wheel)->map.one_writer = one_writer;
}

/* Clear the marks of freed pages. They would keep the next set from filling the page again. */
static void unmark_released(struct tickwheel *tw, u32 line, u32 end)
{
	const struct tw_lines *lines = tw_keys_lines(tw->local->wheel);

	for (line -= line % TW_PAGE_LINES; line < end; line += TW_PAGE_LINES)
		if (!tw_lines_find(lines, line))
			memset(twl_mark(tw, line, 0), 0, min(TW_PAGE_LINES, lines->count - line));
}

static int trim(struct tickwheel *tw, u32 line, u32 end)
{
	struct tw_wheel *wheel = tw->local->wheel;
	struct tw_lines *lines = tw_keys_lines(wheel);

	while (line < end) {
		u32 first = line, pages = tw_lines_next_pages(lines, &line, end);

		if (!pages)
			continue;
		tw_lines_trim(lines, &wheel->buckets, first / TW_CHUNK_LINES, pages);
		unmark_released(tw, first, line);
	}
	return 0;
}

static int call(struct tickwheel *tw, unsigned long request, void *arg)
{
	struct tw_wheel *wheel = tw->local->wheel;
	struct tw_lines *lines = tw_keys_lines(wheel);
	const struct tickwheel_key_range *range = arg;

	/*
	 * A query does not run the wheel, and must leave the noted lines alone: it may come from
	 * another thread while a loop of timeouts adds to them.
	 */
	if (request != TICKWHEEL_IOC_INFO && request != TICKWHEEL_IOC_LIST)
		twl_keys_finish_refiling(tw);

	switch (request) {
	case TICKWHEEL_IOC_RESCAN:
		twl_local_read_clock(tw);
		tw_keys_rescan(wheel);
		return twl_local_finish(tw);
	case TICKWHEEL_IOC_TRIM:
		area_release_gaps(&lines->map, 0, area_page(&lines->map, lines->map.size));
		return trim(tw, 0, lines->count);
	case TICKWHEEL_IOC_TRIM_KEYS:
		return trim(tw, range->first / TICKWHEEL_LINE_KEYS,
			    DIV_ROUND_UP(range->first + range->count, TICKWHEEL_LINE_KEYS));
	default:
		return twl_local_shared_call(tw, request, arg);
	}
}

/* Serve TICKWHEEL_IOC_TAKE at the time @now_ns. With TICKWHEEL_NEVER the wheel keeps its time. */
int twl_keys_local_take(struct tickwheel *tw, uint64_t now_ns, struct tickwheel_take *take)
{
	struct twl_local *local = tw->local;
	struct tw_wheel *wheel = local->wheel;
	struct tw_slice slice;
	u32 count;

	if (twl_is_forked_copy(tw))
		return -ECHILD;
	twl_local_lock(local);
	twl_keys_finish_refiling(tw);
	if (now_ns < TICKWHEEL_NEVER && tw->clock != TICKWHEEL_CLOCK_MANUAL)
		tw_wheel_set_time(wheel, now_ns);
	tw_wheel_excuse_backpressure(wheel);
	twl_local_count_expiry(local);

	slice = tw_keys_take(wheel, take->count, take->flags);
	tw_wheel_account(wheel, &slice);
	count = tw_keys_offer(wheel, take->count, 0);
	if (count) {
		memcpy((void *)(uintptr_t)take->tickets, wheel->records,
		       count * sizeof(struct tickwheel_ticket));
		tw_keys_accept(wheel, count, 0);
	}
	take->done_ns = tw_keys_end_take(wheel);
	twl_local_publish_and_arm(tw, take->done_ns == TICKWHEEL_NEVER);
	twl_local_unlock(local);
	return (int)count ?: __atomic_load_n(&local->error, __ATOMIC_RELAXED);
}

static void attach(struct tickwheel *tw)
{
	const struct tw_wheel *wheel = tw->local->wheel;
	struct tw_lines *lines = tw_keys_lines(wheel);

	/* A set does not say which pages of marks it touches, so count them all as filled. */
	for (u32 offset = 0; offset < lines->offset; offset += TW_PAGE_SIZE)
		area_add(&lines->map, area_page(&lines->map, offset));
	/* This cannot fail, since nobody else has had the chance to write to the header. */
	twl_keys_attach(tw, lines->header, tw_lines_map_size(lines), wheel->max_timers);
}

const struct twl_kind twl_keys_kind = {
	.core = &tw_keys_kind,
	.size = sizeof(struct twl_local_keys),
	.handle_size = sizeof(struct twl_keys),
	.device_attach = twl_keys_map,
	.local_attach = attach,
	.set_offset = twl_keys_set_offset,
	.local_call = call,
	.local_catch_up = twl_keys_finish_refiling,
};
