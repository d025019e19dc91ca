// SPDX-License-Identifier: GPL-2.0
/* Keeps a list of runs under each name. */
#include <stdlib.h>

#include "pipe/runs.h"

/*
 * A server's restart uses no attempt, and leaves the job as it was. A job that was put again for
 * the same time looks like that too, but for the failure that ended the earlier run's lease.
 */
static bool is_restarted(const struct tickwheel_job *later, const struct tickwheel_job *earlier)
{
	return later->attempts == earlier->attempts && later->deadline_ns == earlier->deadline_ns &&
	       (later->attempts > 1 || !(later->flags & TICKWHEEL_JOB_FAILED));
}

/* Whether @later is another go at the job of @earlier, which must then have ended. */
static bool is_retry_of(const struct run *later, const struct run *earlier)
{
	const struct tickwheel_job *one = &later->job, *other = &earlier->job;

	return later->serial == earlier->serial &&
	       (one->attempts > other->attempts || is_restarted(one, other)) &&
	       one->data_size == other->data_size &&
	       !memcmp(one->data, other->data, one->data_size);
}

/* The client's "done" may be meant for the earlier run, whose handed-on work then still counts. */
static void replace(struct run *earlier, const struct run *later)
{
	earlier->job = later->job;
	earlier->event_start = later->event_start;
	earlier->is_repeat = true;
}

bool runs_add(struct names *runs, const struct run *run)
{
	struct text text = text_of(run->job.name);
	struct name *name = names_find(runs, text) ?: names_add(runs, text);
	struct run **link;

	if (!name)
		return false;
	/*
	 * A retry takes the place of the run before it. Any other job goes behind, or a late
	 * "done" for a run whose lease has ended would finish a job that is still being worked on.
	 */
	for (link = &name->run; *link && !is_retry_of(run, *link);)
		link = &(*link)->next;
	if (*link) {
		replace(*link, run);
		return true;
	}
	*link = malloc(sizeof(*run));
	if (*link) {
		**link = *run;
		(*link)->next = NULL;
		return true;
	}
	if (!name->run)
		names_remove(runs, name);
	return false;
}

struct run *runs_find(const struct names *runs, const char *name)
{
	struct name *found = names_find(runs, text_of(name));

	return found ? found->run : NULL;
}

void runs_remove(struct names *runs, const char *name)
{
	struct name *found = names_find(runs, text_of(name));
	struct run *oldest = found->run;

	found->run = oldest->next;
	free(oldest);
	if (!found->run)
		names_remove(runs, found);
}

void runs_shift_events(struct names *runs, uint64_t offset, uint64_t len)
{
	for (struct name *name = NULL; (name = names_next(runs, name));)
		for (struct run *run = name->run; run; run = run->next)
			if (run->event_start >= offset)
				run->event_start += len;
}
