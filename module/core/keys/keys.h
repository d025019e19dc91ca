/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A keyed wheel: a table of deadlines that programs write in shared memory. This folder has
 * the wheel's half of the protocol, and the uapi header has the programs' half.
 * docs/design.md defines line, bound, ticket and visit, and scan.c describes a scan.
 */
#ifndef TW_KEYS_H
#define TW_KEYS_H

#include "../wheel.h"
#include "lines.h"

#define TW_TICKET_CHUNK	112U
#define TW_NO_SWEEP	U32_MAX

/* These are the bits of wheel->pending. */
#define TW_KEYS_SCAN_WANTED	0x1	/* another scan must begin now */
#define TW_KEYS_WALKING		0x2	/* this scan is still walking the marks */

struct tw_keys {
	struct tw_wheel wheel;
	struct tw_lines lines;
	u64 scan_tick;	/* the tick in which this scan began; the cursor stops there */
	u64 kicked;	/* the tick of the last kick */
	u64 kicks;
	u32 sweep;	/* the next line that a rescan visits, or TW_NO_SWEEP */
	bool rescan;	/* the next scan must visit every line */
	bool early;	/* the next scan must go one tick further than the clock */
	/*
	 * These tickets wait for a reader. A visit offers all of a line's due keys, even if only
	 * one more ticket was wanted, so there is room for an extra line.
	 */
	struct tickwheel_ticket tickets[TW_TICKET_CHUNK + TICKWHEEL_LINE_KEYS];
};

TW_EXTERN const struct tw_kind tw_keys_kind;

/* scan.c */
TW_API struct tw_slice tw_keys_scan(struct tw_wheel *wheel, bool ahead, u32 want);
TW_API struct tw_slice tw_keys_take(struct tw_wheel *wheel, u32 room, u32 flags);
TW_API u64 tw_keys_end_take(struct tw_wheel *wheel);
TW_API void tw_keys_publish(struct tw_wheel *wheel);
TW_API void tw_keys_kick(struct tw_wheel *wheel);
TW_API void tw_keys_rescan(struct tw_wheel *wheel);

static inline struct tw_keys *tw_keys_of(const struct tw_wheel *wheel)
{
	return (struct tw_keys *)wheel;
}

static inline struct tw_lines *tw_keys_lines(const struct tw_wheel *wheel)
{
	return &tw_keys_of(wheel)->lines;
}

/*
 * Hold the scan and the cursor back to @tick. Later keys not yet offered wait for the clock
 * again.
 */
static inline void tw_keys_rewind(struct tw_wheel *wheel, u64 tick)
{
	struct tw_keys *keys = tw_keys_of(wheel);

	keys->scan_tick = min(keys->scan_tick, tick);
	wheel->buckets.cursor = min(wheel->buckets.cursor, tick);
}

#endif /* TW_KEYS_H */
