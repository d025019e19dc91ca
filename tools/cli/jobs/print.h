/* SPDX-License-Identifier: GPL-2.0 */
/*
 * These functions print the lines that describe a job. Scripts parse those lines, so no key may
 * change. A new key must come before the data, which runs to the end of the line.
 */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include <tickwheel.h>

#include "util/text.h"

/* Prints the event and the job's name, attempt and count. The caller ends the line. */
void job_print_head(bool json, const char *event, const struct tickwheel_job *job);

/* Prints the whole "job" line for a job that was taken. */
void job_print_taken(bool json, const struct tickwheel_job *job);

/* Both functions print members of a JSON object. The second prints a comma first. */
void job_print_json_name(const char *name);
void job_print_json_data(struct text data);

/* Returns the name that JSON output and saved files use for a TICKWHEEL_CAUSE_* value. */
const char *job_cause_name(uint32_t cause);

#endif
