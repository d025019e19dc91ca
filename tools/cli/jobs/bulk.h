/* SPDX-License-Identifier: GPL-2.0 */
/* Changing all the selected jobs of a wheel, with one wait for the disk at the end. */
#ifndef CLI_BULK_H
#define CLI_BULK_H

#include "jobs/select.h"

struct bulk_change {
	/*
	 * Changes a job from a listing, and passes @flags to the library. Returns 0, or 1 to count
	 * the job as changed and as an exception, or -EALREADY to count it only as an exception, or
	 * -ENOENT if it has gone, or another error.
	 */
	int (*apply)(struct tickwheel *wheel, const struct tickwheel_job *job, unsigned int flags);
	const char *done;	/* as in "cancelled" */
	const char *exception;	/* what follows the number of exceptions */
};

/* Prints how many jobs were changed, even if it then exits for an error. */
void bulk_run(const struct options *options, const struct selection *selection,
	      const struct bulk_change *change);

#endif
