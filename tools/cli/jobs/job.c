// SPDX-License-Identifier: GPL-2.0
#include "jobs/job.h"

const char *job_name_operand(const struct options *options)
{
	const char *name = options->operands[1];

	if (!name[0] || strlen(name) > TICKWHEEL_JOB_NAME_MAX)
		usage_error(options->command, "a job's name has 1 to %d bytes, and this has %zu",
			    TICKWHEEL_JOB_NAME_MAX, strlen(name));
	return name;
}

void job_schedule(struct tickwheel_put *put, const struct when *when, struct tickwheel *wheel,
		  unsigned int clock)
{
	int64_t first = when_on_clock(when, clock), now;

	put->flags |= when_for_wheel(when, clock, &put->when_ns);
	if (when->kind != WHEN_DATE || !put->interval_ns)
		return;
	/* The wheel cannot hold a date from before boot, so it is told the phase. */
	now = tickwheel_now(wheel);
	if (first < now) {
		put->count = ((uint64_t)now - first) / put->interval_ns + 1;
		put->next_ns = first + put->count * put->interval_ns;
	}
}
