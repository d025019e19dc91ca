// SPDX-License-Identifier: GPL-2.0
/* Ends "tickwheel pipe". Each timer, job and line is either kept or reported as lost. */
#include <inttypes.h>

#include "pipe/loop.h"
#include "time/clock.h"
#include "util/replace.h"
#include "util/signals.h"

/* A reader has this long to take the last of the output. After a signal, so has the disk. */
#define GRACE_NS	NS_PER_S

static void print_pending(struct service *service)
{
	while (service_busy(service))
		service_step(service);
}

/* A client that wrote a line before we were stopped expects it to take effect. */
static void run_late_lines(struct pipe *pipe)
{
	struct service *service = &pipe->service;
	bool past_quit = pipe->input.is_fifo && service->state.path;
	struct line line;

	service->stopping = true;
	batch_flush(&service->batch);
	print_pending(service);
	if (pipe->input.is_file || (service->quit && !past_quit))
		return;
	input_catch_up(&pipe->input);
	while ((past_quit || !service->quit) && input_line(&pipe->input, &line)) {
		service_line(service, &line);
		print_pending(service);
	}
	batch_flush(&service->batch);
}

static void finish_output(void)
{
	int64_t end = clock_read(CLOCK_MONOTONIC) + GRACE_NS, now;

	for (output_flush(); output_backlog(); output_flush()) {
		now = clock_read(CLOCK_MONOTONIC);
		if (now >= end)
			return;
		output_wait(-1, -1, (end - now) / NS_PER_MS + 1);
	}
}

static size_t count_timers(const struct timers *timers)
{
	size_t count = timers->names.count;
	struct names unsent = { 0 };

	unsent_collect(&timers->unsent, &unsent);
	for (struct name *name = NULL; (name = names_next(&unsent, name));)
		count += !names_find(&timers->names, text_of(name->text));
	names_clear(&unsent);
	return count;
}

static void report_dropped(const struct timers *timers, const char *cause)
{
	size_t count = count_timers(timers);

	if (count)
		complain("%s; dropped %zu pending timer%s", cause, count, count == 1 ? "" : "s");
}

static const char *cause_of_stop(const struct pipe *pipe)
{
	if (signals_count())
		return "stopped by a signal, with no --state";
	return pipe->input.failed || output_failed() ? "stopped, with no --state" :
						       "the reader has gone";
}

/* Returns false if the timers could not be saved. */
static bool keep_timers(struct pipe *pipe, bool finished)
{
	struct service *service = &pipe->service;
	int err;

	if (!service->state.path) {
		if (!finished)
			report_dropped(&service->timers, cause_of_stop(pipe));
		return true;
	}
	err = state_save(&service->state, &service->timers);
	if (!err)
		return true;
	complain("cannot save to %s: %s", service->state.name, replace_strerror(-err));
	report_dropped(&service->timers, "it still has the last save");
	return false;
}

/* Returns whether the line would have done anything. */
static bool report_line(struct pipe *pipe, const struct line *line)
{
	struct request request;

	if (!service_parse(&pipe->service, line->text, &request) &&
	    (request.verb == VERB_NONE || request.verb == VERB_QUIT))
		return false;
	complain("%s, line %" PRIu64 ": came too late, and was not run: %.*s", pipe->input.name,
		 line->number, (int)line->text.len, line->text.at);
	return true;
}

/* Returns false if lines were lost. Those in a file, or after a stream's quit, do not count. */
static bool close_input(struct pipe *pipe)
{
	struct input *input = &pipe->input;
	bool lost = false;
	struct line line;
	size_t unread;

	if (input->is_fifo || (!input->is_file && !pipe->service.quit && signals_count())) {
		input_catch_up(input);
		while (input_line(input, &line))
			lost |= report_line(pipe, &line);
		line.text = lines_rest(&input->lines);
		line.number = input->lines.number;
		lost |= report_line(pipe, &line);
	}
	unread = input_close(input);
	if (unread)
		complain("%s: %zu bytes came too late, and were not read", input->name, unread);
	return !lost && !unread;
}

/* The client has vanished unless it quit, or we stop for a signal or for an error of our own. */
static bool client_vanished(const struct pipe *pipe)
{
	return !pipe->service.quit && !signals_count() && !pipe->input.failed && !output_failed();
}

bool stop_pipe(struct pipe *pipe, bool finished)
{
	struct service *service = &pipe->service;
	bool ok = !pipe->input.failed;
	size_t runs;

	run_late_lines(pipe);
	if (finished || service->state.path)
		guard_end_input(&service->guard);
	pipe->still_syncing = !unsynced_finish(&service->worker.unsynced, GRACE_NS);
	finish_output();
	runs = worker_stop(&service->worker, client_vanished(pipe));
	ok &= keep_timers(pipe, finished);
	/* What is still queued has been saved, and must not come twice. */
	output_abandon();
	ok &= close_input(pipe);

	report_summary(&service->report);
	if (runs)
		complain("%zu job%s taken and not finished, and will be retried", runs,
			 runs == 1 ? " was" : "s were");
	return ok && !service->report.errors;
}
