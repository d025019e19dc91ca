/* SPDX-License-Identifier: GPL-2.0 */
/* The timers of "tickwheel pipe": a wheel, their names, and their way out as events. */
#ifndef CLI_TIMERS_H
#define CLI_TIMERS_H

#include <tickwheel.h>

#include "pipe/agenda.h"
#include "pipe/budget.h"
#include "pipe/unsent.h"

/* Timers in one call of the library, and lines in one step of a long reply. */
#define TIMERS_BATCH	256

/*
 * A name is in @names from its add until its cancel or its last "fired". No line
 * runs while @due has events, so one that misses a timer comes after its "fired".
 */
struct timers {
	struct tickwheel *wheel;
	unsigned int clock;
	int64_t floor_ns;	/* the earliest time that the wheel can hold */
	bool json;

	struct names names;
	size_t never;		/* names that have no deadline */
	struct agenda due;	/* read from the wheel, and yet to be printed */
	struct unsent unsent;

	struct budget budget;
	size_t trim_at;		/* after a burst, the number of names at which to trim; plus 1 */
};

/* @timers has its wheel, clock and budget, and is otherwise zeroed. */
void timers_init(struct timers *timers);

/* A name's address is its timer's user_data. */
static inline struct name *timers_name(uint64_t user_data)
{
	return (struct name *)(uintptr_t)user_data;
}

/* Records @name's next deadline, which may be before the floor, and returns the wheel's. */
uint64_t timers_aim(struct timers *timers, struct name *name, int64_t deadline_ns);
void timers_forget(struct timers *timers, struct name *name);

void timers_submit(struct timers *timers, struct tickwheel_op *ops, size_t count);

/* Reads all that is due into @due, which must be empty. */
void timers_collect(struct timers *timers);

/* Prints up to a batch from @due, and returns how many. */
size_t timers_fire(struct timers *timers);

/* Gives memory back if most timers have gone. */
void timers_trim(struct timers *timers);

#endif
