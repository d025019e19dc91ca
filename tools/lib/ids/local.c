// SPDX-License-Identifier: MIT
/* Serves the calls of an id wheel in the local backend. */
#include <malloc.h>

#include "backend/local.h"
#include "../../../module/core/ids/all.c"
#include "map.h"

static int submit(struct tickwheel *tw, struct tickwheel_op *ops, u32 count)
{
	struct tw_wheel *wheel = tw->local->wheel;
	bool starved = false;

	while (!twl_local_read_clock(tw))
		twl_local_run(wheel, false);
	for (u32 done = 0, ran; done < count; done += ran) {
		u32 chunk = min(count - done, TW_OPS_CHUNK);

		ran = tw_ids_submit(wheel, ops + done, chunk, 0, starved);
		if (ran < chunk && tw_table_grow(tw_ids_table(wheel)))
			starved = true;
		if (unlikely(tw_wheel_lagging(wheel)))
			twl_local_run(wheel, false);
	}
	twl_local_publish_and_arm(tw, false);
	return count;
}

static int trim(struct tw_table *table)
{
	tw_table_trim_begin(table);
	while (table->trim_at) {
		struct tw_spare spares[2];

		for (u32 count = tw_table_trim_step(table, spares); count;)
			tw_page_free(spares[--count].page);
	}
#ifdef __GLIBC__
	/* glibc keeps small blocks for itself unless it is asked to give them back. */
	malloc_trim(0);
#endif
	return 0;
}

static int call(struct tickwheel *tw, unsigned long request, void *arg)
{
	struct tickwheel_batch *batch = arg;
	struct tickwheel_op *op = arg;

	switch (request) {
	case TICKWHEEL_IOC_OP:
		submit(tw, op, 1);
		return op->result;
	case TICKWHEEL_IOC_BATCH:
		return submit(tw, (void *)(uintptr_t)batch->ops, batch->count);
	case TICKWHEEL_IOC_TRIM:
		return trim(tw_ids_table(tw->local->wheel));
	default:
		return twl_local_shared_call(tw, request, arg);
	}
}

static void attach(struct tickwheel *tw)
{
	tw->manual_ns = &tw_table_header(tw_ids_table(tw->local->wheel))->manual_ns;
}

const struct twl_kind twl_ids_kind = {
	.core = &tw_ids_kind,
	.size = sizeof(struct tw_ids),
	.handle_size = sizeof(struct tickwheel),
	.handle_flags = TICKWHEEL_NO_MAP,
	.device_attach = twl_map_create,
	.local_attach = attach,
	.local_call = call,
};
