// SPDX-License-Identifier: GPL-2.0
/*
 * Starting a job's command.
 *
 * A tripwire ties the command to its supervisor's life, in case the runner is killed at
 * the same time and nobody is left to clear up. It is a pipe that only the supervisor has
 * open, and whose SIGIO is set to be a SIGKILL for the command's process group.
 * PR_SET_PDEATHSIG would reach only the group's first process.
 *
 * A dying process's files are released from the highest descriptor down. The wheel is
 * opened first, so the group is killed before the wheel offers the job again.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runner/child.h"
#include "time/clock.h"
#include "time/duration.h"
#include "util/output.h"
#include "util/signals.h"

/* A shell gives the same statuses. */
#define STATUS_CANNOT_RUN	126
#define STATUS_NOT_FOUND	127

bool is_shortage(int error)
{
	return error == EAGAIN || error == ENOMEM || error == EMFILE || error == ENFILE;
}

/* Whichever end is closed first, the other raises the signal. */
static bool arm(const int tripwire[2])
{
	for (int i = 0; i < 2; i++)
		if (fcntl(tripwire[i], F_SETOWN, -getpid()) ||
		    fcntl(tripwire[i], F_SETSIG, SIGKILL) || fcntl(tripwire[i], F_SETFL, O_ASYNC))
			return false;
	return true;
}

static bool set_number(const char *name, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	return !setenv(name, text, 1);
}

/* With no timeout, a value that came from an outer runner must not reach the command. */
static bool set_times(const struct options *options, uint64_t date_ns)
{
	if (!set_number("TICKWHEEL_DEADLINE", date_ns / NS_PER_S))
		return false;
	if (!options->timeout_ns)
		return !unsetenv("TICKWHEEL_TIMEOUT_AT");
	return set_number("TICKWHEEL_TIMEOUT_AT",
			  (clock_read(CLOCK_REALTIME) + options->timeout_ns) / NS_PER_S);
}

/* Any pipe holds a page, and so any job's data. */
static bool feed(const struct tickwheel_job *job)
{
	int ends[2];

	return !pipe2(ends, O_CLOEXEC) &&
	       write(ends[1], job->data, job->data_size) == (ssize_t)job->data_size &&
	       dup2(ends[0], STDIN_FILENO) >= 0 && !fcntl(STDIN_FILENO, F_SETFD, 0);
}

/* If the supervisor is dead already, the exec closes the tripwire's last copy. */
static _Noreturn void execute(const struct child *child, const struct options *options,
			      const struct tickwheel_job *job, uint64_t date_ns, int *error)
{
	char *const *argv = options->operands + 1;

	if (setsid() >= 0 && arm(child->tripwire) && feed(job) &&
	    !setenv("TICKWHEEL_NAME", job->name, 1) &&
	    set_number("TICKWHEEL_ATTEMPT", job->attempts) &&
	    set_number("TICKWHEEL_COUNT", job->count) && set_times(options, date_ns)) {
		signals_restore();
		execvp(argv[0], argv);
	}
	*error = errno;
	if (!is_shortage(*error))
		complain("cannot run '%s': %s", argv[0], strerror(*error));
	_exit(*error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

bool child_start(struct child *child, const struct options *options,
		 const struct tickwheel_job *job, uint64_t date_ns, int *error)
{
	child->pid = pipe2(child->tripwire, O_CLOEXEC) ? -1 : fork();
	if (!child->pid)
		execute(child, options, job, date_ns, error);
	if (child->pid < 0)
		*error = errno;
	return child->pid > 0;
}

void child_signal(const struct child *child, int signal)
{
	/* The child may not have made its group yet. */
	if (kill(-child->pid, signal))
		kill(child->pid, signal);
}

void child_release(const struct child *child)
{
	for (int i = 0; i < 2; i++)
		fcntl(child->tripwire[i], F_SETFL, 0);
}
