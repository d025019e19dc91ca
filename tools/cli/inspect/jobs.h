/* SPDX-License-Identifier: GPL-2.0 */
/* The jobs of a job wheel, from a scan that takes none. */
#ifndef CLI_JOBS_H
#define CLI_JOBS_H

#include "inspect/view.h"

#define JOB_SPANS	8

/* How many waiting jobs have under a second left, under 10 s, and so on. */
struct job_spans {
	uint64_t counts[JOB_SPANS];
};

/* The bound of each but the last. */
extern const uint64_t job_span_ns[JOB_SPANS - 1];

/* Both take a descriptor of the wheel, and return 0 or a negative errno. */
int jobs_measure(int fd, struct job_spans *spans);
int jobs_print_table(struct tickwheel *wheel, const struct view *view);

#endif
