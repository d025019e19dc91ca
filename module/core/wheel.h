/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The part of a wheel that every kind has. The core is only data: it is handed the time, and
 * knows no file, lock, hrtimer or user pointer. Times are absolute nanoseconds of host time,
 * up to TICKWHEEL_NEVER. Each kind has a folder, and a struct that starts with a tw_wheel.
 */
#ifndef TW_WHEEL_H
#define TW_WHEEL_H

#include "buckets.h"

struct tw_wheel;

/* What one call of tw_wheel_run() did. */
struct tw_slice {
	u32 visits;
	u32 empty_steps;	/* steps that visited nothing, but count towards the slice */
	u32 found;	/* timers that became due */
	u64 tick;	/* the tick of the first of those */
};

/* Random bits from the backend. */
struct tw_seed {
	u64 bits[2];
};

/**
 * struct tw_kind - what a kind of wheel does in its own way
 * @name: what fdinfo calls the kind
 * @flag: the set-up flag that selects it
 * @options: other set-up flags that it takes, besides a clock
 * @features: the TICKWHEEL_FEATURE_* that tell a program that it can be set up
 * @visit_cost: what a visit costs, in units of about 60 instructions
 * @needs_epoch: on the real-time clock, the backend must keep wheel->epoch up to date
 * @init: set up the rest of a zeroed wheel; may sleep
 * @destroy: free what @init and later calls have allocated
 * @set_tick: the clock has moved to another tick; returns as tw_wheel_set_time()
 * @advanced: the manual clock has moved; optional
 * @run: see tw_wheel_run()
 * @publish: see tw_wheel_publish(); optional
 * @info: add its own part to what tw_wheel_info() has filled in
 * @list: describe the timers in the next slice of the table, and return how many; there may
 *	be none
 * @list_end: returns the cursor at which a listing is over
 * @record_size: the size of one record from read(); 0 if the kind has no read() or @list
 * @chunk: how many records a read takes in one hold of the lock
 * @gather: do overdue work to find @room records; @first says that this is a read's first
 *	chunk. It tries to find one more than that, so that a wheel with no record waiting
 *	has nothing left due.
 * @offer: put up to @room records at wheel->records, and return how many
 * @accept: remove the first @count offered records, which the reader now has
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

/* struct tickwheel_info describes these counters. */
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
	u32 flags;		/* the set-up flags */
	u32 max_timers;
	u32 live;
	u32 due;		/* records that wait for a reader; they cause backpressure */

	/* These two describe work that the kind has outside the buckets. */
	u32 pending;		/* not 0 while there is such work now; the kind defines the bits */
	u64 scan_by;		/* the tick by which there will be some, or TW_NO_TICK */

	bool readable;		/* what waiters were last told; they read it without the lock */
	u64 readable_since;
	u64 excused_until;	/* lateness before this time does not count as the wheel's */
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
 * Tell the wheel what the clock reads, which must be before TICKWHEEL_NEVER.
 *
 * Returns false if the clock went back and the wheel has yet to find all that was due before
 * the step. It keeps its later time until then. A timer that was added meanwhile could fire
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

/* Call this as a call begins. Time under backpressure counts as the reader's lateness. */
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

/* Whether the slice stopped because it was full, so that more work may be left. */
static inline bool tw_slice_full(struct tw_slice slice)
{
	return slice.visits + slice.empty_steps == TW_SLICE;
}

/* Returns the first tick at which tw_wheel_run() has work, or TW_NO_TICK. */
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

/* Whether the wheel is behind, or a cascade owes visits. */
static inline bool tw_wheel_has_work(const struct tw_wheel *wheel)
{
	return tw_wheel_next_tick(wheel, true) <= wheel->tick;
}

/*
 * Whether the cursor has fallen so far behind that new timers are filed rounds or levels too
 * far out. A call that adds timers then runs a slice as well.
 */
static inline bool tw_wheel_lagging(const struct tw_wheel *wheel)
{
	return wheel->tick - wheel->buckets.cursor > tw_geometry_slots(&wheel->geo) / 2;
}

/*
 * Update what waiters and programs read without the lock. Call this at the end of a call,
 * before asking for the next tick. Returns true if the wheel has just turned readable.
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
