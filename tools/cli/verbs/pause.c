// SPDX-License-Identifier: GPL-2.0
/* tickwheel pause and resume: stop and start the takes from a wheel. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "wheel/file.h"

static struct tickwheel *set_paused(const struct options *options, bool paused)
{
	const char *name = options->operands[0];
	struct tickwheel *wheel = file_open_wheel(options, name, O_RDWR);
	int err = tickwheel_job_pause(wheel, paused, 0);

	if (err == -EREMOTEIO)
		file_die_unsynced(wheel, name, paused ? "paused" : "resumed");
	if (err < 0)
		die(EXIT_FAILURE, "cannot %s %s: %s", options->command->name, name,
		    file_strerror(wheel, -err));
	return wheel;
}

static void run_pause(const struct options *options)
{
	struct tickwheel *wheel = set_paused(options, true);
	struct tickwheel_job_info info;

	if (!tickwheel_job_get_info(wheel, &info) && info.running)
		complain("%" PRIu64 " %s on; see: tickwheel list %s --state running",
			 (uint64_t)info.running, info.running == 1 ? "run goes" : "runs go",
			 shell_quote(options->operands[0]));
}

static void run_resume(const struct options *options)
{
	set_paused(options, false);
}

const struct command pause_command = {
	.name = "pause",
	.operands = " WHEEL",
	.summary = "Give no job to any worker until the wheel is resumed",
	.details = "Runs that have begun go on, and jobs can still be put. The pause outlasts a\n"
		   "restart.\n" SYNC_HELP WHEEL_HELP,
	.example = "tickwheel pause mail",
	.takes = TAKES(NO_SYNC),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_pause,
};

const struct command resume_command = {
	.name = "resume",
	.operands = " WHEEL",
	.summary = "Let workers take from a paused wheel again",
	.details = "The jobs that came due meanwhile run in order. The times that a periodic job\n"
		   "missed become one run.\n" SYNC_HELP WHEEL_HELP,
	.example = "tickwheel resume mail",
	.takes = TAKES(NO_SYNC),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_resume,
};
