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
	uint64_t wait_ns;	/* the back-off or the snooze, or TICKWHEEL_NEVER */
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
	const char *schedule = tickwheel_job_schedule(&run->job);

	job_print_head(json, entry->event, &run->job);
	if (schedule)
		log_string(json, "due", job_date_label(run->date_ns, schedule).text);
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

/*
 * Completes @entry from @end, the result of a call that ended a run. The entry has the event and
 * the wait that are right if the run succeeded, or if its job waits again.
 */
static void note_end(struct entry *entry, int end)
{
	static const char *const events[] = {
		[TICKWHEEL_END_PARKED] = "parked",
		[TICKWHEEL_END_SKIPPED] = "skipped",
		[TICKWHEEL_END_CANCELLED] = "cancelled",
		[TICKWHEEL_END_SUPERSEDED] = "superseded",
	};

	/* Our runs have no lease, so only the loss of a server ends one behind our back. */
	if (end == -ESTALE || end == -ECONNRESET) {
		entry->event = "lost";
		entry->cause = end == -ESTALE ? "server-stopped" : "no-reply";
	} else if (must(end, "end a run") > TICKWHEEL_END_WAITS) {
		entry->event = events[end];
	} else {
		return;
	}
	entry->wait_ns = TICKWHEEL_NEVER;
}

/* With its own deadline, the job keeps its place among those that are due. */
static int give_back(struct tickwheel *wheel, const struct tickwheel_job *job)
{
	return tickwheel_job_snooze(wheel, job, job->deadline_ns, TICKWHEEL_ABSOLUTE);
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

/* Only a status that the command chose can snooze its job. */
static enum verdict verdict_of(const struct options *options, const struct run *run)
{
	const struct report *report = run->report;
	enum verdict verdict;

	if (report->ending || lost_supervisor(run) || report->status < 0 ||
	    !WIFEXITED(report->status))
		return VERDICT_FAIL;
	verdict = options->verdicts[WEXITSTATUS(report->status)];
	return report->error && verdict == VERDICT_SNOOZE ? VERDICT_FAIL : verdict;
}

/* Ends a run whose command did not succeed. Returns the result of that call. */
static int end_by_verdict(struct tickwheel *wheel, const struct options *options,
			  const struct run *run, struct entry *entry)
{
	struct tickwheel_policy policy = options_policy(options);
	enum verdict verdict = verdict_of(options, run);
	/* The library cuts a longer reason between two characters. */
	char reason[2 * TICKWHEEL_JOB_REASON_MAX];

	if (verdict == VERDICT_SNOOZE) {
		entry->event = "snoozed";
		entry->cause = "snooze-on";
		entry->wait_ns = options->snooze_ns;
		return tickwheel_job_snooze(wheel, &run->job, options->snooze_ns, 0);
	}
	entry->event = "retry";
	entry->cause = explain(options, run, reason, sizeof(reason));
	if (verdict == VERDICT_PARK) {
		entry->cause = "park-on";
		policy.backoff_ns = TICKWHEEL_NEVER;
	}
	return tickwheel_job_fail(wheel, &run->job, reason, &policy, &entry->wait_ns);
}

/* Returns the inode number of the wheel that the handle is on now, or 0 if that is removed. */
static ino_t live_inode(struct tickwheel *wheel)
{
	struct stat st;

	return !fstat(tickwheel_file(wheel), &st) && st.st_nlink ? st.st_ino : 0;
}

void outcome_begin(struct tickwheel *wheel, struct run *run)
{
	struct tickwheel_info info;
	/* The wheel may have been replaced by one on another clock, so we ask each time. */
	unsigned int clock = tickwheel_get_info(wheel, &info) ? TICKWHEEL_CLOCK_REALTIME :
								info.flags & CLOCK_FLAGS;

	run->date_ns = job_date(run->job.deadline_ns, clock);
	run->start_ns = clock_read(CLOCK_MONOTONIC);
	run->inode = live_inode(wheel);
}

void outcome_record(struct tickwheel *wheel, const struct options *options, const struct run *run)
{
	const struct report *report = run->report;
	bool succeeded = !report->status && !report->ending && !lost_supervisor(run);
	struct entry entry = {
		.event = succeeded ? "done" : "snoozed",
		.status = is_shortage(report->error) ? -1 : report->status,
		.cause = cause_of_snooze(report),
		.wait_ns = TICKWHEEL_NEVER,
	};
	bool removed = !run->inode || run->inode != live_inode(wheel);

	if (succeeded)
		note_end(&entry, tickwheel_job_done(wheel, &run->job));
	else if (entry.cause)
		note_end(&entry, give_back(wheel, &run->job));
	else
		note_end(&entry, end_by_verdict(wheel, options, run, &entry));

	/* The job may wait on its removed wheel, but nobody can take it from there. */
	if (!succeeded && removed) {
		entry.event = "cancelled";
		entry.wait_ns = TICKWHEEL_NEVER;
	}
	log_run(options->json, run, &entry);
}

static void log_unrun(bool json, const struct run *run, int end, const char *cause)
{
	struct entry entry = {
		.event = "snoozed",
		.status = -1,
		.cause = cause,
		.wait_ns = TICKWHEEL_NEVER,
	};

	note_end(&entry, end);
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
		log_unrun(options->json, run, end, "too-many-attempts");
	return end;
}

void outcome_defer(struct tickwheel *wheel, const struct options *options, const struct run *run)
{
	log_unrun(options->json, run, give_back(wheel, &run->job), "runs-alone");
}
