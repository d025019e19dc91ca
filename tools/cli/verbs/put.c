// SPDX-License-Identifier: GPL-2.0
/* tickwheel put: makes or replaces a job that has a name. */
#include <errno.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "wheel/file.h"

static void run_put(const struct options *options)
{
	struct tickwheel_put put = { .name = job_name_operand(options) };
	struct tickwheel *wheel = job_prepare_put(options, 2, &put);
	int err = tickwheel_job_put(wheel, &put);

	if (err == -EREMOTEIO)
		file_die_unsynced(wheel, put.name, "put");
	if (err < 0)
		die(EXIT_FAILURE, "cannot put '%s': %s", put.name, file_strerror(wheel, -err));
}

const struct command put_command = {
	.name = "put",
	.operands = " WHEEL NAME WHEN [DATA]",
	.summary = "Put a job on a wheel, where it outlives this command",
	.details = "A waiting job of that NAME is replaced, which debounces it. DATA is up to\n"
		   "4096 bytes; - reads it from standard input. A missing wheel is made.\n"
		   SYNC_HELP WHEEL_HELP WHEN_HELP,
	.example = "tickwheel put mail basket-42 30s 'your basket is waiting'",
	.takes = TAKES(EVERY) | TAKES(MAX_DELAY) | TAKES(IF_NEW) | TAKES(NO_SYNC),
	.min_operands = 3,
	.max_operands = 4,
	.run = run_put,
};
