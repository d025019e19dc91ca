// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A read, a chunk at a time: gather, offer, copy, and accept what arrived whole.
 * The home does the copy and holds its lock throughout. So nothing is ever in
 * flight: a bad buffer loses no event, and a cancel has none to chase.
 */
#include "ids/timer.h"
#include "keys/keys.h"

/* @count timers were expected at @since and came at @now. */
static void tw_lateness_record(struct tw_lateness *lateness, u64 since, u64 now, u32 count)
{
	u64 ns = now > since ? now - since : 0;
	int bin = tw_bit_length(div_u64(ns, 1000));

	lateness->histogram.bins[min(bin, TICKWHEEL_LATENESS_BINS - 1)] += count;
	lateness->sum_ns += ns * count;
	if (ns > lateness->histogram.max_ns)
		lateness->histogram.max_ns = ns;
}

/* Count a slice, once the wheel has been told the time at which it ended. */
void tw_wheel_account(struct tw_wheel *wheel, const struct tw_slice *slice)
{
	struct tw_stats *stats = &wheel->stats;

	stats->visits += slice->visits;
	stats->max_slice = max(stats->max_slice, slice->visits);
	if (slice->found) {
		u64 tick = tw_tick_start(&wheel->geo, slice->tick);

		tw_lateness_record(&stats->kernel, max(tick, wheel->rested_until), wheel->now,
				   slice->found);
	}
}

/*
 * Do overdue work for a chunk of @room records, the @first of its read or not.
 * It aims for one more than that, so a wheel that runs dry has nothing left due.
 */
struct tw_slice tw_wheel_gather(struct tw_wheel *wheel, u32 room, bool first)
{
	if (tw_wheel_keyed(wheel)) {
		wheel->keys.asked |= first;
		return tw_keys_run(wheel, false, room + 1);
	}
	return first || wheel->due <= room ? tw_timers_run(wheel, false) : (struct tw_slice) {};
}

/*
 * Put up to @room records at the start of wheel->events or wheel->tickets, and
 * return how many. Events are shifted by @offset; tickets stay in host time.
 */
u32 tw_wheel_offer(struct tw_wheel *wheel, u32 room, s64 offset)
{
	u32 count, i;

	if (tw_wheel_keyed(wheel)) {
		count = min(room, wheel->due);
		if (count && count == wheel->due && !tw_wheel_behind(wheel))
			wheel->tickets[count - 1].flags = TICKWHEEL_TICKET_DRAINED;
		return count;
	}

	count = tw_wheel_peek(wheel, wheel->events, room);
	for (i = 0; offset && i < count; i++)
		wheel->events[i].deadline_ns = tw_time_shift(wheel->events[i].deadline_ns, offset);
	return count;
}

/* Count the lateness of records whose deadlines lie @stride words apart, a tick at a time. */
static __always_inline void tw_wheel_count_read(struct tw_wheel *wheel, const u64 *deadline,
						size_t stride, u32 count, s64 offset)
{
	u64 waiting_since = wheel->readable ? wheel->readable_since : wheel->now;
	const struct tw_geometry *geo = &wheel->geo;
	u32 first, i;

	wheel->stats.events += count;
	/* As a rule no tick has begun since the wheel turned readable, so all are equally late. */
	if (count && waiting_since >= wheel->tick * geo->tick_ns) {
		tw_lateness_record(&wheel->stats.reader, waiting_since, wheel->now, count);
		return;
	}
	for (first = 0; first < count; first = i) {
		u64 host = tw_time_shift(deadline[first * stride], -offset);
		u64 tick = tw_tick_start(geo, tw_tick_at(geo, host + geo->tick_ns - 1));

		i = first + 1;
		while (i < count && tick + offset - deadline[i * stride] < geo->tick_ns)
			i++;
		tw_lateness_record(&wheel->stats.reader, max(tick, waiting_since), wheel->now,
				   i - first);
	}
}

static void tw_wheel_accept_tickets(struct tw_wheel *wheel, u32 count)
{
	struct tickwheel_ticket *tickets = wheel->tickets;
	u32 i;

	for (i = 0; tw_tracing(deliver) && i < count; i++)
		tw_trace(deliver, wheel->label, tickets[i].key, tickets[i].deadline_ns, wheel->now);
	tw_wheel_count_read(wheel, (u64 *)tickets, sizeof(*tickets) / sizeof(u64), count, 0);

	wheel->due -= count;
	if (!wheel->due)
		return;
	memmove(tickets, tickets + count, wheel->due * sizeof(*tickets));
	/* More may be due by the time that it is read. */
	tickets[wheel->due - 1].flags = 0;
}

/* Take the first @count of the records that were just offered. */
void tw_wheel_accept(struct tw_wheel *wheel, u32 count, s64 offset)
{
	const struct tickwheel_event *events = wheel->events;
	u32 i;

	if (tw_wheel_keyed(wheel)) {
		tw_wheel_accept_tickets(wheel, count);
		return;
	}

	for (i = 0; tw_tracing(deliver) && i < count; i++)
		tw_trace(deliver, wheel->label, events[i].id,
			 tw_time_shift(events[i].deadline_ns, -offset), wheel->now);
	tw_wheel_count_read(wheel, (void *)events + offsetof(struct tickwheel_event, deadline_ns),
			    sizeof(*events) / sizeof(u64), count, offset);
	tw_wheel_take(wheel, count);
}
