// SPDX-License-Identifier: GPL-2.0
/* tickwheel move: changes the next time of a job. */
#include <errno.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "wheel/file.h"

static void run_move(const struct options *options)
{
	const char *name = job_listed_name_operand(options);
	struct when when = job_when_operand(options, 2, CLOCK_UNKNOWN);
	struct tickwheel *wheel = file_open_wheel(options, options->operands[0], O_WRONLY);
	unsigned int clock = file_clock(wheel), flags;
	uint64_t when_ns;
	int err;

	when = job_when_operand(options, 2, clock);
	flags = when_for_wheel(&when, clock, &when_ns);
	err = tickwheel_job_move(wheel, name, when_ns, flags);
	if (err == -EREMOTEIO)
		file_die_unsynced(wheel, name, "moved");
	if (err)
		die(EXIT_FAILURE, "cannot move '%s': %s", name, file_strerror(wheel, -err));
}

const struct command move_command = {
	.name = "move",
	.operands = " WHEEL NAME WHEN",
	.summary = "Change the next time of a job, and keep the rest",
	.details = "A periodic job goes back to its usual times after that run. A WHEN of never\n"
		   "parks the job.\n" SYNC_HELP WHEEL_HELP WHEN_HELP,
	.example = "tickwheel move mail basket-42 2h",
	.takes = TAKES(NO_SYNC),
	.min_operands = 3,
	.max_operands = 3,
	.run = run_move,
};
