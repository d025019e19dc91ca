// SPDX-License-Identifier: GPL-2.0
/* tickwheel cancel: removes the jobs of a name, or all that are selected. */
#include <errno.h>
#include <stdlib.h>

#include "jobs/bulk.h"
#include "wheel/file.h"

static void cancel_name(const struct options *options, const char *name)
{
	struct tickwheel *wheel = file_open_wheel(options, options->operands[0], O_WRONLY);
	int result = tickwheel_job_cancel(wheel, name);

	if (result == -EREMOTEIO)
		file_die_unsynced(wheel, name, "cancelled");
	if (result < 0)
		die(EXIT_FAILURE, "cannot cancel '%s': %s", name, file_strerror(wheel, -result));
	if (result)
		complain("'%s' is running; that run goes on, and will not be retried", name);
}

static void run_cancel(const struct options *options)
{
	static const struct bulk_change cancel = {
		.apply = tickwheel_job_cancel_listed,
		.done = "cancelled",
		.exception = "still running, and not to be retried",
	};
	struct selection selection = selection_require(options);

	if (selection.name)
		cancel_name(options, selection.name);
	else
		bulk_run(options, &selection, &cancel);
}

const struct command cancel_command = {
	.name = "cancel",
	.operands = " WHEEL [NAME]",
	.summary = "Cancel a job, or all that are selected",
	.details = "A run that has begun goes on, but is not retried. If NAME has no job, the\n"
		   "exit status is 1. With a selection, it prints how many jobs it cancelled.\n"
		   SELECTION_HELP SYNC_HELP WHEEL_HELP,
	.example = "tickwheel cancel mail basket-42",
	.takes = TAKES(NO_SYNC) | TAKES_SELECTION,
	.min_operands = 1,
	.max_operands = 2,
	.run = run_cancel,
};
