// SPDX-License-Identifier: GPL-2.0
/*
 * Works out whether a put made, replaced or kept a job. The wheel says only whether the name had
 * one. With TICKWHEEL_IF_NEW we look at that job to tell the last two apart, so they can be
 * confused if another program changes it at the same instant.
 */
#include <errno.h>

#include "pipe/put.h"

int put_and_tell(struct tickwheel *wheel, const struct tickwheel_put *put)
{
	bool if_new = put->flags & TICKWHEEL_IF_NEW;
	struct tickwheel_job before, after;
	int err = if_new ? tickwheel_job_get(wheel, put->name, &before) : 0, had_job;

	if (err && err != -ENOENT)
		return err;
	had_job = tickwheel_job_put(wheel, put);
	if (had_job <= 0)
		return had_job ?: PUT_MADE;
	if (!if_new)
		return PUT_REPLACED;
	if (err)
		return PUT_KEPT;
	if (!put->interval_ns && !put->schedule)
		return before.state == TICKWHEEL_JOB_PARKED ? PUT_REPLACED : PUT_KEPT;
	if (tickwheel_job_get(wheel, put->name, &after))
		return PUT_UNSURE;
	return after.stamp == before.stamp ? PUT_KEPT : PUT_REPLACED;
}
