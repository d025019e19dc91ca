// SPDX-License-Identifier: GPL-2.0
/* tickwheel add: makes a job under a new name, and prints that. */
#include <errno.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "wheel/file.h"

static void run_add(const struct options *options)
{
	struct tickwheel_put put = { 0 };
	struct tickwheel *wheel = job_prepare_put(options, 1, &put);
	char name[TICKWHEEL_ADDED_NAME_SIZE];
	int err = tickwheel_job_add(wheel, &put, name);

	if (err == -ECONNRESET)
		die(EXIT_FAILURE, "cannot add '%s': %s", name, file_strerror(wheel, -err));
	if (err < 0 && err != -EREMOTEIO)
		die(EXIT_FAILURE, "cannot add the job: %s", file_strerror(wheel, -err));
	print("%s\n", name);
	if (err == -EREMOTEIO)
		file_die_unsynced(wheel, name, "added");
}

const struct command add_command = {
	.name = "add",
	.operands = " WHEEL WHEN [DATA]",
	.summary = "Put a job under a new name, and print the name",
	.details = "Unlike put, it never replaces another job, so it suits events. DATA is up to\n"
		   "4096 bytes; - reads it from standard input. A missing wheel is made.\n"
		   SYNC_HELP WHEEL_HELP WHEN_HELP,
	.example = "tickwheel add hooks now '{\"order\":42}'",
	.takes = TAKES(EVERY) | TAKES(NO_SYNC),
	.min_operands = 2,
	.max_operands = 3,
	.run = run_add,
};
