// SPDX-License-Identifier: GPL-2.0
/* tickwheel retry: runs a failed or a periodic job now. */
#include <stdlib.h>

#include "jobs/job.h"
#include "wheel/file.h"

static void run_retry(const struct options *options)
{
	const char *name = job_name_operand(options);
	struct tickwheel *wheel = file_open(options->operands[0], O_RDWR, 0);
	int err = tickwheel_job_rerun(wheel, name, 0, 0);

	if (err < 0)
		die(EXIT_FAILURE, "cannot retry '%s': %s", name, file_strerror(wheel, -err));
}

const struct command retry_command = {
	.name = "retry",
	.operands = " WHEEL NAME",
	.summary = "Run a parked, failing or periodic job now",
	.details = "A job that is parked or backing off is due at once, and its attempts begin\n"
		   "again. A periodic job gets an extra run. For any other job, see move.\n"
		   WHEEL_HELP,
	.example = "tickwheel retry mail basket-42",
	.min_operands = 2,
	.max_operands = 2,
	.run = run_retry,
};
