/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The wheel as data: what every kind has. It is handed the time, and knows no
 * file, lock, hrtimer or user pointer. Times are absolute host nanoseconds, up to
 * TICKWHEEL_NEVER. Each kind has a folder, whose struct starts with a tw_wheel.
 */
#ifndef TW_WHEEL_H
#define TW_WHEEL_H

#include "buckets.h"

struct tw_wheel;

/* What one call of tw_wheel_run() did. */
struct tw_slice {
	u32 visits;
	u32 empty_steps;	/* steps that led to no visit */
	u32 found;	/* timers that became due */
	u64 tick;	/* that of the first one found */
};

/* Random bits from the backend. */
struct tw_seed {
	u64 bits[2];
};

/**
 * struct tw_kind - what a kind of wheel does in its own way
 * @name: for operators
 * @flag: the set-up flag that selects it
 * @options: other set-up flags that it takes, besides a clock
 * @features: the TICKWHEEL_FEATURE_* that tell a program that it can be set up
 * @visit_cost: what a visit costs, in units of about 60 instructions
 * @needs_epoch: on the real-time clock, the backend must keep wheel->epoch up to date
 * @init: set up the rest of a zeroed wheel; may sleep
 * @destroy: undo that
 * @set_tick: the clock has moved to another tick; returns as tw_wheel_set_time()
 * @advanced: the manual clock has moved; optional
 * @run: see tw_wheel_run()
 * @publish: see tw_wheel_publish(); optional
 * @info: add its own part to what tw_wheel_info() has filled in
 * @list: describe the timers among the next slice of the table, which may be none
 * @list_end: the cursor at which a listing is over
 * @record_size: the size of what read() gives; 0 if it has no read() or @list
 * @chunk: how many records a read takes in one hold of the lock
 * @gather: do overdue work for @room records, in a read's @first chunk or not.
 *	It aims for one more than that, so a wheel that runs dry has nothing left due.
 * @offer: put up to @room records at wheel->records, and return how many
 * @accept: take the first @count of those
 *
 * An @offset is the caller's time minus the host's.
 */
struct tw_kind {
	const char *name;
	u32 flag;
	u32 options;
	u32 features;
	u32 visit_cost;
	bool needs_epoch;
	int (*init)(struct tw_wheel *wheel, const struct tw_seed *seed);
	void (*destroy)(struct tw_wheel *wheel);
	bool (*set_tick)(struct tw_wheel *wheel, u64 tick);
	void (*advanced)(struct tw_wheel *wheel);
	struct tw_slice (*run)(struct tw_wheel *wheel, bool ahead);
	void (*publish)(struct tw_wheel *wheel);
	void (*info)(const struct tw_wheel *wheel, struct tickwheel_info *info);

	u32 (*list)(const struct tw_wheel *wheel, u64 *cursor, struct tickwheel_timer *timers,
		    u32 room);
	u64 (*list_end)(const struct tw_wheel *wheel);
	u32 record_size;
	u32 chunk;
	struct tw_slice (*gather)(struct tw_wheel *wheel, u32 room, bool first);
	u32 (*offer)(struct tw_wheel *wheel, u32 room, s64 offset);
	void (*accept)(struct tw_wheel *wheel, u32 count, s64 offset);
};

/* As in struct tickwheel_info. */
struct tw_stats {
	u64 ops;
	u64 events;
	u64 wakeups;
	u64 expiries;
	u64 visits;
	u32 max_slice;
	struct tw_lateness {
		struct tickwheel_lateness histogram;
		u64 sum_ns;
	} kernel, reader;
};

struct tw_wheel {
	const struct tw_kind *kind;
	struct tw_geometry geo;
	struct tw_buckets buckets;
	u64 now;
	u64 tick;		/* the one that @now is in */
	s64 epoch;		/* real time minus monotonic time, if the kind needs it; else 0 */
	u32 flags;		/* of the set-up */
	u32 max_timers;
	u32 live;
	u32 due;		/* records that wait for a reader; they hold the wheel back */

	/* The kind's work outside the buckets. */
	u32 pending;		/* a bit, of its own choosing, for each sort that is there now */
	u64 scan_by;		/* the tick by which more will be, or TW_NO_TICK */

	bool readable;		/* as waiters were last told; they read it without the lock */
	u64 readable_since;
	u64 excused_until;	/* lateness before this time is not the wheel's */
	const void *records;
	const struct tw_label *label;
	struct tw_quota *quota;	/* what the kind may allocate as it goes, or NULL for no limit */
	struct tw_stats stats;
};

/* wheel.c */
TW_API int tw_setup_resolve(struct tickwheel_setup *setup, const struct tw_kind *kind,
			    u64 least_tick, u64 most_timers);
TW_API int tw_wheel_init(struct tw_wheel *wheel, const struct tw_kind *kind,
			 const struct tickwheel_setup *setup, const struct tw_label *label,
			 const struct tw_seed *seed);
TW_API void tw_wheel_destroy(struct tw_wheel *wheel);
TW_API int tw_wheel_advance(struct tw_wheel *wheel, const struct tickwheel_advance *advance);
TW_API void tw_wheel_locate(const struct tw_wheel *wheel, struct tickwheel_timer *timer);
TW_API int tw_wheel_check_list(const struct tw_wheel *wheel, const struct tickwheel_list *list);

/* stats.c */
TW_API void tw_lateness_record(struct tw_lateness *lateness, u64 since, u64 now, u32 count);
TW_API void tw_wheel_account(struct tw_wheel *wheel, const struct tw_slice *slice);
TW_API u64 tw_wheel_lag(const struct tw_wheel *wheel, u64 tick);
TW_API void tw_wheel_info(const struct tw_wheel *wheel, struct tickwheel_info *info);

static inline bool tw_kind_matches(const struct tw_kind *kind, u32 flags)
{
	return (flags & ~(TW_CLOCK_FLAGS | kind->options)) == kind->flag;
}

/*
 * Tell the wheel what the clock reads, which is before TICKWHEEL_NEVER.
 *
 * Returns false if the clock went back, and the wheel keeps its later time until
 * it has found all that was due by then. A timer armed meanwhile could fire
 * early, so call tw_wheel_run() and try again first.
 */
static inline bool tw_wheel_set_time(struct tw_wheel *wheel, u64 now)
{
	u64 tick = tw_tick_at(&wheel->geo, now);

	if (tick != wheel->tick && !wheel->kind->set_tick(wheel, tick))
		return false;
	wheel->tick = tick;
	wheel->now = now;
	return true;
}

/* At the start of a call: time spent under backpressure is the reader's lateness. */
static inline void tw_wheel_excuse_backpressure(struct tw_wheel *wheel)
{
	if (wheel->due)
		wheel->excused_until = wheel->now;
}

/* Make up to a slice of visits. Due timers go first; @ahead adds the cascades' share. */
static inline struct tw_slice tw_wheel_run(struct tw_wheel *wheel, bool ahead)
{
	return wheel->kind->run(wheel, ahead);
}

/* Whether the slice ended for its length, so that more work may be left. */
static inline bool tw_slice_full(struct tw_slice slice)
{
	return slice.visits + slice.empty_steps == TW_SLICE;
}

/* The first tick at which tw_wheel_run() has work, or TW_NO_TICK. */
static inline u64 tw_wheel_next_tick(const struct tw_wheel *wheel, bool ahead)
{
	u64 next;

	if (wheel->pending)
		return wheel->buckets.cursor;
	next = tw_buckets_next_tick(&wheel->buckets, ahead);
	return min(next, wheel->scan_by);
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
 * Whether the cursor has fallen so far behind that new timers are filed rounds
 * or levels too far out. The calls that add them then carry it on.
 */
static inline bool tw_wheel_lagging(const struct tw_wheel *wheel)
{
	return wheel->tick - wheel->buckets.cursor > tw_geometry_slots(&wheel->geo) / 2;
}

/*
 * At the end of a call, and before asking for the next tick: bring up to date
 * what is read without the lock. Returns true if the wheel has just turned readable.
 */
static inline bool tw_wheel_publish(struct tw_wheel *wheel)
{
	bool readable = wheel->due;

	if (wheel->kind->publish)
		wheel->kind->publish(wheel);
	if (readable == wheel->readable)
		return false;
	tw_shared_store(&wheel->readable, readable);
	if (readable) {
		wheel->readable_since = wheel->now;
		wheel->stats.wakeups++;
	}
	return readable;
}

static inline bool tw_list_valid(const struct tickwheel_list *list)
{
	return (int)list->count > 0 && !list->flags && !list->reserved;
}

static inline bool tw_wheel_list_done(const struct tw_wheel *wheel, u64 cursor)
{
	return cursor >= wheel->kind->list_end(wheel);
}

#endif /* TW_WHEEL_H */
