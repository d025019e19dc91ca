// SPDX-License-Identifier: GPL-2.0
/* Parses each of pipe's lines and hands it to the batch, the listing or the worker. */
#include <errno.h>
#include <stdio.h>

#include "pipe/service.h"
#include "util/replace.h"
#include "wheel/device.h"
#include "wheel/events.h"
#include "wheel/file.h"

void service_init(struct service *service, struct tickwheel *wheel, const struct options *options)
{
	struct timers *timers = &service->timers;

	timers->wheel = wheel;
	timers->clock = file_clock(wheel);
	timers->json = options->json;
	budget_init(&timers->budget, options->backlog_bytes);
	timers_init(timers);

	service->report.json = options->json;
	service->batch.timers = timers;
	service->batch.report = &service->report;
	service->guard.batch = &service->batch;
	if (options->wheel)
		worker_init(&service->worker, wheel, options);
}

/* The replies to earlier lines come first. */
static void fail_line(struct service *service, uint64_t line, struct text name, int error,
		      const char *message)
{
	batch_flush(&service->batch);
	unsynced_hold_reply(&service->worker.unsynced, line);
	report_error(&service->report, line, 1, name, error, message);
}

/* A listing that is cut short ends with an error, so that nobody takes it for a whole one. */
static size_t list_jobs(struct service *service)
{
	struct worker *worker = &service->worker;
	uint64_t line = worker->lookup.line;
	int work;

	if (service->stopping) {
		worker->lookup.line = 0;
		fail_line(service, line, text_of(""), ECANCELED,
			  "pipe was stopped before the end of the listing");
		return 0;
	}
	work = lookup_step(&worker->lookup);
	if (work >= 0)
		return work;
	fail_line(service, line, text_of(""), -work,
		  worker_strerror(worker, VERB_LIST_JOBS, -work));
	return 0;
}

size_t service_step(struct service *service)
{
	size_t count = 1;

	if (service->worker.lookup.line)
		count += list_jobs(service);
	if (service->timers.due.count)
		count += timers_fire(&service->timers);
	if (!service->timers.due.count && service->listing.stage)
		count += listing_step(&service->listing, &service->timers, service->stopping);
	return count;
}

static int advance(struct service *service, uint64_t ns)
{
	int err = tickwheel_advance(service->timers.wheel, ns, 0);

	if (err)
		return err;
	service->batch.manual_ns += ns;
	if (!service->worker.active)
		timers_collect(&service->timers);
	return 0;
}

/* A sync covers all that came before it, so it takes the ends of runs to the disk as well. */
static void save_jobs(struct service *service, uint64_t line)
{
	if (service->worker.unsynced.active)
		unsynced_add(&service->worker.unsynced, line);
	else
		fail_line(service, line, text_of(""), EOPNOTSUPP,
			  "save needs a journal, and this wheel is only in memory");
}

static void save_timers(struct service *service, uint64_t line)
{
	char message[MESSAGE_SIZE];
	int err;

	batch_flush(&service->batch);
	if (!service->state.path) {
		fail_line(service, line, text_of(""), EOPNOTSUPP, "save needs --state FILE");
		return;
	}
	err = state_save(&service->state, &service->timers);
	if (!err)
		return;
	snprintf(message, sizeof(message), "cannot save to %.150s: %s", service->state.name,
		 replace_strerror(-err));
	report_urgent_error(&service->report, line, -err, message);
}

static int execute(struct service *service, const struct request *request, uint64_t line)
{
	switch (request->verb) {
	case VERB_NONE:
	case VERB_DUMP_BEGINS:
	case VERB_DUMP_ENDS:
		break;
	case VERB_ADD:
	case VERB_RESET:
	case VERB_SET:
		return batch_schedule(&service->batch, request, line);
	case VERB_CANCEL:
		return batch_by_name(&service->batch, TICKWHEEL_OP_CANCEL, request->name, line);
	case VERB_QUERY:
		return batch_by_name(&service->batch, TICKWHEEL_OP_QUERY, request->name, line);
	case VERB_LIST:
	case VERB_DUMP:
		batch_flush(&service->batch);
		if (!service->stopping)
			listing_start(&service->listing, &service->timers,
				      request->verb == VERB_DUMP);
		service->quit = request->then_quit;
		break;
	case VERB_SAVE:
		if (service->worker.active)
			save_jobs(service, line);
		else
			save_timers(service, line);
		break;
	case VERB_PUT:
	case VERB_ADD_JOB:
	case VERB_CANCEL_JOB:
	case VERB_MOVE:
	case VERB_RERUN:
	case VERB_SCHEDULE:
	case VERB_PAUSE:
	case VERB_RESUME:
	case VERB_GET:
	case VERB_LIST_JOBS:
	case VERB_STATUS:
	case VERB_TAKE:
	case VERB_DONE:
	case VERB_FAIL:
	case VERB_RETRY:
	case VERB_SNOOZE:
	case VERB_RENEW:
		return worker_run(&service->worker, request, line);
	case VERB_ADVANCE:
		batch_flush(&service->batch);
		return advance(service, request->when.ns);
	case VERB_SYNC:
		batch_flush(&service->batch);
		unsynced_hold_reply(&service->worker.unsynced, line);
		events_sync(service->timers.json, request->name);
		break;
	case VERB_QUIT:
		service->quit = true;
		break;
	}
	return 0;
}

static void report_unsynced_line(struct service *service, uint64_t line)
{
	struct trouble trouble = trouble_of_call(service->worker.wheel, EREMOTEIO);

	unsynced_hold_reply(&service->worker.unsynced, line);
	report_unsynced(&service->report, line, line, &trouble);
}

void service_run(struct service *service, const struct request *request, uint64_t line)
{
	int err = execute(service, request, line);
	struct text name = request->name;

	if (err >= 0)
		return;
	/* The client needs the name to find out whether the job was added. */
	if (err == -ECONNRESET && request->verb == VERB_ADD_JOB)
		name = text_of(service->worker.added);
	if (err == -EREMOTEIO)
		report_unsynced_line(service, line);
	else if (service->worker.active)
		fail_line(service, line, name, err == -ESRCH ? ENOENT : -err,
			  worker_strerror(&service->worker, request->verb, -err));
	else
		fail_line(service, line, name, -err, device_strerror(-err));
}

int service_parse(struct service *service, struct text line, struct request *request)
{
	struct worker *worker = &service->worker;
	unsigned int clock = worker->clock;
	int err, unknown;

	if (!worker->active)
		return request_parse(line, FOR_TIMERS, service->timers.clock, request);
	err = request_parse(line, FOR_JOBS, worker->clock, request);
	/* A delay means the same on any clock, so most lines need no check of the wheel. */
	if (!err && request->when.kind == WHEN_DELAY && request->verb != VERB_ADVANCE)
		return 0;
	unknown = worker_update_clock(worker);
	/* If the server is away, the line's own call says so. */
	if (unknown && unknown != -ENOTCONN && !err) {
		snprintf(request->message, sizeof(request->message), "%s",
			 worker_strerror(worker, request->verb, -unknown));
		return unknown;
	}
	return worker->clock == clock ? err : request_parse(line, FOR_JOBS, worker->clock, request);
}

static void run_line(struct service *service, const struct line *line)
{
	struct request request;
	int err = service_parse(service, line->text, &request);

	if (!service->worker.active && !guard_admits(&service->guard, line, &request, err))
		return;
	if (err)
		fail_line(service, line->number, request.name, -err, request.message);
	else
		service_run(service, &request, line->number);
}

void service_offer(struct service *service)
{
	while (!service->quit && !service->stopping &&
	       output_backlog() < service->timers.budget.backlog &&
	       worker_answer(&service->worker))
		;
}

void service_line(struct service *service, const struct line *line)
{
	if (line->text.len)
		run_line(service, line);
	if (service->worker.active)
		service_offer(service);
	if (line->last)
		guard_end_input(&service->guard);
}
