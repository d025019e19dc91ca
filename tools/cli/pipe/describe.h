/* SPDX-License-Identifier: GPL-2.0 */
/* The events in which pipe describes a job or its wheel. A new key goes before the data. */
#ifndef CLI_DESCRIBE_H
#define CLI_DESCRIBE_H

#include <stdbool.h>

#include <tickwheel.h>

/*
 * Prints the "job" event of "take details". Shell clients split the usual one by position, so
 * that cannot have these keys. @failure is the name's last one, or NULL.
 */
void describe_taken(bool json, const struct tickwheel_job *job,
		    const struct tickwheel_job_failure *failure);

/* Prints the "found" event of a get or a listing. */
void describe_found(bool json, const struct tickwheel_job *job,
		    const struct tickwheel_job_failure *failure);

void describe_end_of_list(bool json, uint64_t count);
void describe_status(bool json, const struct tickwheel_job_info *info);

#endif
