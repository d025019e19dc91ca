// SPDX-License-Identifier: MIT
/* Keyed wheels in the local backend. */
#include "backend/local.h"
#include "../../../module/core/keys/all.c"
#include "keys.h"

/* No fault tells us which lines were touched, but each was marked when it was first set. */
static void find_used_lines(struct tw_lines *lines)
{
	lines->used = tw_marks_reach(&lines->marks, &lines->map);
}

static int trim(struct tw_wheel *wheel)
{
	struct tw_lines *lines = tw_keys_lines(wheel);
	u32 chunk;

	for (chunk = 0; chunk * TW_CHUNK_LINES < lines->used; chunk++)
		tw_lines_trim(lines, &wheel->buckets, chunk, U32_MAX);
	area_release_unused(&lines->map, tw_lines_offset(lines, chunk * TW_CHUNK_LINES));
	area_release_unused(&lines->links, (u64)chunk * TW_PAGE_SIZE);
	return 0;
}

static int call(struct tickwheel *tw, unsigned long request, void *arg)
{
	struct tw_wheel *wheel = tw->local->wheel;

	switch (request) {
	case TICKWHEEL_IOC_RESCAN:
		twl_local_read_clock(tw);
		find_used_lines(tw_keys_lines(wheel));
		tw_keys_rescan(wheel);
		return twl_local_finish(tw);
	case TICKWHEEL_IOC_TRIM:
		find_used_lines(tw_keys_lines(wheel));
		return trim(wheel);
	case TICKWHEEL_IOC_LIST:
		find_used_lines(tw_keys_lines(wheel));
		break;
	}
	return twl_local_shared_call(tw, request, arg);
}

static void attach(struct tickwheel *tw)
{
	const struct tw_wheel *wheel = tw->local->wheel;
	const struct tw_lines *lines = tw_keys_lines(wheel);

	/* It refuses only a header that a sharer has written to. */
	twl_keys_attach(tw, lines->header, tw_lines_map_size(lines), wheel->max_timers);
}

const struct twl_kind twl_keys_kind = {
	.core = &tw_keys_kind,
	.size = sizeof(struct tw_keys),
	.device_attach = twl_keys_map,
	.local_attach = attach,
	.local_call = call,
};
