// SPDX-License-Identifier: GPL-2.0
/* tickwheel take: waits for one job, and prints it. */
#include <errno.h>
#include <stdlib.h>

#include "command.h"
#include "jobs/job.h"
#include "jobs/print.h"
#include "time/duration.h"
#include "util/signals.h"
#include "wheel/file.h"

static void run_take(const struct options *options)
{
	const char *name = options->operands[0];
	int64_t timeout_ns = GIVEN(options, PATIENCE) ? (int64_t)options->timeout_ns : -1;
	int64_t left_ns = file_await_replay(name, timeout_ns);
	struct tickwheel *wheel = file_open(name, O_RDWR | O_CREAT, 0);
	struct tickwheel_job job;
	int taken, err;

	if (timeout_ns < 0)
		job_warn_if_paused(wheel, name);
	do {
		taken = tickwheel_job_take(wheel, &job, 0, left_ns);
	} while (taken == -EINTR);
	if (taken < 0 && taken != -ENOENT)
		die(EXIT_FAILURE, "cannot take a job: %s", file_strerror(wheel, -taken));
	if (taken <= 0 && job_warn_if_paused(wheel, name))
		exit(EXIT_FAILURE);
	if (taken <= 0)
		die(EXIT_FAILURE, "no job was due within %s", duration_exact(timeout_ns).text);

	/* If we are stopped or cannot print, nobody has tried the job, so it has not failed. */
	signals_catch();
	job_print_taken(options->json, &job);
	output_drain();
	if (output_closed() || output_backlog()) {
		must(tickwheel_job_snooze(wheel, &job, job.deadline_ns, TICKWHEEL_ABSOLUTE),
		     "give the job back");
		output_abandon();
		die(EXIT_FAILURE, "'%s' could not be printed, and is due again", job.name);
	}
	err = tickwheel_job_done(wheel, &job);
	if (err == -ESTALE || err == -ECONNRESET)
		die(EXIT_FAILURE, "the server stopped, so '%s' may be given out again", job.name);
	must(err, "finish the job");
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
