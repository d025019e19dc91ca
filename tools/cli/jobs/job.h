/* SPDX-License-Identifier: GPL-2.0 */
/* A job's name and data on the way in: from the command line, and from a line of pipe. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "command.h"
#include "time/when.h"

/* The operand after WHEEL. Exits if it cannot be a name. */
const char *job_name_operand(const struct options *options);

/* Sets the time of @put, which has its period already. */
void job_schedule(struct tickwheel_put *put, const struct when *when, struct tickwheel *wheel,
		  unsigned int clock);

#endif
