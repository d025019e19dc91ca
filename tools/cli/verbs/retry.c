// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "wheel/file.h"

static void run_retry(const struct options *options)
{
	const char *name = job_name_operand(options);
	struct tickwheel *wheel = file_open(options->operands[0], O_RDWR, 0, NULL);
	struct tickwheel_job job;
	int err;

	do {
		err = tickwheel_job_get(wheel, name, &job);
		if (err >= 0 && job.state != TICKWHEEL_JOB_PARKED)
			die(EXIT_FAILURE, "'%s' is not parked; to change its time, put it again",
			    name);
		if (err >= 0)
			err = tickwheel_job_retry(wheel, &job, 0, 0);
	} while (err == -ESTALE);
	if (err < 0)
		die(EXIT_FAILURE, "cannot retry '%s': %s", name, file_strerror(wheel, -err));
}

const struct command retry_command = {
	.name = "retry",
	.operands = " WHEEL NAME",
	.summary = "Bring a parked job back",
	.details = "It is due at once, with its data, and its attempts begin again.\n" WHEEL_HELP,
	.example = "tickwheel retry mail basket-42",
	.min_operands = 2,
	.max_operands = 2,
	.run = run_retry,
};
