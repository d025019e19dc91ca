/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The wheel as data, of either kind. It is handed the time, and knows no file,
 * lock, hrtimer or user pointer. Times are absolute host nanoseconds, up to
 * TICKWHEEL_NEVER. timer.h has what only ids do, and keys.h what only keys do.
 */
#ifndef TW_WHEEL_H
#define TW_WHEEL_H

#include "ids/table.h"
#include "keys/lines.h"

/* What a read takes in one hold of the lock. */
#define TW_EVENT_CHUNK	32U
#define TW_TICKET_CHUNK	112U

/* As in struct tickwheel_info. */
struct tw_stats {
	u64 ops;
	u64 events;
	u64 wakeups;
	u64 expiries;
	u64 visits;
	u64 rings;
	u32 max_slice;
	struct tw_lateness {
		struct tickwheel_lateness histogram;
		u64 sum_ns;
	} kernel, reader;
};

struct tw_keys {
	struct tw_lines lines;
	u64 horizon;	/* the tick in which this round began; the cursor goes no further */
	u64 look;	/* a round is promised by this tick */
	u64 rung;	/* the tick of the last ring */
	u32 sweep;	/* the next line of a rescan */
	bool passing;	/* this round has not finished with the marks */
	bool asked;	/* another round is wanted now */
	bool rescan;	/* and it is to visit every line */
};

struct tw_wheel {
	struct tw_geometry geo;
	struct tw_buckets buckets;
	u64 now;
	u64 tick;		/* the one that @now is in */
	u32 flags;		/* of the set-up */
	u32 max_timers;
	u32 live;
	u32 due;		/* events or tickets that are waiting */
	union {
		struct tw_table table;
		struct tw_keys keys;
	};

	bool readable;		/* as waiters were last told; they read it without the lock */
	u64 readable_since;
	u64 rested_until;	/* the last time at which the wheel was seen to rest */
	const struct tw_label *label;
	struct tw_stats stats;

	union {
		struct tickwheel_event events[TW_EVENT_CHUNK];	/* on their way out */
		/* Waiting. A visit offers a whole line, even if one ticket more was wanted. */
		struct tickwheel_ticket tickets[TW_TICKET_CHUNK + TICKWHEEL_LINE_KEYS];
	};
};

/* What one call of tw_wheel_run() did. */
struct tw_slice {
	u32 visits;
	u32 detours;	/* steps among the marks that led to no line */
	u32 found;	/* timers that became due */
	u64 tick;	/* that of the first one found */
};

/* wheel.c */
TW_API int tw_setup_resolve(struct tickwheel_setup *setup, u64 least_tick, u64 most_timers);
TW_API int tw_wheel_init(struct tw_wheel *wheel, const struct tickwheel_setup *setup,
			 const struct tw_label *label, u32 random);
TW_API void tw_wheel_destroy(struct tw_wheel *wheel);
TW_API bool tw_wheel_set_time(struct tw_wheel *wheel, u64 now);
TW_API int tw_wheel_advance(struct tw_wheel *wheel, const struct tickwheel_advance *advance);
TW_API struct tw_slice tw_wheel_run(struct tw_wheel *wheel, bool ahead);
TW_API void tw_wheel_info(const struct tw_wheel *wheel, struct tickwheel_info *info);
TW_API void tw_wheel_locate(const struct tw_wheel *wheel, struct tickwheel_timer *timer);
TW_API int tw_list_check(const struct tickwheel_list *list);
TW_API u32 tw_wheel_list(const struct tw_wheel *wheel, u64 *cursor, struct tickwheel_timer *timers,
			 u32 room);

/* ops.c */
TW_API u32 tw_wheel_submit(struct tw_wheel *wheel, struct tickwheel_op *ops, u32 count, s64 offset,
			   bool starved);

/* deliver.c */
TW_API void tw_wheel_account(struct tw_wheel *wheel, const struct tw_slice *slice);
TW_API struct tw_slice tw_wheel_gather(struct tw_wheel *wheel, u32 room, bool first);
TW_API u32 tw_wheel_offer(struct tw_wheel *wheel, u32 room, s64 offset);
TW_API void tw_wheel_accept(struct tw_wheel *wheel, u32 count, s64 offset);

static inline bool tw_wheel_keyed(const struct tw_wheel *wheel)
{
	return wheel->flags & TICKWHEEL_KEYED;
}

/* Where tw_wheel_offer() puts what a read gives, the size of each, and how many fit. */
static inline const void *tw_wheel_records(const struct tw_wheel *wheel)
{
	return tw_wheel_keyed(wheel) ? (const void *)wheel->tickets : wheel->events;
}

static inline size_t tw_wheel_record_size(const struct tw_wheel *wheel)
{
	return tw_wheel_keyed(wheel) ? sizeof(*wheel->tickets) : sizeof(*wheel->events);
}

static inline u32 tw_wheel_chunk(const struct tw_wheel *wheel)
{
	return tw_wheel_keyed(wheel) ? TW_TICKET_CHUNK : TW_EVENT_CHUNK;
}

/* Whether the slice ended for its length, so that more work may be left. */
static inline bool tw_slice_full(struct tw_slice slice)
{
	return slice.visits + slice.detours == TW_SLICE;
}

/* The first tick at which tw_wheel_run() has work, or TW_NO_TICK. */
static inline u64 tw_wheel_next_tick(const struct tw_wheel *wheel, bool ahead)
{
	u64 next = tw_buckets_next_tick(&wheel->buckets, ahead);

	if (!tw_wheel_keyed(wheel))
		return next;
	if (wheel->keys.passing || wheel->keys.asked)
		return wheel->buckets.cursor;
	return min(next, wheel->keys.look);
}

/* Whether there may be timers that have passed their tick and are not yet found. */
static inline bool tw_wheel_behind(const struct tw_wheel *wheel)
{
	return tw_wheel_next_tick(wheel, false) <= wheel->tick;
}

/* The same, or a cascade has a share to make. */
static inline bool tw_wheel_has_work(const struct tw_wheel *wheel)
{
	return tw_wheel_next_tick(wheel, true) <= wheel->tick;
}

/*
 * Whether the cursor of an id wheel has fallen so far behind that new timers are
 * filed rounds or levels too far out. The calls that add them then carry it on.
 */
static inline bool tw_wheel_lagging(const struct tw_wheel *wheel)
{
	return wheel->tick - wheel->buckets.cursor > tw_geometry_slots(&wheel->geo) / 2;
}

/* Bring @readable up to date. Returns true if it has just been set. */
static inline bool tw_wheel_turn_readable(struct tw_wheel *wheel)
{
	bool readable = wheel->due;

	if (readable == wheel->readable)
		return false;
	tw_shared_store(&wheel->readable, readable);
	if (readable) {
		wheel->readable_since = wheel->now;
		wheel->stats.wakeups++;
	}
	return readable;
}

static inline bool tw_wheel_list_done(const struct tw_wheel *wheel, u64 cursor)
{
	if (!tw_wheel_keyed(wheel))
		return cursor >= wheel->table.used;
	return cursor >= wheel->max_timers ||
	       cursor >= tw_lines_used(&wheel->keys.lines) * TICKWHEEL_LINE_KEYS;
}

/* Where programs read the manual clock. */
static inline u64 *tw_wheel_manual_clock(const struct tw_wheel *wheel)
{
	return tw_wheel_keyed(wheel) ? &wheel->keys.lines.header->manual_ns :
				       &tw_table_header(&wheel->table)->manual_ns;
}

#endif /* TW_WHEEL_H */
