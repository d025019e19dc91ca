// SPDX-License-Identifier: GPL-2.0
/* "tickwheel run": take a job, run the command, and finish, retry or park the job. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"
#include "jobs/print.h"
#include "runner/child.h"
#include "time/clock.h"
#include "time/duration.h"
#include "util/signals.h"
#include "wheel/file.h"

/* From SIGTERM to SIGKILL, for a command that we end. */
#define GRACE_NS	(5 * NS_PER_S)
#define MAX_BACKOFF_NS	(3600 * NS_PER_S)

/* How often an idle runner looks whether its wheel was removed. */
#define LOOK_NS		(10 * NS_PER_S)

/* With this much of the log unread, jobs wait. */
#define LOG_WINDOW	65536

/* Times here are on CLOCK_MONOTONIC, whatever the wheel's clock. */
struct run {
	struct tickwheel_job job;
	struct child child;
	uint64_t start_ns;
	uint64_t signal_ns;	/* when to send the next signal; may be never */
	const char *ended;	/* why we sent the first; else NULL */
};

struct runner {
	const struct options *options;
	struct tickwheel *wheel;
	int watch;		/* from child_watch() */
	struct run *runs;	/* as many as --jobs */
	size_t running;
	uint64_t taken;
	uint64_t idle_from;
	unsigned int signals;	/* how many we have acted on */
	bool removed;
};

static uint64_t now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* It doubles with each attempt. Up to half as much again parts jobs that failed together. */
static uint64_t backoff(uint64_t first_ns, uint32_t attempts)
{
	uint64_t ns = first_ns;

	while (ns && ns < MAX_BACKOFF_NS && attempts-- > 1)
		ns = 2 * ns < MAX_BACKOFF_NS ? 2 * ns : MAX_BACKOFF_NS;
	ns += (uint64_t)(ns / 2 * drand48());
	return ns < TICKWHEEL_NEVER ? ns : TICKWHEEL_NEVER - 1;
}

static void log_string(bool json, const char *key, const char *value)
{
	print(json ? ",\"%s\":\"%s\"" : " %s=%s", key, value);
}

static void log_time(bool json, const char *key, uint64_t ns)
{
	if (json)
		print(",\"%s_ns\":%" PRIu64, key, ns);
	else
		log_string(json, key, duration_rough(ns).text);
}

/* A negative @status stands for a command that never ran. */
static void log_run(bool json, const char *event, const struct run *run, int status,
		    uint64_t wait_ns)
{
	job_print_head(json, event, &run->job);
	if (status >= 0 && WIFEXITED(status))
		print(json ? ",\"status\":%d" : " status=%d", WEXITSTATUS(status));
	else if (status >= 0)
		print(json ? ",\"signal\":%d" : " signal=%d", WTERMSIG(status));
	if (run->ended)
		log_string(json, "cause", run->ended);
	log_time(json, "took", now() - run->start_ns);
	if (wait_ns != TICKWHEEL_NEVER)
		log_time(json, "wait", wait_ns);
	print_string(json ? "}\n" : "\n");
	output_flush();
}

static void finish(struct runner *runner, const struct run *run, int status)
{
	const struct options *options = runner->options;
	const struct tickwheel_job *job = &run->job;
	uint64_t wait_ns = TICKWHEEL_NEVER;
	const char *event = "done";
	int err;

	if (!status && !run->ended) {
		err = tickwheel_job_done(runner->wheel, job);
	} else if (options->max_attempts && job->attempts >= options->max_attempts) {
		/* A periodic job is not parked: its next period is waiting. */
		event = job->interval_ns ? "skipped" : "parked";
		err = tickwheel_job_retry(runner->wheel, job, TICKWHEEL_NEVER, 0);
	} else {
		event = "retry";
		wait_ns = backoff(options->backoff_ns, job->attempts);
		err = tickwheel_job_retry(runner->wheel, job, wait_ns, 0);
	}
	must(err, "end a run");
	log_run(options->json, event, run, status, wait_ns);
	runner->idle_from = now();
}

/* With 0, a run that is free. */
static struct run *find_run(const struct runner *runner, pid_t pid)
{
	for (size_t i = 0; i < runner->options->jobs; i++)
		if (runner->runs[i].child.pid == pid)
			return &runner->runs[i];
	return NULL;
}

static void collect(struct runner *runner)
{
	int status;
	pid_t pid;

	while ((pid = child_ended(runner->watch, &status))) {
		struct run *run = find_run(runner, pid);

		if (!run) {
			/* An orphan that came to us as the first process of a container. */
			waitpid(pid, NULL, 0);
			continue;
		}
		/* Nothing of a failed attempt may go on beside the next. */
		child_collect(&run->child, status || run->ended);
		runner->running--;
		finish(runner, run, status);
	}
}

static void start(struct runner *runner, struct run *run)
{
	const struct options *options = runner->options;
	int err;

	run->start_ns = now();
	run->signal_ns = run->start_ns + (options->timeout_ns ?: TICKWHEEL_NEVER);
	run->ended = NULL;
	/* Its last attempt was never ended, so it may well be what kills its runners. */
	if (options->max_attempts && run->job.attempts > options->max_attempts) {
		run->ended = "too-many-attempts";
		finish(runner, run, -1);
		return;
	}

	err = child_start(&run->child, options->operands + 1, &run->job);
	if (!err) {
		runner->running++;
		return;
	}
	complain("cannot start a command: %s", strerror(-err));
	run->ended = "not-started";
	finish(runner, run, -1);
}

static bool is_stopping(const struct runner *runner)
{
	return signals_count() ||
	       (runner->options->count && runner->taken == runner->options->count);
}

static bool has_room(const struct runner *runner)
{
	return !is_stopping(runner) && runner->running < runner->options->jobs &&
	       output_backlog() < LOG_WINDOW;
}

/* Returns whether there was a job. */
static bool take(struct runner *runner)
{
	struct run *run = find_run(runner, 0);

	if (!must(tickwheel_job_take(runner->wheel, &run->job, 0, 0), "take a job"))
		return false;
	runner->taken++;
	start(runner, run);
	return true;
}

/* Signals the commands that are out of time. Returns when the next will be. */
static uint64_t enforce(struct runner *runner)
{
	bool impatient = runner->signals && signals_count() > runner->signals &&
			 signals_last() == SIGINT;
	uint64_t time = now(), next = TICKWHEEL_NEVER;

	if (signals_count() && !runner->signals && runner->running && isatty(STDERR_FILENO))
		complain("waiting for the running commands; press Ctrl-C to end them");
	runner->signals = signals_count();

	for (size_t i = 0; i < runner->options->jobs; i++) {
		struct run *run = &runner->runs[i];

		if (!run->child.pid)
			continue;
		if (impatient || time >= run->signal_ns) {
			child_signal(&run->child, run->ended ? SIGKILL : SIGTERM);
			run->signal_ns = run->ended ? TICKWHEEL_NEVER : time + GRACE_NS;
			run->ended = run->ended ?: impatient ? "interrupt" : "timeout";
		}
		if (run->signal_ns < next)
			next = run->signal_ns;
	}
	return next;
}

/* A put would then make another wheel of the same name, and we would wait for ever. */
static void warn_if_removed(struct runner *runner)
{
	struct stat st;

	if (runner->removed || fstat(tickwheel_fd(runner->wheel), &st) || st.st_nlink)
		return;
	runner->removed = true;
	complain("warning: %s has been removed; restart this runner to see new jobs",
		 runner->options->operands[0]);
}

static void sleep_until(struct runner *runner, uint64_t until)
{
	uint64_t time = now(), ns = until > time ? until - time : 0;

	if (!output_wait(has_room(runner) ? tickwheel_fd(runner->wheel) : -1, runner->watch,
			 ((ns < LOOK_NS ? ns : LOOK_NS) + NS_PER_MS - 1) / NS_PER_MS))
		warn_if_removed(runner);
}

/* Returns false at the end. */
static bool turn(struct runner *runner)
{
	const struct options *options = runner->options;
	uint64_t until;
	bool idle;

	collect(runner);
	signals_read();
	until = enforce(runner);
	output_flush();
	if (is_stopping(runner) && !runner->running)
		return false;

	if (has_room(runner) && take(runner))
		return true;
	idle = GIVEN(options, IDLE) && !runner->running && has_room(runner);
	if (idle)
		until = runner->idle_from + options->idle_ns;
	if (idle && now() >= until)
		return false;
	sleep_until(runner, until);
	return true;
}

static void run_jobs(const struct options *options)
{
	struct runner runner = { .options = options };

	/* Or we would take the command's options for ours. */
	if (options->after_dashes != options->operand_count - 1)
		usage_error(options->command, "expected WHEEL -- COMMAND...");
	child_check_program(options->operands[1]);
	runner.wheel = file_open(options->operands[0], O_RDWR | O_CREAT, 0);

	/* Standard output is the commands'. */
	output_redirect(STDERR_FILENO);
	output_never_block();
	signals_catch();
	srand48(now() ^ getpid());
	runner.runs = must_have(calloc(options->jobs, sizeof(*runner.runs)));
	runner.watch = child_watch();
	runner.idle_from = now();
	while (turn(&runner))
		;
}

const struct command run_command = {
	.name = "run",
	.operands = " WHEEL -- COMMAND...",
	.summary = "Run a command for each job that comes due",
	.details = "The job's data is its standard input, and its environment has TICKWHEEL_NAME,\n"
		   "TICKWHEEL_ATTEMPT and TICKWHEEL_COUNT. Status 0 is done; after any other, the\n"
		   "job waits, twice as long each time. Each run is logged on standard error.\n"
		   "SIGTERM lets the commands finish. If the runner is killed, they die too.\n"
		   WHEEL_HELP,
	.example = "tickwheel run mail --jobs 4 --timeout 1m -- ./send-mail",
	.takes = TAKES(JOBS) | TAKES(TIMEOUT) | TAKES(BACKOFF) | TAKES(MAX_ATTEMPTS) | TAKES(IDLE) |
		 TAKES(COUNT) | TAKES(JSON),
	.min_operands = 2,
	.max_operands = INT_MAX,
	.run = run_jobs,
};
