// SPDX-License-Identifier: GPL-2.0
/*
 * A supervisor starts one command, enforces its timeout, and sees that nothing of a failed
 * run goes on beside the next one.
 *
 *	runner ---- supervisor ---- command ---- descendants, in any group or session
 *
 * It is a subreaper, so it can find every descendant. If the command fails or the runner
 * dies, it kills them all, and exits only when they have gone. Until then the job is not
 * offered again. A live runner waits for that exit before it ends the run. If the runner has
 * died, the wheel keeps its jobs leased until the last copy of its descriptor is closed
 * (TICKWHEEL_UNTIL_CLOSE), and the supervisor holds such a copy.
 *
 * The supervisor and the runner talk through a struct report, which is in memory that they
 * share, and each wakes the other with SIGCHLD. The supervisor writes the outcome there. The
 * runner counts interrupts there: an interrupt is its request to end the command early, which
 * it makes when it gets SIGINT after it has already been asked to stop.
 *
 * The supervisor has its own session and name and blocks every signal, so that a signal which
 * is meant for the runner does not end it too.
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

/* Whether we have begun to end the command. Its run then fails, whatever its exit status. */
static bool was_signalled(const struct report *report)
{
	return report->ending != ENDING_NONE;
}

static bool runner_is_alive(const struct supervisor *self)
{
	return getppid() == self->runner;
}

/*
 * Returns whether the command has ended, and if so puts its status in the report. This reaps
 * the orphans that have ended, but leaves the command a zombie. The zombie keeps its pid from
 * being reused, so a later signal to its process group cannot reach an unrelated process.
 */
static bool command_has_ended(struct supervisor *self)
{
	for (;;) {
		siginfo_t info = { 0 };

		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) || !info.si_pid)
			return false;
		if (info.si_pid == self->command.pid) {
			/*
			 * The report holds a status in the form that wait() gives: an exit code
			 * in the second byte, or the number of a fatal signal in the first.
			 */
			self->report->status = info.si_code == CLD_EXITED ?
					       info.si_status << 8 : info.si_status;
			return true;
		}
		waitpid(info.si_pid, NULL, 0);
	}
}

/*
 * Signals the command if its time is up or the runner has interrupted it. The first signal is
 * SIGTERM, and report->ending records its reason. SIGKILL follows after GRACE_NS, or at the
 * next interrupt. Returns how long it is until the next signal.
 */
static uint64_t enforce(struct supervisor *self)
{
	struct report *report = self->report;
	bool interrupted = report->interrupts != self->interrupts;
	uint64_t now = clock_read(CLOCK_MONOTONIC);

	if (interrupted || now >= self->signal_ns) {
		bool had_sigterm = was_signalled(report);

		child_signal(&self->command, had_sigterm ? SIGKILL : SIGTERM);
		self->signal_ns = had_sigterm ? TICKWHEEL_NEVER : now + GRACE_NS;
		if (!had_sigterm)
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
			return !self->report->status && !was_signalled(self->report);
		await_event(enforce(self));
	}
	return false;
}

static void kill_child(pid_t child, void *context __attribute__((unused)))
{
	reaper_kill(child);
}

/*
 * Kills the command and all that it started, and returns once they have gone. When a child of
 * ours dies we adopt its children, so the killing is repeated until we have no child left.
 */
static void kill_descendants(const struct supervisor *self, const char *name)
{
	uint64_t complain_ns = clock_read(CLOCK_MONOTONIC) + GRACE_NS;

	child_signal(&self->command, SIGKILL);
	while (reaper_reap_and_any_left()) {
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
 * A command that succeeds may leave processes running, such as a daemon, and they are allowed
 * to go on. If we exited, the runner would adopt them. It could not tell them from the orphans
 * of a killed supervisor, and would kill them along with those. So we stay as their parent
 * until they have all ended or the runner has.
 *
 * We first close every descriptor, so that we keep neither the wheel nor the runner's output
 * open. STAGE_LINGERING then tells the runner that the run is over, though we have not exited.
 * This function returns only if no process is left, or the descriptors cannot be closed.
 */
static void linger(const struct supervisor *self)
{
	if (!reaper_reap_and_any_left() || syscall(SYS_close_range, 0, ~0U, 0))
		return;
	self->report->stage = STAGE_LINGERING;
	kill(self->runner, SIGCHLD);
	while (runner_is_alive(self) && reaper_reap_and_any_left())
		await_event(TICKWHEEL_NEVER);
	/* The runner may have reused the report by now, so our caller must not write to it. */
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
		      const struct tickwheel_job *job, uint64_t date_ns)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, NAME);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGCHLD);

	self->signal_ns = clock_read(CLOCK_MONOTONIC) + (options->timeout_ns ?: TICKWHEEL_NEVER);
	if (!child_start(&self->command, options, job, date_ns, &self->report->error))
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
		       uint64_t date_ns, struct report *report)
{
	struct supervisor self = { .runner = getpid(), .report = report };
	pid_t pid;

	*report = (struct report) { .status = -1 };
	pid = fork();
	if (!pid) {
		supervise(&self, options, job, date_ns);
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
