// SPDX-License-Identifier: GPL-2.0
/* Puts, takes and ends jobs for the client of "tickwheel pipe --wheel". */
#include <errno.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "jobs/print.h"
#include "pipe/describe.h"
#include "pipe/put.h"
#include "pipe/worker.h"
#include "time/clock.h"
#include "wheel/events.h"
#include "wheel/file.h"

/* A job that could not hand its work on waits this long before it runs again. */
#define HAND_ON_AGAIN_NS	(10 * NS_PER_S)

/* After a stop signal, a "done" waits this long to learn whether that work was lost. */
#define SETTLE_NS		NS_PER_S

struct take {
	uint64_t lease_ns;
	uint64_t line;
	bool details;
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
		.new_clock = file_config(options).flags & CLOCK_FLAGS,
		.policy = options_policy(options),
		.lookup = { .wheel = wheel, .json = options->json },
	};
	target_init(&worker->target, wheel);
	worker->clock = worker->target.clock;
	worker_at_exit = worker;
	if (atexit(stop_at_exit))
		die(EXIT_FAILURE, "out of memory");
}

/* Notes whether a call that gave @result has waited for the server in vain, and returns it. */
static int note_absence(struct worker *worker, int result)
{
	worker->target.server_away |= worker->target.served && result == -ENOTCONN;
	return result;
}

int worker_update_clock(struct worker *worker)
{
	struct target *target = &worker->target;
	struct tickwheel_job_info info;
	int err = target_check_server(target);

	/* Any call on jobs moves the handle to the wheel that is now at the path. */
	if (!err && target_is_removed(target))
		tickwheel_job_get_info(worker->wheel, &info);
	err = err ?: note_absence(worker, target_update(target));
	if (!err)
		worker->clock = target_is_removed(target) ? worker->new_clock : target->clock;
	return err;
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

	worker->out_of_reach = taken == -ENOENT || taken == -ENOTCONN || taken == -EUSERS;
	if (taken < 0 && !worker->out_of_reach)
		die(EXIT_FAILURE, "cannot take a job: %s", file_strerror(worker->wheel, -taken));
	return taken > 0;
}

/* Returns false if the server has gone since the take, which has ended the run. */
static bool keep_run(struct worker *worker, struct run *run)
{
	int err = target_update(&worker->target);

	if (!err) {
		run->serial = worker->target.serial;
		run->clock = worker->target.clock;
		run->refusals = worker->refusals;
		run->losses = worker->unsynced.losses;
		run->is_repeat = false;
		run->event_start = output_printed();
		worker->clock = run->clock;
		err = runs_add(&worker->runs, run) ? 0 : -ENOMEM;
	}
	if (err)
		snooze_in_place(worker, &run->job);
	if (err == -ENOTCONN || err == -ECONNRESET)
		return false;
	must(err, "take a job");
	return true;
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
	if (!keep_run(worker, &run))
		return false;
	queue_consume(&worker->takes, sizeof(first));
	unsynced_hold_reply(&worker->unsynced, first.line);
	if (first.details)
		describe_taken(worker->json, &run.job, lookup_failure(worker->wheel, &run.job));
	else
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
	worker->refusals += result == -EIO || result == -ENOTCONN || result == -ECONNRESET ||
			    result == -EUSERS;
	return result;
}

static struct tickwheel_put put_of(struct worker *worker, const struct request *request)
{
	struct tickwheel_put put = {
		.name = request->verb == VERB_ADD_JOB ? NULL : request->unescaped,
		.data = request->data,
		.data_size = request->data_size,
		.interval_ns = request->interval_ns,
		.max_delay_ns = request->max_delay_ns,
		.flags = request->if_new ? TICKWHEEL_IF_NEW : 0,
	};

	if (request->verb == VERB_SCHEDULE) {
		put.schedule = request->rule;
		put.zone = request->zone[0] ? request->zone : NULL;
	} else {
		job_schedule(&put, &request->when, worker->wheel, worker->clock);
	}
	return put;
}

static int put(struct worker *worker, const struct request *request, uint64_t line)
{
	struct tickwheel_put job = put_of(worker, request);
	int result;

	if (!request->reply)
		return note_change(worker, line, tickwheel_job_put(worker->wheel, &job));
	result = note_change(worker, line, put_and_tell(worker->wheel, &job));
	if (result >= 0 || result == -EREMOTEIO) {
		unsynced_hold_reply(&worker->unsynced, line);
		events_put(worker->json, job.name, result < 0 ? PUT_UNSURE : result);
	}
	return result;
}

static int add(struct worker *worker, const struct request *request, uint64_t line)
{
	struct tickwheel_put job = put_of(worker, request);
	int err = note_change(worker, line, tickwheel_job_add(worker->wheel, &job, worker->added));

	if (err >= 0 || err == -EREMOTEIO) {
		unsynced_hold_reply(&worker->unsynced, line);
		events_added(worker->json, worker->added);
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
 * A client may write a put and then "done" before it reads any reply. If that put was refused or
 * lost, then finishing the job would lose the work that it was handing on. A server's death ends
 * the run too, so a loss matters only if the job has been taken again. A sync then tells.
 */
static bool has_handed_on(struct worker *worker, const struct run *run)
{
	if (run->refusals != worker->refusals)
		return false;
	if (!run->is_repeat || !worker->target.served)
		return true;
	return unsynced_finish(&worker->unsynced, SETTLE_NS) &&
	       run->losses == worker->unsynced.losses;
}

static int finish(struct worker *worker, const struct run *run)
{
	int err;

	if (has_handed_on(worker, run))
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

/* Runs a line that waits for a server that is away. */
static int call_on_wheel(struct worker *worker, const struct request *request, uint64_t line)
{
	const char *name = request->unescaped;

	switch (request->verb) {
	case VERB_PUT:
	case VERB_SCHEDULE:
		return put(worker, request, line);
	case VERB_ADD_JOB:
		return add(worker, request, line);
	case VERB_CANCEL_JOB:
		return note_change(worker, line, tickwheel_job_cancel(worker->wheel, name));
	case VERB_MOVE:
		return note_change(worker, line, move(worker, request));
	case VERB_RERUN:
		return note_change(worker, line, tickwheel_job_rerun(worker->wheel, name, 0, 0));
	case VERB_PAUSE:
		return note_change(worker, line, tickwheel_job_pause(worker->wheel, 1, 0));
	case VERB_RESUME:
		return note_change(worker, line, tickwheel_job_pause(worker->wheel, 0, 0));
	default:
		unsynced_hold_reply(&worker->unsynced, line);
		return lookup_run(&worker->lookup, request, line);
	}
}

int worker_run(struct worker *worker, const struct request *request, uint64_t line)
{
	const struct take take = { request->when.ns, line, request->details };

	switch (request->verb) {
	case VERB_TAKE:
		memcpy(must_have(queue_push(&worker->takes, sizeof(take))), &take, sizeof(take));
		return 0;
	case VERB_DONE:
	case VERB_FAIL:
	case VERB_RETRY:
	case VERB_SNOOZE:
	case VERB_RENEW:
		return end_or_renew(worker, request);
	default:
		if (target_check_server(&worker->target))
			return note_change(worker, line, -ENOTCONN);
		return note_absence(worker, call_on_wheel(worker, request, line));
	}
}

const char *worker_strerror(const struct worker *worker, enum verb verb, int error)
{
	if (error == ESRCH)
		return "this pipe has not taken such a job";
	if (error == ECANCELED)
		return "a change was refused or lost during this run, so the job is snoozed, and "
		       "will run again";
	if (error == EBUSY && verb == VERB_RERUN)
		return "the job is running; to end its run, write fail NAME or retry NAME WHEN";
	if (error == EDOM)
		return "a schedule needs a wheel on the real-time clock; use another wheel, or "
		       "write put NAME WHEN every DURATION";
	if (error == ECONNRESET && verb == VERB_LIST_JOBS)
		return "the server was restarted during the listing; write list again";
	if (error == ECONNRESET)
		return "the server died during this line, which may or may not have taken effect; "
		       "look at the job with get, or send the line again";
	return file_strerror(worker->wheel, error);
}
