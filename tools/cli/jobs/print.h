/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that tell of a job. Scripts rely on them: keys may only be added, before the data. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include <tickwheel.h>

#include "util/text.h"

/* The event, the name, the attempt and the count, with the line left open. */
void job_print_head(bool json, const char *event, const struct tickwheel_job *job);

/* A whole "job" event, for one that was taken. */
void job_print_taken(bool json, const struct tickwheel_job *job);

/* Members of a JSON object. The second begins with a comma. */
void job_print_json_name(const char *name);
void job_print_json_data(struct text data);

/* Returns the word for a TICKWHEEL_CAUSE_*, as JSON and saved files have it. */
const char *job_cause_name(uint32_t cause);

#endif
