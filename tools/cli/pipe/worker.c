// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "jobs/print.h"
#include "pipe/order.h"
#include "pipe/service.h"
#include "wheel/events.h"
#include "wheel/file.h"

/* Its name comes first, so that a name alone can be looked for. */
struct run {
	const char *name;
	struct tickwheel_job job;
};

static int by_name(const void *one, const void *other)
{
	return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static struct run *find_run(struct worker *worker, const char *name)
{
	struct run **node = tfind(&name, &worker->runs, by_name);

	return node ? *node : NULL;
}

static void keep_run(struct worker *worker, const struct tickwheel_job *job)
{
	/* We have it already if its lease has ended. */
	struct run *run = find_run(worker, job->name);

	if (run) {
		run->job = *job;
		return;
	}
	run = must_have(malloc(sizeof(*run)));
	*run = (struct run){ run->job.name, *job };
	must_have(tsearch(run, &worker->runs, by_name));
	worker->run_count++;
}

void worker_offer(struct service *service)
{
	struct worker *worker = &service->worker;
	struct tickwheel *wheel = service->timers.wheel;
	struct tickwheel_job job;
	uint64_t lease_ns;

	while (worker_is_waiting(worker) && !service->quit && !service->stopping &&
	       output_backlog() < service->timers.budget.backlog) {
		memcpy(&lease_ns, queue_text(&worker->takes).at, sizeof(lease_ns));
		if (!must(tickwheel_job_take(wheel, &job, lease_ns, 0), "take a job"))
			return;
		queue_consume(&worker->takes, sizeof(lease_ns));
		keep_run(worker, &job);
		job_print_taken(service->timers.json, &job);
	}
}

static int end_or_renew(struct service *service, const struct order *order)
{
	struct worker *worker = &service->worker;
	struct tickwheel *wheel = service->timers.wheel;
	struct run *run = find_run(worker, order->name);
	uint64_t when_ns;
	unsigned int flags = job_time(&order->when, service->timers.clock, &when_ns);
	int err;

	if (!run)
		return -ESRCH;
	if (order->verb == ORDER_DONE)
		err = tickwheel_job_done(wheel, &run->job);
	else if (order->verb == ORDER_RETRY)
		err = tickwheel_job_retry(wheel, &run->job, when_ns, flags);
	else
		err = tickwheel_job_renew(wheel, &run->job, order->ns);

	if (err == -ESTALE || (err >= 0 && order->verb != ORDER_RENEW)) {
		tdelete(run, &worker->runs, by_name);
		free(run);
		worker->run_count--;
	}
	return err;
}

static int execute(struct service *service, struct order *order)
{
	struct tickwheel *wheel = service->timers.wheel;

	switch (order->verb) {
	case ORDER_NONE:
		break;
	case ORDER_PUT:
		job_schedule(&order->put, &order->when, wheel, service->timers.clock);
		return tickwheel_job_put(wheel, &order->put);
	case ORDER_CANCEL:
		return tickwheel_job_cancel(wheel, order->name);
	case ORDER_TAKE:
		memcpy(must_have(queue_push(&service->worker.takes, sizeof(order->ns))), &order->ns,
		       sizeof(order->ns));
		break;
	case ORDER_DONE:
	case ORDER_RETRY:
	case ORDER_RENEW:
		return end_or_renew(service, order);
	case ORDER_ADVANCE:
		return tickwheel_advance(wheel, order->ns, 0);
	case ORDER_SYNC:
		events_sync(service->timers.json, order->word);
		break;
	case ORDER_QUIT:
		service->quit = true;
		break;
	}
	return 0;
}

void worker_line(struct service *service, const struct line *line)
{
	char message[MESSAGE_SIZE];
	struct order order;
	int err = order_parse(line->text, service->timers.clock, &order, message);

	if (err) {
		service_error(service, line->number, 1, order.word, -err, message);
		return;
	}
	service_warn(service, &order.when, line->number);
	err = execute(service, &order);
	if (err == -ESRCH)
		service_error(service, line->number, 1, order.word, ENOENT,
			      "this pipe has not taken such a job");
	else if (err < 0)
		service_error(service, line->number, 1, order.word, -err,
			      file_strerror(service->timers.wheel, -err));
	worker_offer(service);
}

void worker_destroy(struct worker *worker)
{
	if (worker->run_count)
		complain("%zu job%s taken and not finished, and will be retried", worker->run_count,
			 worker->run_count == 1 ? " was" : "s were");
	tdestroy(worker->runs, free);
	free(worker->takes.bytes);
}
