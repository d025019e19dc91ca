// SPDX-License-Identifier: GPL-2.0
/* tickwheel retry: runs a failed or a periodic job now. */
#include <errno.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "wheel/file.h"

static void run_retry(const struct options *options)
{
	const char *name = job_name_operand(options);
	struct tickwheel *wheel = file_open_wheel(options, options->operands[0], O_RDWR);
	int err = tickwheel_job_rerun(wheel, name, 0, 0);

	if (err == -EREMOTEIO)
		file_die_unsynced(wheel, name, "made due");
	if (err < 0)
		die(EXIT_FAILURE, "cannot retry '%s': %s", name, file_strerror(wheel, -err));
}

const struct command retry_command = {
	.name = "retry",
	.operands = " WHEEL NAME",
	.summary = "Run a parked, failing or periodic job now",
	.details = "A job that is parked or backing off is due at once, and its attempts begin\n"
		   "again. A periodic job gets an extra run. For any other job, see move.\n"
		   SYNC_HELP WHEEL_HELP,
	.example = "tickwheel retry mail basket-42",
	.takes = TAKES(NO_SYNC),
	.min_operands = 2,
	.max_operands = 2,
	.run = run_retry,
};
