// SPDX-License-Identifier: GPL-2.0
/* Changing all the selected jobs of a wheel, with one wait for the disk at the end. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "jobs/bulk.h"
#include "wheel/file.h"

struct bulk {
	struct tickwheel *wheel;
	const struct selection *selection;
	const struct bulk_change *change;
	uint64_t changed, exceptions;
};

static int change_one(const struct tickwheel_job *job, void *arg)
{
	struct bulk *bulk = arg;
	unsigned int flags = TICKWHEEL_NO_SYNC;
	int result;

	/* A job that was chosen for being parked is spared if someone has retried it since. */
	if (bulk->selection->states && job->state == TICKWHEEL_JOB_PARKED)
		flags |= TICKWHEEL_IF_PARKED;
	result = bulk->change->apply(bulk->wheel, job, flags);
	if (result >= 0 || result == -EREMOTEIO)
		bulk->changed++;
	else if (result != -EALREADY && result != -ENOENT)
		return result;
	bulk->exceptions += result > 0 || result == -EALREADY;
	return 0;
}

void bulk_run(const struct options *options, const struct selection *selection,
	      const struct bulk_change *change)
{
	struct bulk bulk = {
		.wheel = file_open_wheel(options, options->operands[0], O_RDWR),
		.selection = selection,
		.change = change,
	};
	int err = selection_walk(bulk.wheel, selection, change_one, &bulk);

	if (!err && !GIVEN(options, NO_SYNC))
		err = tickwheel_job_sync(bulk.wheel);
	print("%s %" PRIu64 " job%s", change->done, bulk.changed, bulk.changed == 1 ? "" : "s");
	if (bulk.exceptions)
		print("; %" PRIu64 " %s", bulk.exceptions, change->exception);
	print("\n");
	output_drain();
	if (err == -EREMOTEIO)
		die(EXIT_UNSYNCED, "%s", file_strerror(bulk.wheel, -err));
	if (err)
		die(EXIT_FAILURE, "cannot %s the rest: %s", options->command->name,
		    file_strerror(bulk.wheel, -err));
}
