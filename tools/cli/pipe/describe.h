/* SPDX-License-Identifier: GPL-2.0 */
/* The events in which pipe describes a job or its wheel. A new key goes before the data. */
#ifndef CLI_DESCRIBE_H
#define CLI_DESCRIBE_H

#include <stdbool.h>

#include <tickwheel.h>

/*
 * Prints the "job" event of a take. Shell clients split the plain form by position, so it has
 * further keys only with @details. @failure is the name's last one, or NULL.
 */
void describe_taken(bool json, bool details, const struct tickwheel_job *job,
		    const struct tickwheel_job_failure *failure);

/* Prints the "found" event of a get or a listing. */
void describe_found(bool json, const struct tickwheel_job *job,
		    const struct tickwheel_job_failure *failure);

void describe_end_of_list(bool json, uint64_t count);
void describe_status(bool json, const struct tickwheel_job_info *info);

#endif
