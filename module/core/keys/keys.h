/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A keyed wheel. This is the wheel's half of the protocol; the uapi header has the programs'. */
#ifndef TW_KEYS_H
#define TW_KEYS_H

#include "../wheel.h"
#include "lines.h"

#define TW_TICKET_CHUNK	112U
#define TW_NO_SWEEP	U32_MAX

/* Bits of wheel->pending. */
#define TW_KEYS_SCAN_WANTED	0x1	/* another look is wanted now */
#define TW_KEYS_WALKING		0x2	/* this look has not finished with the marks */

struct tw_keys {
	struct tw_wheel wheel;
	struct tw_lines lines;
	u64 scan_tick;	/* the tick in which this look began; the cursor goes no further */
	u64 kicked;	/* the tick of the last kick */
	u64 kicks;
	u32 sweep;	/* the next line of a rescan */
	bool rescan;	/* the next look is to visit every line */
	bool early;	/* it is to go one tick further than the clock */
	/* Waiting. A visit offers a whole line, even if one ticket more was wanted. */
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

/* Go no further than @tick. Keys that were not yet offered wait for the clock again. */
static inline void tw_keys_rewind(struct tw_wheel *wheel, u64 tick)
{
	struct tw_keys *keys = tw_keys_of(wheel);

	keys->scan_tick = min(keys->scan_tick, tick);
	wheel->buckets.cursor = min(wheel->buckets.cursor, tick);
}

#endif /* TW_KEYS_H */
