// SPDX-License-Identifier: GPL-2.0
/* Ending a run on the wheel as done, failed or snoozed, and logging what became of its job. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "jobs/print.h"
#include "runner/child.h"
#include "runner/outcome.h"
#include "time/clock.h"
#include "time/duration.h"
#include "util/signals.h"

/* The parts of a line of the log that depend on the outcome. Scripts rely on the words. */
struct entry {
	const char *event;
	int status;		/* as from wait(), or -1 if the command has none */
	const char *cause;	/* may be NULL */
	uint64_t wait_ns;	/* the back-off, or TICKWHEEL_NEVER */
};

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

static void log_run(bool json, const struct run *run, const struct entry *entry)
{
	job_print_head(json, entry->event, &run->job);
	if (entry->status >= 0 && WIFEXITED(entry->status))
		print(json ? ",\"status\":%d" : " status=%d", WEXITSTATUS(entry->status));
	else if (entry->status >= 0)
		print(json ? ",\"signal\":%d" : " signal=%d", WTERMSIG(entry->status));
	if (entry->cause)
		log_string(json, "cause", entry->cause);
	log_time(json, "took", clock_read(CLOCK_MONOTONIC) - run->start_ns);
	if (entry->wait_ns != TICKWHEEL_NEVER)
		log_time(json, "wait", entry->wait_ns);
	print_string(json ? "}\n" : "\n");
	output_flush();
}

/* @end is the result of a call that ended a run, and @waits the word for a job that waits. */
static const char *event_of(int end, const char *waits)
{
	switch (must(end, "end a run")) {
	case TICKWHEEL_END_PARKED:
		return "parked";
	case TICKWHEEL_END_SKIPPED:
		return "skipped";
	case TICKWHEEL_END_CANCELLED:
		return "cancelled";
	case TICKWHEEL_END_SUPERSEDED:
		return "superseded";
	default:
		return waits;
	}
}

/* With its own deadline, the job keeps its place among those that are due. */
static const char *snooze(struct tickwheel *wheel, const struct tickwheel_job *job)
{
	return event_of(tickwheel_job_snooze(wheel, job, job->deadline_ns, TICKWHEEL_ABSOLUTE),
			"snoozed");
}

static bool lost_supervisor(const struct run *run)
{
	return run->report->stage == STAGE_RUNNING;
}

/*
 * A service manager may send its stop signal to every process of the service. A shell, or
 * a program that catches the signal, reports it as a status of 128 plus its number.
 */
static bool stopped_with_runner(int status)
{
	int signal = WIFEXITED(status) ? WEXITSTATUS(status) - 128 : WTERMSIG(status);

	return signals_count() && (signal == SIGTERM || signal == SIGINT || signal == SIGHUP);
}

/* Returns the cause for the log if the run's end is not the job's fault, and otherwise NULL. */
static const char *cause_of_snooze(const struct report *report)
{
	if (is_shortage(report->error))
		return "not-started";
	if (report->ending == ENDING_INTERRUPT)
		return "interrupt";
	if (!report->ending && report->status > 0 && stopped_with_runner(report->status))
		return "stop";
	return NULL;
}

/* Writes why the run failed to @reason. Returns the cause for the log, or NULL. */
static const char *explain(const struct options *options, const struct run *run, char *reason,
			   size_t size)
{
	const struct report *report = run->report;
	int signal = WTERMSIG(lost_supervisor(run) ? run->supervisor_status : report->status);

	if (report->ending == ENDING_TIMEOUT) {
		snprintf(reason, size, "timed out after %s",
			 duration_exact(options->timeout_ns).text);
		return "timeout";
	}
	if (lost_supervisor(run)) {
		snprintf(reason, size, "its supervisor was killed by signal %d (%s)", signal,
			 strsignal(signal));
		return "supervisor-killed";
	}
	/* The runner has found the program, so what is missing is usually its interpreter. */
	if (report->error == ENOENT)
		snprintf(reason, size,
			 "cannot run '%s': it or its interpreter is missing; check its #! line, "
			 "also for a Windows line ending", options->operands[1]);
	else if (report->error)
		snprintf(reason, size, "cannot run '%s': %s", options->operands[1],
			 strerror(report->error));
	else if (WIFEXITED(report->status))
		snprintf(reason, size, "exit status %d", WEXITSTATUS(report->status));
	else
		snprintf(reason, size, "killed by signal %d (%s)", signal, strsignal(signal));
	return NULL;
}

static void fail(struct tickwheel *wheel, const struct options *options, const struct run *run,
		 struct entry *entry)
{
	struct tickwheel_policy policy = options_policy(options);
	/* The library cuts a longer reason between two characters. */
	char reason[2 * TICKWHEEL_JOB_REASON_MAX];
	uint64_t wait_ns;
	int end;

	entry->cause = explain(options, run, reason, sizeof(reason));
	end = tickwheel_job_fail(wheel, &run->job, reason, &policy, &wait_ns);
	entry->event = event_of(end, "retry");
	if (end == TICKWHEEL_END_WAITS)
		entry->wait_ns = wait_ns;
}

/* Returns the inode number of the wheel that the handle is on now, or 0 if that is removed. */
static ino_t live_inode(struct tickwheel *wheel)
{
	struct stat st;

	return !fstat(tickwheel_file(wheel), &st) && st.st_nlink ? st.st_ino : 0;
}

void outcome_begin(struct tickwheel *wheel, struct run *run)
{
	run->start_ns = clock_read(CLOCK_MONOTONIC);
	run->inode = live_inode(wheel);
}

void outcome_record(struct tickwheel *wheel, const struct options *options, const struct run *run)
{
	const struct report *report = run->report;
	struct entry entry = {
		.event = "done",
		.status = is_shortage(report->error) ? -1 : report->status,
		.cause = cause_of_snooze(report),
		.wait_ns = TICKWHEEL_NEVER,
	};
	bool succeeded = !report->status && !report->ending && !lost_supervisor(run);
	bool removed = !run->inode || run->inode != live_inode(wheel);

	if (succeeded)
		must(tickwheel_job_done(wheel, &run->job), "end a run");
	else if (entry.cause)
		entry.event = snooze(wheel, &run->job);
	else
		fail(wheel, options, run, &entry);

	/* The job may wait on its removed wheel, but nobody can take it from there. */
	if (!succeeded && removed) {
		entry.event = "cancelled";
		entry.wait_ns = TICKWHEEL_NEVER;
	}
	log_run(options->json, run, &entry);
}

static void log_unrun(bool json, const struct run *run, const char *event, const char *cause)
{
	struct entry entry = {
		.event = event,
		.status = -1,
		.cause = cause,
		.wait_ns = TICKWHEEL_NEVER,
	};

	log_run(json, run, &entry);
}

bool outcome_park_if_spent(struct tickwheel *wheel, const struct options *options,
			   const struct run *run)
{
	struct tickwheel_policy policy = options_policy(options);
	int end;

	/* Another job may have killed the runner, so this one is owed a run by itself. */
	if (run->job.flags & TICKWHEEL_JOB_LOST_TOGETHER)
		return false;
	end = tickwheel_job_park_if_spent(wheel, &run->job, &policy);
	if (end)
		log_unrun(options->json, run, event_of(end, "retry"), "too-many-attempts");
	return end;
}

void outcome_defer(struct tickwheel *wheel, const struct options *options, const struct run *run)
{
	log_unrun(options->json, run, snooze(wheel, &run->job), "runs-alone");
}
