/* SPDX-License-Identifier: GPL-2.0 */
/* A job's name, time and data on their way in, from the command line or from a line of pipe. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "command.h"
#include "time/when.h"

/* Returns the operand after WHEEL. Exits if it cannot be a name. */
const char *job_name_operand(const struct options *options);

/*
 * The same for a job that exists, whose name may also be written as "list" prints it. Exits if the
 * two readings name two jobs of the wheel.
 */
const char *job_listed_name_operand(const struct options *options);

/* Sets the data of @put from a DATA operand. Exits if that is too long for such a job. */
void job_read_data(const char *operand, struct tickwheel_put *put);

/* Returns whether the wheel called @name is paused, and if so says it on standard error. */
bool job_warn_if_paused(struct tickwheel *wheel, const char *name);

/* Reads operand number @at as a time for a wheel on @clock. Exits if it is not one. */
struct when job_when_operand(const struct options *options, int at, unsigned int clock);

/*
 * Fills in all of @put but its name, from the options, the WHEN at operand @at and any DATA
 * after it. Returns the wheel, which is made if it is missing. Exits on a mistake.
 */
struct tickwheel *job_prepare_put(const struct options *options, int at, struct tickwheel_put *put);

/* Sets the time of @put, which has its period already. */
void job_schedule(struct tickwheel_put *put, const struct when *when, struct tickwheel *wheel,
		  unsigned int clock);

#endif
