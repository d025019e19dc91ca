// SPDX-License-Identifier: GPL-2.0
/* tickwheel cancel: removes the jobs of a name. */
#include <errno.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "wheel/file.h"

static void run_cancel(const struct options *options)
{
	const char *name = job_name_operand(options);
	struct tickwheel *wheel = file_open_wheel(options, options->operands[0], O_WRONLY);
	int result = tickwheel_job_cancel(wheel, name);

	if (result == -EREMOTEIO)
		file_die_unsynced(wheel, name, "cancelled");
	if (result < 0)
		die(EXIT_FAILURE, "cannot cancel '%s': %s", name, file_strerror(wheel, -result));
	if (result)
		complain("'%s' is running; that run goes on, and will not be retried", name);
}

const struct command cancel_command = {
	.name = "cancel",
	.operands = " WHEEL NAME",
	.summary = "Cancel a job",
	.details = "A run that has begun goes on, but is not retried. With no such job, the exit\n"
		   "status is 1.\n" SYNC_HELP WHEEL_HELP,
	.example = "tickwheel cancel mail basket-42",
	.takes = TAKES(NO_SYNC),
	.min_operands = 2,
	.max_operands = 2,
	.run = run_cancel,
};
