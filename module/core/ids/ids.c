// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Implements struct tw_kind for id wheels. */
#include "../read.h"
#include "timer.h"

static int tw_ids_init(struct tw_wheel *wheel, const struct tw_seed *seed)
{
	wheel->records = tw_ids_of(wheel)->events;
	return tw_table_init(tw_ids_table(wheel), seed->bits[0]);
}

static void tw_ids_destroy(struct tw_wheel *wheel)
{
	tw_table_destroy(tw_ids_table(wheel));
}

/* A timer that was due stays due when the clock goes back, so all such must be found first. */
static bool tw_ids_set_tick(struct tw_wheel *wheel, u64 tick)
{
	if (unlikely(tick < wheel->tick) && tw_wheel_behind(wheel))
		return false;
	tw_buckets_seek(&wheel->buckets, tick);
	return true;
}

static void tw_ids_advanced(struct tw_wheel *wheel)
{
	tw_word_publish(&tw_table_header(tw_ids_table(wheel))->manual_ns, wheel->now);
}

static void tw_ids_info(const struct tw_wheel *wheel, struct tickwheel_info *info)
{
	info->memory_bytes += tw_table_bytes(tw_ids_table(wheel));
}

static u64 tw_ids_list_end(const struct tw_wheel *wheel)
{
	return tw_ids_table(wheel)->used;
}

static struct tw_slice tw_ids_gather(struct tw_wheel *wheel, u32 room, bool first)
{
	return first || wheel->due <= room ? tw_ids_run(wheel, false) : (struct tw_slice) {};
}

static u32 tw_ids_offer(struct tw_wheel *wheel, u32 room, s64 offset)
{
	struct tickwheel_event *events = tw_ids_of(wheel)->events;
	u32 count = tw_ids_peek(wheel, events, room), i;

	for (i = 0; offset && i < count; i++)
		events[i].deadline_ns = tw_time_shift(events[i].deadline_ns, offset);
	return count;
}

static void tw_ids_accept(struct tw_wheel *wheel, u32 count, s64 offset)
{
	const struct tickwheel_event *events = tw_ids_of(wheel)->events;
	u32 i;

	for (i = 0; tw_tracing(deliver) && i < count; i++)
		tw_trace(deliver, wheel->label, events[i].id,
			 tw_time_shift(events[i].deadline_ns, -offset), wheel->now);
	tw_read_count(wheel, (void *)events + offsetof(struct tickwheel_event, deadline_ns),
		      sizeof(*events) / sizeof(u64), count, offset);
	tw_ids_take(wheel, count);
}

TW_API const struct tw_kind tw_ids_kind = {
	.name		= "id",
	.visit_cost	= 1,
	.init		= tw_ids_init,
	.destroy	= tw_ids_destroy,
	.set_tick	= tw_ids_set_tick,
	.advanced	= tw_ids_advanced,
	.run		= tw_ids_run,
	.info		= tw_ids_info,
	.list		= tw_ids_list,
	.list_end	= tw_ids_list_end,
	.record_size	= sizeof(struct tickwheel_event),
	.chunk		= TW_EVENT_CHUNK,
	.gather		= tw_ids_gather,
	.offer		= tw_ids_offer,
	.accept		= tw_ids_accept,
};
