// SPDX-License-Identifier: GPL-2.0
/* The main loop of "tickwheel pipe". It decides when to read, to work and to wait. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "pipe/loop.h"
#include "time/clock.h"
#include "util/signals.h"
#include "wheel/device.h"
#include "wheel/file.h"

/* We handle this many lines or timers, and then poll the wheel again. */
#define TURN		2048

/* With this much output queued, events wait in the wheel. They cost nothing there. */
#define EVENTS_WINDOW	(1024 * 1024)

/* With this much queued, a listing or a file's lines wait, so that they delay no event much. */
#define BULK_WINDOW	65536

/* At the backlog's limit, a client that takes nothing for this long is stuck in a write. */
#define PATIENCE_NS	(5 * NS_PER_S)

/* Events wait this long for the next overdue line, and at most this long for all of them. */
#define LINGER_NS	(5 * NS_PER_MS)
#define MAX_LINGER_NS	(50 * NS_PER_MS)

/* Whether the output has room for a turn of work. */
static bool has_room(const struct pipe *pipe)
{
	const struct service *service = &pipe->service;
	size_t window = service->timers.budget.backlog;

	if (service->timers.due.count) {
		/* A client's line does not wait for it to read the events before. */
		if (pipe->input.is_file || !input_backlog(&pipe->input))
			window = EVENTS_WINDOW;
	} else if (service_is_listing(service) || pipe->input.is_file) {
		window = BULK_WINDOW;
	}
	return output_backlog() < window;
}

static bool has_work(const struct pipe *pipe)
{
	return service_busy(&pipe->service) ||
	       (!pipe->service.quit && input_backlog(&pipe->input));
}

static bool can_fire(const struct pipe *pipe)
{
	const struct service *service = &pipe->service;
	const struct timers *timers = &service->timers;

	if (service->quit)
		return false;
	/* A job is no use to a client that can never finish it. */
	if (service->worker.active)
		return worker_is_waiting(&service->worker) && pipe->input.fd >= 0;
	return timers->clock != TICKWHEEL_CLOCK_MANUAL && timers->names.count > timers->never;
}

static void work(struct pipe *pipe)
{
	struct service *service = &pipe->service;
	struct line line;

	for (size_t done = 0; done < TURN && !output_closed(); done++) {
		if (service_busy(service))
			done += service_step(service);
		else if (!service->quit && input_line(&pipe->input, &line))
			service_line(service, &line);
		else
			break;
	}
	batch_flush(&service->batch);
	if (!service->listing.stage)
		timers_trim(&service->timers);
}

static int milliseconds(int64_t ns)
{
	return ns / NS_PER_MS + 1;
}

/*
 * A client may add overdue timers in several writes. We wait a little for the rest, so
 * that they all print by deadline. Returns how many milliseconds to leave the wheel
 * alone, or 0.
 */
static int linger(struct pipe *pipe)
{
	int64_t now;

	if (!pipe->service.batch.catching_up && !pipe->linger_from)
		return 0;
	now = clock_read(CLOCK_MONOTONIC);
	pipe->linger_from = pipe->linger_from ?: now;
	if (pipe->service.batch.catching_up)
		pipe->linger_until = now + LINGER_NS;
	pipe->service.batch.catching_up = false;
	if (now < pipe->linger_until && now < pipe->linger_from + (int64_t)MAX_LINGER_NS)
		return milliseconds(pipe->linger_until - now);
	pipe->linger_from = 0;
	return 0;
}

/* Returns the shorter of two timeouts, of which -1 is the longest. */
static int shorter(int one_ms, int other_ms)
{
	return one_ms < 0 || (other_ms >= 0 && other_ms < one_ms) ? other_ms : one_ms;
}

static void refuse_lines(struct pipe *pipe)
{
	struct line line;

	while (input_line(&pipe->input, &line))
		if ((line.text.len || !line.last) && !pipe->refused++)
			complain("%s, line %" PRIu64 ": refusing lines until the output is read",
				 pipe->input.name, pipe->input.lines.number);
}

static void stop_refusing(struct pipe *pipe)
{
	uint64_t last = pipe->input.lines.number, first = last - pipe->refused + 1;
	char message[MESSAGE_SIZE];

	pipe->refuse_at = 0;
	if (!pipe->refused)
		return;
	snprintf(message, sizeof(message),
		 "lines %" PRIu64 " to %" PRIu64 " were refused: the backlog was at its limit of "
		 "%zu MiB; read while you write, or raise --backlog",
		 first, last, pipe->service.timers.budget.backlog >> 20);
	unsynced_hold_reply(&pipe->service.worker.unsynced, first);
	report_error(&pipe->service.report, first, pipe->refused, text_of(""), ENOBUFS, message);
	pipe->refused = 0;
}

/*
 * Without room to work, input is still read and kept: its writer may be our
 * reader, stuck in a write. At the limit it is left unread, which holds back a
 * client that is only slow. One that stays stuck is freed by refusing its lines.
 * Returns how many milliseconds to leave the input alone, or 0.
 */
static int hold_back(struct pipe *pipe)
{
	size_t backlog = output_backlog() + input_backlog(&pipe->input);
	int64_t now;

	/* A client is not stuck if all that it has yet to read is waiting for the disk. */
	if (pipe->written != output_written() || (output_backlog() && !output_ready()))
		stop_refusing(pipe);
	if (!pipe->refuse_at && (backlog < pipe->service.timers.budget.backlog || has_room(pipe) ||
				 pipe->input.is_file || pipe->input.fd < 0))
		return 0;

	now = clock_read(CLOCK_MONOTONIC);
	if (!pipe->refuse_at) {
		pipe->refuse_at = now + PATIENCE_NS;
		pipe->written = output_written();
	}
	if (now < pipe->refuse_at)
		return milliseconds(pipe->refuse_at - now);
	refuse_lines(pipe);
	return 0;
}

static bool is_finished(struct pipe *pipe)
{
	if (output_backlog() || service_busy(&pipe->service) || can_fire(pipe))
		return false;
	if (pipe->service.quit)
		return true;
	return input_exhausted(&pipe->input) &&
	       (pipe->input.fd < 0 || (!pipe->follow && !pipe->service.worker.runs.count));
}

/* Returns false if it was stopped: by a signal, the loss of its reader, or a failed read. */
static bool serve(struct pipe *pipe)
{
	struct timers *timers = &pipe->service.timers;
	struct worker *worker = &pipe->service.worker;
	struct input *input = &pipe->input;

	for (;;) {
		bool timing, retrying, reading, runnable;
		unsigned int ready;
		int pause_ms, linger_ms, timeout_ms, wheel_fd = -1;
		struct line line;

		/* Drop the lines after a quit, unless they may be from a FIFO's other writers. */
		while (pipe->service.quit && !input->is_fifo && input_line(input, &line))
			;
		output_flush();
		if (output_closed() || signals_count() || input->failed)
			return false;
		pause_ms = hold_back(pipe);
		if (is_finished(pipe))
			return true;

		linger_ms = linger(pipe);
		runnable = has_work(pipe) && has_room(pipe);
		reading = !pause_ms && !((runnable || input->is_file) && input_backlog(input));
		timing = can_fire(pipe) && !timers->due.count && !linger_ms &&
			 output_backlog() < EVENTS_WINDOW;
		/* A removed wheel always polls as ready, so we try its path at intervals. */
		retrying = timing && worker->out_of_reach;
		timeout_ms = retrying ? milliseconds(TICKWHEEL_FOLLOW_NS) :
					linger_ms ?: pause_ms ?: -1;
		timeout_ms = shorter(timeout_ms, unsynced_start(&worker->unsynced));
		if (timing && !retrying)
			wheel_fd = must(tickwheel_fd(timers->wheel), "wait for the wheel");
		ready = output_wait_three(wheel_fd, reading ? input->fd : -1,
					  unsynced_fd(&worker->unsynced),
					  runnable ? 0 : timeout_ms);
		if (ready & WAIT_THIRD)
			unsynced_collect(&worker->unsynced);
		if (retrying || (ready & WAIT_FIRST && worker->active))
			service_offer(&pipe->service);
		else if (ready & WAIT_FIRST)
			timers_collect(timers);
		if (ready & WAIT_SECOND)
			input_read(input);
		if (!pipe->refused && has_room(pipe))
			work(pipe);
	}
}

static struct tickwheel *open_wheel(const struct options *options)
{
	struct options local = *options;

	if (!options->wheel && (GIVEN(options, BACKOFF) || GIVEN(options, MAX_ATTEMPTS)))
		usage_error(options->command, "--backoff and --max-attempts need --wheel");
	if (!options->wheel)
		return device_open(options);
	if (options->state)
		usage_error(options->command, "--state is for timers; a job wheel keeps its jobs");
	if (!GIVEN(options, LOCAL))
		return file_open_wheel(options, options->wheel, O_RDWR | O_CREAT);
	/* A job wheel for tests is on the same clock as a file would be. */
	local.config.flags |= TICKWHEEL_JOBS | (file_config(options).flags & CLOCK_FLAGS);
	return device_open(&local);
}

static bool has_journal(struct tickwheel *wheel)
{
	struct tickwheel_journal_info journal;

	return !tickwheel_job_get_journal(wheel, &journal) &&
	       journal.state != TICKWHEEL_JOURNAL_NONE;
}

/*
 * With a journal, we open the wheel again so that its calls do not wait, and sync by ourselves.
 * Any other wheel keeps a handle that waits, in case its mount is given a journal later.
 */
static void start_service(struct service *service, const struct options *options)
{
	struct tickwheel *wheel = open_wheel(options);
	bool journalled = options->wheel && has_journal(wheel);
	struct options no_sync = *options;

	if (journalled) {
		tickwheel_close(wheel);
		no_sync.config.flags |= TICKWHEEL_NO_SYNC;
		wheel = open_wheel(&no_sync);
	}
	service_init(service, wheel, options);
	if (journalled)
		unsynced_init(&service->worker.unsynced, wheel, &service->report,
			      &service->worker.runs);
}

void loop_run(const struct options *options)
{
	const char *path = options->operand_count ? options->operands[0] : "-";
	/* It is static because the thread that syncs lives on until the process ends. */
	static struct pipe pipe;
	bool finished, ok;

	pipe.follow = GIVEN(options, FOLLOW);
	input_open(&pipe.input, strcmp(path, "-") ? path : NULL);
	if (pipe.follow && !pipe.input.is_fifo)
		usage_error(options->command, "--follow needs a named FIFO; %s is not one",
			    pipe.input.name);
	start_service(&pipe.service, options);

	output_never_block();
	signals_catch();
	if (options->state) {
		state_open(&pipe.service.state, options->state, &pipe.service.timers);
		load_state(&pipe.service);
	}
	pipe.service.report.source = pipe.input.name;
	finished = serve(&pipe);
	stop_refusing(&pipe);
	ok = stop_pipe(&pipe, finished);
	/* This fails the runs of a client that vanished. The exit would count them as our death. */
	if (!pipe.still_syncing)
		tickwheel_close(pipe.service.timers.wheel);

	/* With nowhere to save, a signal is no orderly end, and the parent should see that. */
	if (!finished && signals_count() && !options->state) {
		signals_restore();
		raise(signals_last());
	}
	if (!ok)
		exit(EXIT_FAILURE);
	if (pipe.service.report.unsynced && !output_failed())
		exit(EXIT_UNSYNCED);
}
