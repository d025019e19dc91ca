/* SPDX-License-Identifier: GPL-2.0 */
/*
 * These functions print the lines that describe a job. Scripts parse those lines, so no key may
 * change. A new key must come before the data, which runs to the end of the line.
 */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include <tickwheel.h>

#include "time/duration.h"

/* Prints the event and the job's name, attempt and count. The caller ends the line. */
void job_print_head(bool json, const char *event, const struct tickwheel_job *job);

/* Prints the whole "job" line for a job that was taken. */
void job_print_taken(bool json, const struct tickwheel_job *job);

/* Both functions print members of a JSON object. The second prints a comma first. */
void job_print_json_name(const char *name);
void job_print_json_data(struct text data);

/* Prints a comma, and the members "schedule" and "zone". It prints nothing if @schedule is NULL. */
void job_print_json_schedule(const char *schedule);

/* Returns a time of a wheel on @clock as a date. The manual clock counts from 1970. */
uint64_t job_date(int64_t time_ns, unsigned int clock);

/* Writes a date in RFC 3339, in the zone of @schedule, or in the local one if that is NULL. */
struct label job_date_label(uint64_t date_ns, const char *schedule);

/* Returns the name that JSON output and saved files use for a TICKWHEEL_CAUSE_* value. */
const char *job_cause_name(uint32_t cause);

#endif
