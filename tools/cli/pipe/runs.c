// SPDX-License-Identifier: GPL-2.0
/* Keeps a list of runs under each name. */
#include <stdlib.h>

#include "pipe/runs.h"

/* Whether @later is another attempt at the job of @earlier, whose lease must then have ended. */
static bool is_retry_of(const struct run *later, const struct run *earlier)
{
	const struct tickwheel_job *one = &later->job, *other = &earlier->job;

	return later->serial == earlier->serial && one->attempts > other->attempts &&
	       one->data_size == other->data_size &&
	       !memcmp(one->data, other->data, one->data_size);
}

bool runs_add(struct names *runs, const struct run *run)
{
	struct text text = text_of(run->job.name);
	struct name *name = names_find(runs, text) ?: names_add(runs, text);
	struct run **link, *next;

	if (!name)
		return false;
	/*
	 * A retry takes the place of the run before it. Any other job goes behind, or a late
	 * "done" for a run whose lease has ended would finish a job that is still being worked on.
	 */
	for (link = &name->run; *link && !is_retry_of(run, *link);)
		link = &(*link)->next;
	next = *link ? (*link)->next : NULL;
	*link = *link ?: malloc(sizeof(*run));
	if (*link) {
		**link = *run;
		(*link)->next = next;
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
