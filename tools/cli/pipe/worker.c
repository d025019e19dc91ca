// SPDX-License-Identifier: GPL-2.0
/* Puts, takes and ends jobs for the client of "tickwheel pipe --wheel". */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "jobs/print.h"
#include "pipe/worker.h"
#include "time/clock.h"
#include "wheel/events.h"
#include "wheel/file.h"

/* A job that could not hand its work on waits this long before it runs again. */
#define HAND_ON_AGAIN_NS	(10 * NS_PER_S)

struct take {
	uint64_t lease_ns;
	uint64_t line;
};

static struct worker *worker_at_exit;

static void snooze_in_place(struct worker *worker, const struct tickwheel_job *job)
{
	tickwheel_job_snooze(worker->wheel, job, job->deadline_ns, TICKWHEEL_ABSOLUTE);
}

size_t worker_stop(struct worker *worker, bool client_vanished)
{
	uint64_t received = client_vanished ? output_received() : 0;
	size_t count = 0;

	for (struct name *name = NULL; (name = names_next(&worker->runs, name));) {
		for (struct run *run = name->run, *next; run; run = next, count++) {
			next = run->next;
			if (run->event_start >= received)
				snooze_in_place(worker, &run->job);
			free(run);
		}
	}
	names_clear(&worker->runs);
	worker_at_exit = NULL;
	return count;
}

/* Whatever makes us die, such as a lack of memory, is no fault of the jobs. */
static void stop_at_exit(void)
{
	if (worker_at_exit)
		worker_stop(worker_at_exit, false);
}

void worker_init(struct worker *worker, struct tickwheel *wheel, const struct options *options)
{
	*worker = (struct worker){
		.active = true,
		.json = options->json,
		.wheel = wheel,
		.clock = file_clock(wheel),
		.new_clock = file_config(options).flags & CLOCK_FLAGS,
		.policy = options_policy(options),
	};
	worker_at_exit = worker;
	if (atexit(stop_at_exit))
		die(EXIT_FAILURE, "out of memory");
}

static bool is_removed(struct tickwheel *wheel)
{
	struct pollfd file = { .fd = tickwheel_fd(wheel) };

	return poll(&file, 1, 0) > 0 && file.revents & POLLHUP;
}

bool worker_update_clock(struct worker *worker)
{
	unsigned int old = worker->clock;
	struct tickwheel_job_info info;

	/* Any call on jobs moves the handle to the wheel that is now at the path. */
	if (is_removed(worker->wheel))
		tickwheel_job_get_info(worker->wheel, &info);
	worker->clock = is_removed(worker->wheel) ? worker->new_clock : file_clock(worker->wheel);
	return worker->clock != old;
}

/* A job that kills its clients is never failed by one of them, so we must park it. */
static bool park_if_spent(struct worker *worker, const struct tickwheel_job *job)
{
	int end;

	if (!(job->flags & TICKWHEEL_JOB_LOST))
		return false;
	end = tickwheel_job_park_if_spent(worker->wheel, job, &worker->policy);
	if (end == TICKWHEEL_END_PARKED || end == TICKWHEEL_END_SKIPPED)
		complain("%s '%s': its last attempt of %u was lost", end == TICKWHEEL_END_PARKED ?
			 "parked" : "skipped a period of", job->name, job->attempts - 1);
	return end;
}

static bool take(struct worker *worker, struct tickwheel_job *job, uint64_t lease_ns)
{
	int taken;

	do {
		taken = tickwheel_job_take(worker->wheel, job, lease_ns, 0);
	} while (taken > 0 && park_if_spent(worker, job));

	worker->wheel_missing = taken == -ENOENT;
	if (taken < 0 && !worker->wheel_missing)
		die(EXIT_FAILURE, "cannot take a job: %s", file_strerror(worker->wheel, -taken));
	return taken > 0;
}

static void keep_run(struct worker *worker, struct run *run)
{
	struct tickwheel_info info;
	int err = tickwheel_get_info(worker->wheel, &info);

	if (!err) {
		run->next = NULL;
		run->serial = info.serial;
		run->clock = info.flags & CLOCK_FLAGS;
		run->refusals = worker->refusals;
		run->event_start = output_printed();
		worker->clock = run->clock;
		err = runs_add(&worker->runs, run) ? 0 : -ENOMEM;
	}
	if (err)
		snooze_in_place(worker, &run->job);
	must(err, "take a job");
}

bool worker_answer(struct worker *worker)
{
	struct take first;
	struct run run;

	if (!worker_is_waiting(worker))
		return false;
	memcpy(&first, queue_text(&worker->takes).at, sizeof(first));
	if (!take(worker, &run.job, first.lease_ns))
		return false;
	queue_consume(&worker->takes, sizeof(first));
	keep_run(worker, &run);
	unsynced_hold_reply(&worker->unsynced, first.line);
	job_print_taken(worker->json, &run.job);
	return true;
}

/*
 * Notes the @result of a line that changes jobs, and returns it. A line that finds no job needs
 * a sync too, because the job's removal may not be on the disk yet.
 */
static int note_change(struct worker *worker, uint64_t line, int result)
{
	if (result >= 0 || result == -ENOENT)
		unsynced_add(&worker->unsynced, line);
	worker->refusals += result == -EIO || result == -ENOTCONN;
	return result;
}

static int put_or_add(struct worker *worker, const struct request *request, uint64_t line)
{
	struct tickwheel_put put = {
		.name = request->verb == VERB_PUT ? request->unescaped : NULL,
		.data = request->data,
		.data_size = request->data_size,
		.interval_ns = request->interval_ns,
		.max_delay_ns = request->max_delay_ns,
		.flags = request->if_new ? TICKWHEEL_IF_NEW : 0,
	};
	char name[TICKWHEEL_ADDED_NAME_SIZE];
	int err;

	job_schedule(&put, &request->when, worker->wheel, worker->clock);
	if (put.name)
		return note_change(worker, line, tickwheel_job_put(worker->wheel, &put));
	err = note_change(worker, line, tickwheel_job_add(worker->wheel, &put, name));
	if (err >= 0 || err == -EREMOTEIO) {
		unsynced_hold_reply(&worker->unsynced, line);
		events_added(worker->json, name);
	}
	return err;
}

static int move(struct worker *worker, const struct request *request)
{
	uint64_t ns;
	unsigned int flags = when_for_wheel(&request->when, worker->clock, &ns);

	return tickwheel_job_move(worker->wheel, request->unescaped, ns, flags);
}

/*
 * A client may write a put and then "done" before it reads any reply. If the journal refused
 * that put, then finishing the job would lose the work that it was handing on.
 */
static int finish(struct worker *worker, const struct run *run)
{
	int err;

	if (run->refusals == worker->refusals)
		return tickwheel_job_done(worker->wheel, &run->job);
	err = tickwheel_job_snooze(worker->wheel, &run->job, HAND_ON_AGAIN_NS, 0);
	return err < 0 ? err : -ECANCELED;
}

static int call_on_run(struct worker *worker, const struct run *run, const struct request *request)
{
	const struct tickwheel_job *job = &run->job;
	uint64_t ns;
	unsigned int flags = when_for_wheel(&request->when, run->clock, &ns);

	switch (request->verb) {
	case VERB_FAIL:
		return tickwheel_job_fail(worker->wheel, job, request->reason, &worker->policy,
					  NULL);
	case VERB_RETRY:
		return tickwheel_job_retry_for(worker->wheel, job, request->reason, ns, flags);
	case VERB_SNOOZE:
		return tickwheel_job_snooze(worker->wheel, job, ns, flags);
	case VERB_RENEW:
		return tickwheel_job_renew(worker->wheel, job, ns);
	default:
		return finish(worker, run);
	}
}

static int end_or_renew(struct worker *worker, const struct request *request)
{
	struct run *run = runs_find(&worker->runs, request->unescaped);
	int err;

	if (!run)
		return -ESRCH;
	err = call_on_run(worker, run, request);
	if (err == -ESTALE || err == -ECANCELED || (err >= 0 && request->verb != VERB_RENEW))
		runs_remove(&worker->runs, request->unescaped);
	return err;
}

int worker_run(struct worker *worker, const struct request *request, uint64_t line)
{
	const struct take take = { request->when.ns, line };
	const char *name = request->unescaped;

	switch (request->verb) {
	case VERB_PUT:
	case VERB_ADD_JOB:
		return put_or_add(worker, request, line);
	case VERB_CANCEL_JOB:
		return note_change(worker, line, tickwheel_job_cancel(worker->wheel, name));
	case VERB_MOVE:
		return note_change(worker, line, move(worker, request));
	case VERB_RERUN:
		return note_change(worker, line, tickwheel_job_rerun(worker->wheel, name, 0, 0));
	case VERB_TAKE:
		memcpy(must_have(queue_push(&worker->takes, sizeof(take))), &take, sizeof(take));
		return 0;
	default:
		return end_or_renew(worker, request);
	}
}

const char *worker_strerror(const struct worker *worker, enum verb verb, int error)
{
	if (error == ESRCH)
		return "this pipe has not taken such a job";
	if (error == ECANCELED)
		return "the journal refused a change during this run, so the job is snoozed, and "
		       "will run again";
	if (error == EBUSY && verb == VERB_RERUN)
		return "the job is running; to end its run, write fail NAME or retry NAME WHEN";
	return file_strerror(worker->wheel, error);
}
