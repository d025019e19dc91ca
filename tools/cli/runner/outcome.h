/* SPDX-License-Identifier: GPL-2.0 */
/* Ending a run on the wheel as done, failed or snoozed, and logging what became of its job. */
#ifndef CLI_OUTCOME_H
#define CLI_OUTCOME_H

#include "runner/pool.h"

/* Notes when, and from which wheel, a job was taken. Call this first. */
void outcome_begin(struct tickwheel *wheel, struct run *run);

/* Ends a run that is over, according to how its command ended. */
void outcome_record(struct tickwheel *wheel, const struct options *options, const struct run *run);

/* Parks a job that was just taken if it has no attempts left. Returns whether it did. */
bool outcome_park_if_spent(struct tickwheel *wheel, const struct options *options,
			   const struct run *run);

/* Gives back a job that was just taken, because it must not run beside others. */
void outcome_defer(struct tickwheel *wheel, const struct options *options, const struct run *run);

#endif
