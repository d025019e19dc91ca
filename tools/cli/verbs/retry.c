// SPDX-License-Identifier: GPL-2.0
/* tickwheel retry: runs a failed or a periodic job now, or the failed jobs of a selection. */
#include <errno.h>
#include <stdlib.h>

#include "jobs/bulk.h"
#include "wheel/file.h"

static void retry_name(const struct options *options, const char *name)
{
	struct tickwheel *wheel = file_open_wheel(options, options->operands[0], O_RDWR);
	int err = tickwheel_job_rerun(wheel, name, 0, 0);

	if (err == -EREMOTEIO)
		file_die_unsynced(wheel, name, "made due");
	if (err < 0)
		die(EXIT_FAILURE, "cannot retry '%s': %s", name, file_strerror(wheel, -err));
}

static int retry_listed(struct tickwheel *wheel, const struct tickwheel_job *job,
			unsigned int flags)
{
	int err;

	/* The wheel would refuse these too, but on a healthy one this saves nearly every call. */
	if (job->state != TICKWHEEL_JOB_PARKED && !job->attempts)
		return -EALREADY;
	err = tickwheel_job_rerun_listed(wheel, job, 0, flags);
	return err == -EBUSY ? -EALREADY : err;
}

static void run_retry(const struct options *options)
{
	static const struct bulk_change retry = {
		.apply = retry_listed,
		.done = "retried",
		.exception = "left alone, as neither parked nor backing off",
	};
	struct selection selection = selection_require(options);

	if (selection.name)
		retry_name(options, selection.name);
	else
		bulk_run(options, &selection, &retry);
}

const struct command retry_command = {
	.name = "retry",
	.operands = " WHEEL [NAME]",
	.summary = "Run a parked, failing or periodic job now",
	.details = "A job that is parked or backing off is due at once, and its attempts begin\n"
		   "again. A periodic job gets an extra run, but only by its NAME. For any other\n"
		   "job, see move. With a selection, it prints how many jobs it retried.\n"
		   SELECTION_HELP SYNC_HELP WHEEL_HELP,
	.example = "tickwheel retry mail --state parked",
	.takes = TAKES(NO_SYNC) | TAKES_SELECTION,
	.min_operands = 1,
	.max_operands = 2,
	.run = run_retry,
};
