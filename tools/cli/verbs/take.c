// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "command.h"
#include "jobs/print.h"
#include "time/duration.h"
#include "wheel/file.h"

static void run_take(const struct options *options)
{
	const char *name = options->operands[0];
	struct tickwheel *wheel = file_open(name, O_RDWR | O_CREAT, FILE_MODE, NULL);
	int64_t timeout_ns = GIVEN(options, PATIENCE) ? (int64_t)options->timeout_ns : -1;
	struct tickwheel_job job;
	int taken;

	do {
		taken = tickwheel_job_take(wheel, &job, 0, timeout_ns);
	} while (taken == -EINTR);
	if (!must(taken, "take a job"))
		die(EXIT_FAILURE, "no job was due within %s", duration_exact(timeout_ns).text);

	job_print_taken(options->json, &job);
	output_drain();
	if (output_closed()) {
		must(tickwheel_job_retry(wheel, &job, 0, 0), "give the job back");
		die(EXIT_FAILURE, "'%s' could not be printed, and is due again", job.name);
	}
	must(tickwheel_job_done(wheel, &job), "finish the job");
}

const struct command take_command = {
	.name = "take",
	.operands = " WHEEL",
	.summary = "Wait for one job, and print it",
	.details = "Once it is printed, the job is done. To have it retried if the work fails,\n"
		   "use run or pipe. Awkward bytes in its name and data are written as \\xNN.\n"
		   WHEEL_HELP,
	.example = "tickwheel take mail --json | jq -r .data",
	.takes = TAKES(PATIENCE) | TAKES(JSON),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_take,
};
