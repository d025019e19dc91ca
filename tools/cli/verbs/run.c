// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>

#include "jobs/child.h"
#include "jobs/runner.h"
#include "wheel/file.h"

static int run_jobs(const struct options *options)
{
	char *const *argv = options->operands + 1;
	struct tickwheel *wheel;

	/* Or we would take the command's options for ours. */
	if (options->after_dashes != options->operand_count - 1)
		usage_error(options->command, "expected WHEEL -- COMMAND...");
	child_check_program(argv[0]);
	wheel = file_open(options->operands[0], O_RDWR | O_CREAT, FILE_MODE, NULL);
	runner_run(options, wheel, argv);
	tickwheel_close(wheel);
	return EXIT_SUCCESS;
}

const struct command run_command = {
	.name = "run",
	.operands = " WHEEL -- COMMAND...",
	.summary = "Run a command for each job that comes due",
	.details = "The job's data is its standard input, and its environment has TICKWHEEL_NAME,\n"
		   "TICKWHEEL_ATTEMPT and TICKWHEEL_COUNT. Status 0 is done; after any other, the\n"
		   "job waits, twice as long each time. Each run is logged on standard error.\n"
		   "SIGTERM lets the commands finish. If the runner is killed, they die too.\n"
		   WHEEL_HELP,
	.example = "tickwheel run mail --jobs 4 --timeout 1m -- ./send-mail",
	.takes = TAKES(JOBS) | TAKES(TIMEOUT) | TAKES(BACKOFF) | TAKES(MAX_ATTEMPTS) | TAKES(IDLE) |
		 TAKES(COUNT) | TAKES(JSON),
	.min_operands = 2,
	.max_operands = INT_MAX,
	.run = run_jobs,
};
