/* SPDX-License-Identifier: GPL-2.0 */
/* The timers of "tickwheel pipe": a wheel, their names, and their way out as events. */
#ifndef CLI_TIMERS_H
#define CLI_TIMERS_H

#include <tickwheel.h>

#include "pipe/agenda.h"
#include "pipe/budget.h"
#include "pipe/unsent.h"

/* One call of the library handles this many timers, and so does one step of a long reply. */
#define TIMERS_BATCH	256

/*
 * A name is in @names from its add until its cancel or its last "fired". No line
 * runs while @due has events, so a line finds a timer gone only after its "fired".
 */
struct timers {
	struct tickwheel *wheel;
	unsigned int clock;
	int64_t earliest_ns;	/* The wheel can hold no earlier time than this. */
	bool json;

	struct names names;
	size_t never;		/* This many names have no deadline. */
	struct agenda due;	/* These were read from the wheel, and are yet to be printed. */
	struct unsent unsent;

	struct budget budget;
	size_t trim_at;		/* We trim when there are fewer names than this. */
};

/* @timers has its wheel, clock and budget, and is otherwise zeroed. */
void timers_init(struct timers *timers);

/* A name's address is its timer's user_data. */
static inline struct name *timers_name(uint64_t user_data)
{
	return (struct name *)(uintptr_t)user_data;
}

/* Records @name's next deadline, which may be before earliest_ns. Returns the one to arm. */
uint64_t timers_set_deadline(struct timers *timers, struct name *name, int64_t deadline_ns);
void timers_forget(struct timers *timers, struct name *name);

void timers_submit(struct timers *timers, struct tickwheel_op *ops, size_t count);

/* Reads all that is due into @due, which must be empty. */
void timers_collect(struct timers *timers);

/* Prints up to a batch from @due, and returns how many. */
size_t timers_fire(struct timers *timers);

/* Gives memory back if most timers have gone. */
void timers_trim(struct timers *timers);

#endif
