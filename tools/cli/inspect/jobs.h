/* SPDX-License-Identifier: GPL-2.0 */
/* These functions list and count the jobs of a job wheel, without taking any. */
#ifndef CLI_JOBS_H
#define CLI_JOBS_H

#include "inspect/view.h"
#include "jobs/select.h"

#define JOB_SPANS	8

/* This histogram counts the waiting jobs that have under 1 s left, under 10 s, and so on. */
struct job_spans {
	uint64_t counts[JOB_SPANS];
};

/* These are the upper limits of the histogram's buckets. The last bucket has none. */
extern const uint64_t job_span_ns[JOB_SPANS - 1];

/* Both functions return 0 or a negative errno. */
int jobs_measure(int fd, struct job_spans *spans);
int jobs_print_table(struct tickwheel *wheel, const struct selection *selection,
		     const struct view *view, size_t *listed);

#endif
