// SPDX-License-Identifier: GPL-2.0
/* "tickwheel run": the loop that decides when to take a job. Its parts are in runner/. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "command.h"
#include "jobs/job.h"
#include "runner/child.h"
#include "runner/outcome.h"
#include "runner/pool.h"
#include "runner/program.h"
#include "runner/throttle.h"
#include "time/clock.h"
#include "time/duration.h"
#include "util/signals.h"
#include "wheel/file.h"

/* With this much of the log unread, jobs wait. */
#define LOG_WINDOW	65536

/* A job whose earlier command is still going is looked at again after this long. */
#define OVERLAP_NS	NS_PER_S

/* Times here are on CLOCK_MONOTONIC, whatever the wheel's clock. */
struct runner {
	const struct options *options;
	struct tickwheel *wheel;
	struct pool pool;
	struct throttle throttle;
	uint64_t counted;	/* the runs that count towards --count */
	uint64_t idle_from;
	unsigned int signals;	/* how many we have acted on */
	bool exclusive;		/* no job may be taken until the pool is empty */
	bool removed;		/* the wheel's path leads nowhere */
	int error;		/* the errno of a take that failed for good, or 0 */
};

static uint64_t now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

static uint64_t time_until(uint64_t ns)
{
	uint64_t time = now();

	return ns > time ? ns - time : 0;
}

static void slow_down(struct runner *runner, int error)
{
	if (runner->throttle.limit == runner->throttle.most)
		complain("cannot start a command: %s; taking fewer jobs for a while",
			 strerror(error));
	throttle_shortage(&runner->throttle, runner->pool.running, now());
}

static void end_runs(struct runner *runner)
{
	const struct run *run;

	while ((run = pool_collect(&runner->pool))) {
		if (is_shortage(run->report->error)) {
			slow_down(runner, run->report->error);
			runner->counted--;
		} else {
			throttle_relief(&runner->throttle);
		}
		outcome_record(runner->wheel, runner->options, run);
		runner->idle_from = now();
	}
	if (!runner->pool.running)
		runner->exclusive = false;
}

/* The first stop signal only keeps us from taking jobs. A further SIGINT ends the commands. */
static void obey_signals(struct runner *runner)
{
	signals_read();
	if (signals_count() == runner->signals)
		return;
	if (signals_count() > 1 && signals_last() == SIGINT)
		pool_interrupt(&runner->pool);
	else if (!runner->signals && runner->pool.running && isatty(STDERR_FILENO))
		complain("waiting for the running commands; press Ctrl-C to end them");
	runner->signals = signals_count();
}

static bool is_stopping(const struct runner *runner)
{
	return signals_count() || runner->error ||
	       (runner->options->count && runner->counted == runner->options->count);
}

static bool has_room(const struct runner *runner)
{
	return !is_stopping(runner) && !runner->exclusive &&
	       runner->pool.running < runner->throttle.limit && output_backlog() < LOG_WINDOW;
}

/*
 * A job whose last run was lost may be what killed its worker. It runs alone, so that if it
 * does so again, no other job loses an attempt.
 */
static void start(struct runner *runner, struct run *run)
{
	outcome_begin(runner->wheel, run);
	/* A server that restarts offers the jobs of our commands again, before those have ended. */
	if (pool_has_name(&runner->pool, run)) {
		tickwheel_job_snooze(runner->wheel, &run->job, OVERLAP_NS, 0);
		return;
	}
	if (outcome_park_if_spent(runner->wheel, runner->options, run)) {
		runner->counted++;
		runner->idle_from = now();
		return;
	}
	runner->exclusive = run->job.flags & TICKWHEEL_JOB_LOST;
	if (runner->exclusive && runner->pool.running) {
		outcome_defer(runner->wheel, runner->options, run);
		return;
	}
	runner->counted++;
	pool_start(&runner->pool, run, runner->options);
}

/* Returns false if there was nothing to take. */
static bool take(struct runner *runner)
{
	struct run *run = pool_vacancy(&runner->pool);
	int result = tickwheel_job_take(runner->wheel, &run->job, 0, 0);

	if (result == -ENOENT && !runner->removed)
		complain("%s has been removed; waiting for it to be made again",
			 runner->options->operands[0]);
	runner->removed = result == -ENOENT;
	if (!result || runner->removed)
		return false;
	if (result > 0)
		start(runner, run);
	else if (is_shortage(-result))
		slow_down(runner, -result);
	else
		runner->error = -result;
	return true;
}

/*
 * A removed wheel's descriptor is always ready, and a served wheel has none while we are out of
 * descriptors. In both cases we try the wheel at intervals instead.
 */
static void await_event(const struct runner *runner, uint64_t ns)
{
	int wheel_fd = -1;

	if (has_room(runner) && !runner->removed)
		wheel_fd = tickwheel_fd(runner->wheel);
	if (has_room(runner) && wheel_fd < 0)
		ns = MIN(ns, TICKWHEEL_FOLLOW_NS);
	output_wait(wheel_fd, runner->pool.fd, howmany(MIN(ns, NS_PER_DAY), NS_PER_MS));
}

/* Returns false when the runner should exit. */
static bool turn(struct runner *runner)
{
	const struct options *options = runner->options;
	uint64_t wait_ns = pool_update(&runner->pool), idle_ns = TICKWHEEL_NEVER, rise_ns;

	/* Signals come first, because a command may have died of one that we were sent too. */
	obey_signals(runner);
	end_runs(runner);
	output_flush();
	if (is_stopping(runner) && !runner->pool.running)
		return false;

	throttle_update(&runner->throttle, now());
	if (has_room(runner) && take(runner))
		return true;
	if (GIVEN(options, IDLE) && !runner->pool.running && has_room(runner))
		idle_ns = time_until(runner->idle_from + options->idle_ns);
	if (!idle_ns)
		return false;
	rise_ns = time_until(runner->throttle.rise_ns);
	await_event(runner, MIN(wait_ns, MIN(idle_ns, rise_ns)));
	return true;
}

static void run_jobs(const struct options *options)
{
	struct runner runner = { .options = options };
	const char *wheel = options->operands[0];

	/* Without the dashes, we would take the command's options for ours. */
	if (options->after_dashes != options->operand_count - 1)
		usage_error(options->command, "expected WHEEL -- COMMAND...");
	if (GIVEN(options, SNOOZE_FOR) && !GIVEN(options, SNOOZE_ON))
		usage_error(options->command, "--snooze-for needs --snooze-on");
	program_check(options->operands[1]);
	file_await_replay(wheel, -1);
	runner.wheel = file_open(wheel, O_RDWR | O_CREAT, TICKWHEEL_UNTIL_CLOSE);
	job_warn_if_paused(runner.wheel, wheel);

	/* Standard output belongs to the commands. */
	output_redirect(STDERR_FILENO);
	output_never_block();
	signals_catch();
	pool_init(&runner.pool, options->jobs);
	throttle_init(&runner.throttle, options->jobs);
	runner.idle_from = now();
	while (turn(&runner))
		;
	if (runner.error)
		die(EXIT_FAILURE, "cannot take a job from %s: %s", wheel,
		    file_strerror(runner.wheel, runner.error));
}

const struct command run_command = {
	.name = "run",
	.operands = " WHEEL -- COMMAND...",
	.summary = "Run a command for each job that comes due",
	.details = "The job's data is its standard input, and its environment has TICKWHEEL_NAME,\n"
		   "TICKWHEEL_ATTEMPT, TICKWHEEL_COUNT and TICKWHEEL_DEADLINE, the Unix time at\n"
		   "which the run was due. Status 0 is done; after any other, by default the\n"
		   "job waits, twice as long each time. Each run is logged on standard error.\n"
		   "SIGTERM lets the commands finish. If a command fails or the runner is killed,\n"
		   "all that the command started is killed before its job runs again.\n"
		   WHEEL_HELP,
	.example = "tickwheel run mail --jobs 4 --timeout 1m -- ./send-mail",
	.takes = TAKES(JOBS) | TAKES(TIMEOUT) | TAKES(BACKOFF) | TAKES(MAX_ATTEMPTS) | TAKES(IDLE) |
		 TAKES(PARK_ON) | TAKES(SNOOZE_ON) | TAKES(SNOOZE_FOR) | TAKES(COUNT) | TAKES(JSON),
	.min_operands = 2,
	.max_operands = INT_MAX,
	.run = run_jobs,
};
