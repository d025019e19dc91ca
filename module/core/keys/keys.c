// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Implements struct tw_kind for keyed wheels. */
#include "../read.h"
#include "keys.h"

static int tw_keys_init(struct tw_wheel *wheel, const struct tw_seed *seed __always_unused)
{
	struct tw_keys *keys = tw_keys_of(wheel);
	int err = tw_lines_init(&keys->lines, wheel->max_timers);

	if (err)
		return err;
	keys->kicked = TW_NO_TICK;
	keys->sweep = TW_NO_SWEEP;
	wheel->records = keys->tickets;
	wheel->buckets.entries = keys->lines.count;
	tw_keys_publish(wheel);
	return 0;
}

static void tw_keys_destroy(struct tw_wheel *wheel)
{
	tw_lines_destroy(tw_keys_lines(wheel));
}

/* Only a scan moves the cursor forward, so there is nothing to do unless the clock went back. */
static bool tw_keys_set_tick(struct tw_wheel *wheel, u64 tick)
{
	if (unlikely(tick < wheel->tick))
		tw_keys_rewind(wheel, tick);
	return true;
}

static void tw_keys_advanced(struct tw_wheel *wheel)
{
	tw_word_publish(&tw_keys_lines(wheel)->header->manual_ns, wheel->now);
	wheel->pending |= TW_KEYS_SCAN_WANTED;
}

/* This stops at the first ticket, and leaves the rest of the work to a read. */
static struct tw_slice tw_keys_run(struct tw_wheel *wheel, bool ahead)
{
	return tw_keys_scan(wheel, ahead, 1);
}

static void tw_keys_info(const struct tw_wheel *wheel, struct tickwheel_info *info)
{
	const struct tw_keys *keys = tw_keys_of(wheel);
	u64 next = tw_wheel_next_tick(wheel, false);
	u64 filed = tw_buckets_next_tick(&wheel->buckets, false);

	/* Work on the marks dates from the start of its scan, however long the cursor was idle. */
	info->lag_ns = tw_wheel_lag(wheel, min(max(next, keys->scan_tick), filed));
	info->memory_bytes += tw_area_bytes(&keys->lines.map) + tw_area_bytes(&keys->lines.links);
	info->rings = keys->kicks;
}

static u64 tw_keys_list_end(const struct tw_wheel *wheel)
{
	return wheel->max_timers;
}

/* The listing's cursor is a key. One call reads a slice of lines, and may find no deadline. */
static u32 tw_keys_list(const struct tw_wheel *wheel, u64 *cursor, struct tickwheel_timer *timers,
			u32 room)
{
	u32 count = 0, i;

	for (i = 0; i < TW_SLICE && count < room && *cursor < tw_keys_list_end(wheel); i++) {
		u32 key = tw_index_nospec((u32)*cursor, wheel->max_timers);
		u32 number = key / TICKWHEEL_LINE_KEYS, first = number * TICKWHEEL_LINE_KEYS;
		const struct tickwheel_line *line = tw_lines_find(tw_keys_lines(wheel), number);
		u32 end = min(first + TICKWHEEL_LINE_KEYS, wheel->max_timers);

		if (!line)
			key = tw_lines_skip(tw_keys_lines(wheel), number) * TICKWHEEL_LINE_KEYS;
		for (; key < end && count < room; key++) {
			s64 word = tw_word_load(&line->word[key - first]);

			if (word <= 0)
				continue;
			timers[count] = (struct tickwheel_timer) {
				.id = key,
				.deadline_ns = tw_time_of(word),
				.status.state = TICKWHEEL_STATE_PENDING,
			};
			tw_wheel_locate(wheel, &timers[count++]);
		}
		*cursor = key;
	}
	return count;
}

static struct tw_slice tw_keys_gather(struct tw_wheel *wheel, u32 room, bool first)
{
	if (first)
		wheel->pending |= TW_KEYS_SCAN_WANTED;
	return tw_keys_scan(wheel, false, room + 1);
}

/* Tickets stay in host time. */
static u32 tw_keys_offer(struct tw_wheel *wheel, u32 room, s64 offset __always_unused)
{
	u32 count = min(room, wheel->due);

	if (count && count == wheel->due && !tw_wheel_behind(wheel))
		tw_keys_of(wheel)->tickets[count - 1].flags = TICKWHEEL_TICKET_DRAINED;
	return count;
}

static void tw_keys_accept(struct tw_wheel *wheel, u32 count, s64 offset __always_unused)
{
	struct tickwheel_ticket *tickets = tw_keys_of(wheel)->tickets;
	u32 i;

	for (i = 0; tw_tracing(deliver) && i < count; i++)
		tw_trace(deliver, wheel->label, tickets[i].key, tickets[i].deadline_ns, wheel->now);
	tw_read_count(wheel, (u64 *)tickets, sizeof(*tickets) / sizeof(u64), count, 0);

	wheel->due -= count;
	if (!wheel->due)
		return;
	memmove(tickets, tickets + count, wheel->due * sizeof(*tickets));
	/* The last ticket cannot keep its DRAINED flag, since more may be due when it is read. */
	tickets[wheel->due - 1].flags = 0;
}

TW_API const struct tw_kind tw_keys_kind = {
	.name		= "keyed",
	.flag		= TICKWHEEL_KEYED,
	.options	= TICKWHEEL_DRIVEN,
	.features	= TICKWHEEL_FEATURE_KEYED | TICKWHEEL_FEATURE_DRIVEN,
	.visit_cost	= 3,
	.init		= tw_keys_init,
	.destroy	= tw_keys_destroy,
	.set_tick	= tw_keys_set_tick,
	.advanced	= tw_keys_advanced,
	.run		= tw_keys_run,
	.publish	= tw_keys_publish,
	.info		= tw_keys_info,
	.list		= tw_keys_list,
	.list_end	= tw_keys_list_end,
	.record_size	= sizeof(struct tickwheel_ticket),
	.chunk		= TW_TICKET_CHUNK,
	.gather		= tw_keys_gather,
	.offer		= tw_keys_offer,
	.accept		= tw_keys_accept,
};
