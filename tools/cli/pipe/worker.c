// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "jobs/print.h"
#include "pipe/worker.h"

static void keep_run(struct worker *worker, const struct tickwheel_job *job)
{
	/* We have it already if its lease has ended. */
	struct name *run = names_find(&worker->runs, text_of(job->name));

	if (!run) {
		run = must_have(names_add(&worker->runs, text_of(job->name)));
		run->job = must_have(malloc(sizeof(*job)));
	}
	*run->job = *job;
}

bool worker_answer(struct worker *worker, bool json)
{
	struct tickwheel_job job;
	uint64_t lease_ns;

	if (!worker_is_waiting(worker))
		return false;
	memcpy(&lease_ns, queue_text(&worker->takes).at, sizeof(lease_ns));
	if (!must(tickwheel_job_take(worker->wheel, &job, lease_ns, 0), "take a job"))
		return false;
	queue_consume(&worker->takes, sizeof(lease_ns));
	keep_run(worker, &job);
	job_print_taken(json, &job);
	return true;
}

static int put_job(struct worker *worker, const struct request *request)
{
	struct tickwheel_put put = {
		.name = request->unescaped,
		.data = request->data,
		.data_size = request->data_size,
		.interval_ns = request->interval_ns,
		.max_delay_ns = request->max_delay_ns,
		.flags = request->if_new ? TICKWHEEL_IF_NEW : 0,
	};

	job_schedule(&put, &request->when, worker->wheel, worker->clock);
	return tickwheel_job_put(worker->wheel, &put);
}

static int end_or_renew(struct worker *worker, const struct request *request)
{
	struct name *run = names_find(&worker->runs, text_of(request->unescaped));
	uint64_t when_ns;
	unsigned int flags = when_for_wheel(&request->when, worker->clock, &when_ns);
	int err;

	if (!run)
		return -ESRCH;
	if (request->verb == VERB_DONE)
		err = tickwheel_job_done(worker->wheel, run->job);
	else if (request->verb == VERB_RETRY)
		err = tickwheel_job_retry(worker->wheel, run->job, when_ns, flags);
	else
		err = tickwheel_job_renew(worker->wheel, run->job, when_ns);

	if (err == -ESTALE || (err >= 0 && request->verb != VERB_RENEW)) {
		free(run->job);
		names_remove(&worker->runs, run);
	}
	return err;
}

int worker_run(struct worker *worker, const struct request *request)
{
	const uint64_t *lease_ns = &request->when.ns;

	switch (request->verb) {
	case VERB_PUT:
		return put_job(worker, request);
	case VERB_CANCEL_JOB:
		return tickwheel_job_cancel(worker->wheel, request->unescaped);
	case VERB_TAKE:
		memcpy(must_have(queue_push(&worker->takes, sizeof(*lease_ns))), lease_ns,
		       sizeof(*lease_ns));
		return 0;
	default:
		return end_or_renew(worker, request);
	}
}
