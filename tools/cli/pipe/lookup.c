// SPDX-License-Identifier: GPL-2.0
/* Gets, lists and counts jobs for the client of "tickwheel pipe --wheel". */
#include <fnmatch.h>

#include "pipe/describe.h"
#include "pipe/lookup.h"
#include "util/output.h"

#define CHUNK	32

/* This much output counts as the work of one line, so that a turn never prints much. */
#define BYTES_A_LINE	64

const struct tickwheel_job_failure *lookup_failure(struct tickwheel *wheel,
						   const struct tickwheel_job *job)
{
	static struct tickwheel_job_failure failure;

	if (!(job->flags & TICKWHEEL_JOB_FAILED))
		return NULL;
	return tickwheel_job_get_failure(wheel, job->name, &failure) > 0 ? &failure : NULL;
}

static int get(const struct lookup *lookup, const char *name)
{
	struct tickwheel_job job;
	int err = tickwheel_job_get(lookup->wheel, name, &job);

	if (!err)
		describe_found(lookup->json, &job, lookup_failure(lookup->wheel, &job));
	return err;
}

int lookup_run(struct lookup *lookup, const struct request *request, uint64_t line)
{
	struct tickwheel_job_info info;
	/* Counting makes the wheel find its due jobs, so that the states are current. */
	int err = tickwheel_job_get_info(lookup->wheel, &info);

	if (err)
		return err;
	if (request->verb == VERB_GET)
		return get(lookup, request->unescaped);
	if (request->verb == VERB_STATUS) {
		describe_status(lookup->json, &info);
		return 0;
	}
	lookup->line = line;
	lookup->cursor = 0;
	lookup->count = 0;
	lookup->selection = request->selection;
	return 0;
}

static bool is_selected(const struct selection *selection, const struct tickwheel_job *job)
{
	return (!selection->states || selection->states & 1U << job->state) &&
	       (!selection->glob[0] || !fnmatch(selection->glob, job->name, 0));
}

int lookup_step(struct lookup *lookup)
{
	static struct tickwheel_job jobs[CHUNK];
	int count = tickwheel_job_list(lookup->wheel, &lookup->cursor, jobs, CHUNK);
	uint64_t start = output_printed();

	for (int i = 0; i < count; i++) {
		if (!is_selected(&lookup->selection, &jobs[i]))
			continue;
		describe_found(lookup->json, &jobs[i], lookup_failure(lookup->wheel, &jobs[i]));
		lookup->count++;
	}
	if (count > 0)
		return count + (output_printed() - start) / BYTES_A_LINE;
	if (!count)
		describe_end_of_list(lookup->json, lookup->count);
	lookup->line = 0;
	return count;
}
