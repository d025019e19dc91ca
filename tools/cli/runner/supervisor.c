// SPDX-License-Identifier: GPL-2.0
/*
 * A supervisor starts one command, enforces its timeout, and sees that nothing of a failed
 * run goes on beside the next one.
 *
 *	runner ---- supervisor ---- command ---- descendants, in any group or session
 *
 * It is a subreaper, so it can find every descendant. If the command fails or the runner
 * dies, it kills them all, and exits only when they have gone. The job is held until then:
 * a live runner waits for that exit before it ends the run, and a dead runner's runs last
 * while the supervisor has its copy of the wheel's descriptor (TICKWHEEL_UNTIL_CLOSE).
 *
 * It has its own session and name and blocks every signal, so that a signal which is meant
 * for the runner does not end it too.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner/child.h"
#include "runner/reaper.h"
#include "runner/supervisor.h"
#include "time/clock.h"

#define NAME		"tw-supervisor"

/* A command that we end has this long between SIGTERM and SIGKILL. */
#define GRACE_NS	(5 * NS_PER_S)

struct supervisor {
	pid_t runner;
	struct report *report;
	struct child command;
	uint64_t signal_ns;		/* when to signal the command next, on CLOCK_MONOTONIC */
	unsigned int interrupts;	/* how many we have acted on */
};

/* SIGCHLD stands for every event: a child's end, an interrupt and the runner's death. */
static void await_event(uint64_t ns)
{
	struct timespec timeout = { .tv_sec = NS_PER_DAY / NS_PER_S };
	sigset_t set;

	if (ns < NS_PER_DAY)
		timeout = (struct timespec) { .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigtimedwait(&set, NULL, &timeout);
}

static bool runner_is_alive(const struct supervisor *self)
{
	return getppid() == self->runner;
}

/* Reaps the orphans that have ended, but leaves the command a zombie for child_signal(). */
static bool command_has_ended(struct supervisor *self)
{
	for (;;) {
		siginfo_t info = { 0 };

		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) || !info.si_pid)
			return false;
		if (info.si_pid == self->command.pid) {
			self->report->status = info.si_code == CLD_EXITED ?
					       info.si_status << 8 : info.si_status;
			return true;
		}
		waitpid(info.si_pid, NULL, 0);
	}
}

/* Signals the command if it is time to. Returns how long it is until the next signal. */
static uint64_t enforce(struct supervisor *self)
{
	struct report *report = self->report;
	bool interrupted = report->interrupts != self->interrupts;
	uint64_t now = clock_read(CLOCK_MONOTONIC);

	if (interrupted || now >= self->signal_ns) {
		child_signal(&self->command, report->ending ? SIGKILL : SIGTERM);
		self->signal_ns = report->ending ? TICKWHEEL_NEVER : now + GRACE_NS;
		if (!report->ending)
			report->ending = interrupted ? ENDING_INTERRUPT : ENDING_TIMEOUT;
		self->interrupts += interrupted;
	}
	return report->interrupts != self->interrupts ? 0 : self->signal_ns - now;
}

/* Returns whether the command succeeded while the runner was there to record it. */
static bool await_command(struct supervisor *self)
{
	while (runner_is_alive(self)) {
		if (command_has_ended(self))
			return !self->report->status && !self->report->ending;
		await_event(enforce(self));
	}
	return false;
}

static void kill_child(pid_t child, void *context __attribute__((unused)))
{
	reaper_kill(child);
}

static void kill_descendants(const struct supervisor *self, const char *name)
{
	uint64_t complain_ns = clock_read(CLOCK_MONOTONIC) + GRACE_NS;

	child_signal(&self->command, SIGKILL);
	while (reaper_reap()) {
		reaper_scan(kill_child, NULL);
		if ((uint64_t)clock_read(CLOCK_MONOTONIC) >= complain_ns) {
			complain("cannot kill all that the job '%s' started; it is held until "
				 "the children of process %d have gone", name, getpid());
			complain_ns = TICKWHEEL_NEVER;
		}
		await_event(REAPER_RESCAN_NS);
	}
}

/*
 * What a successful command leaves running may go on. If the runner adopted it, the runner
 * could not tell it from the orphans of a killed supervisor. So we stay as its parent, with
 * no descriptors, for as long as the runner lives.
 */
static void linger(const struct supervisor *self)
{
	if (!reaper_reap() || syscall(SYS_close_range, 0, ~0U, 0))
		return;
	self->report->stage = STAGE_LINGERING;
	kill(self->runner, SIGCHLD);
	while (runner_is_alive(self) && reaper_reap())
		await_event(TICKWHEEL_NEVER);
	/* The report may be another supervisor's by now. */
	_exit(0);
}

/*
 * "pkill -f" matches the arguments, so we overwrite them. They lie in one block, which ends
 * with the last operand. Call this only once the command has its own copy.
 */
static void rename_arguments(const struct options *options)
{
	char *start = program_invocation_name;
	char *end = strchr(options->operands[options->operand_count - 1], '\0');

	memset(start, 0, end - start);
	snprintf(start, end - start, NAME);
}

static void supervise(struct supervisor *self, const struct options *options,
		      const struct tickwheel_job *job)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, NAME);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGCHLD);

	self->signal_ns = clock_read(CLOCK_MONOTONIC) + (options->timeout_ns ?: TICKWHEEL_NEVER);
	if (!child_start(&self->command, options->operands + 1, job, &self->report->error))
		return;
	rename_arguments(options);
	if (await_command(self)) {
		child_release(&self->command);
		linger(self);
	} else {
		kill_descendants(self, job->name);
	}
}

pid_t supervisor_start(const struct options *options, const struct tickwheel_job *job,
		       struct report *report)
{
	struct supervisor self = { .runner = getpid(), .report = report };
	pid_t pid;

	*report = (struct report) { .status = -1 };
	pid = fork();
	if (!pid) {
		supervise(&self, options, job);
		report->stage = STAGE_ENDED;
		_exit(0);
	}
	if (pid > 0)
		return pid;
	report->error = errno;
	report->stage = STAGE_ENDED;
	return 0;
}

void supervisor_interrupt(pid_t supervisor, struct report *report)
{
	report->interrupts++;
	kill(supervisor, SIGCHLD);
}
