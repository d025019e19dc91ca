/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* An id wheel: timers that are added by a call, named by an id, and read as events. */
#ifndef TW_IDS_H
#define TW_IDS_H

#include "../wheel.h"
#include "table.h"

#define TW_EVENT_CHUNK	32U

/* This many operations run in one hold of the lock, so that their cache misses overlap. */
#define TW_OPS_CHUNK	64U

struct tw_ids {
	struct tw_wheel wheel;
	struct tw_table table;
	struct tickwheel_event events[TW_EVENT_CHUNK];	/* those offered to a read */
};

TW_EXTERN const struct tw_kind tw_ids_kind;

TW_API u32 tw_ids_submit(struct tw_wheel *wheel, struct tickwheel_op *ops, u32 count, s64 offset,
			 bool starved);

static inline struct tw_ids *tw_ids_of(const struct tw_wheel *wheel)
{
	return (struct tw_ids *)wheel;
}

static inline struct tw_table *tw_ids_table(const struct tw_wheel *wheel)
{
	return &tw_ids_of(wheel)->table;
}

#endif /* TW_IDS_H */
