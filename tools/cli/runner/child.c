// SPDX-License-Identifier: GPL-2.0
/*
 * A tripwire ties each command to the runner's life. It is a pipe that only the
 * runner has open, and whose SIGIO is set to be a SIGKILL for the command's group.
 * So the kernel kills the whole group however the runner ends; PR_SET_PDEATHSIG
 * would reach only its first process.
 *
 * A dying process's files are released from the highest descriptor down. The wheel
 * is opened first, so the groups are killed before it offers their jobs again.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner/child.h"
#include "util/output.h"
#include "util/signals.h"

/* As a shell has them. */
#define STATUS_CANNOT_RUN	126
#define STATUS_NOT_FOUND	127

static bool is_program(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode) && !access(path, X_OK);
}

static bool is_on_path(const char *program)
{
	const char *dir = getenv("PATH") ?: "/bin:/usr/bin", *end;
	char path[PATH_MAX];

	for (;; dir = end + 1) {
		end = strchrnul(dir, ':');
		snprintf(path, sizeof(path), "%.*s%s%s", (int)(end - dir), dir,
			 end > dir ? "/" : "", program);
		if (is_program(path))
			return true;
		if (!*end)
			return false;
	}
}

/* A mistake here would otherwise use up the attempts of every job. */
void child_check_program(const char *program)
{
	bool is_path = strchr(program, '/');

	if (is_path ? is_program(program) : is_on_path(program))
		return;
	if (is_path && !access(program, F_OK))
		die(EXIT_FAILURE, "cannot run '%s': it is not an executable file; see chmod +x",
		    program);
	die(EXIT_FAILURE, "cannot run '%s': there is no such program%s", program,
	    strchr(program, ' ') ? "; no shell is used, so write sh -c '...' for one" : "");
}

void child_signal(const struct child *child, int signal)
{
	/* It may be yet to make its group. */
	if (kill(-child->pid, signal))
		kill(child->pid, signal);
}

int child_watch(void)
{
	sigset_t set;
	int fd;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	/* If it is ignored, statuses are thrown away. */
	signal(SIGCHLD, SIG_DFL);
	fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (fd < 0 || sigprocmask(SIG_BLOCK, &set, NULL))
		die(EXIT_FAILURE, "cannot watch over commands: %m");
	return fd;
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

/* Any pipe holds a page, and so any job's data. */
static bool feed(const struct tickwheel_job *job)
{
	int ends[2];

	return !pipe2(ends, O_CLOEXEC) &&
	       write(ends[1], job->data, job->data_size) == (ssize_t)job->data_size &&
	       dup2(ends[0], STDIN_FILENO) >= 0 && !fcntl(STDIN_FILENO, F_SETFD, 0);
}

/* If the runner is dead already, the exec closes the tripwire's last copy. */
static _Noreturn void execute(const struct child *child, char *const *argv,
			      const struct tickwheel_job *job)
{
	int error;

	if (setsid() >= 0 && arm(child->tripwire) && feed(job) &&
	    !setenv("TICKWHEEL_NAME", job->name, 1) &&
	    set_number("TICKWHEEL_ATTEMPT", job->attempts) &&
	    set_number("TICKWHEEL_COUNT", job->count)) {
		signals_restore();
		execvp(argv[0], argv);
	}
	error = errno;
	complain("cannot run '%s': %s", argv[0], strerror(error));
	_exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int child_start(struct child *child, char *const *argv, const struct tickwheel_job *job)
{
	pid_t pid;
	int err;

	if (pipe2(child->tripwire, O_CLOEXEC))
		return -errno;
	pid = fork();
	if (!pid)
		execute(child, argv, job);
	if (pid > 0) {
		child->pid = pid;
		return 0;
	}
	err = -errno;
	close(child->tripwire[0]);
	close(child->tripwire[1]);
	return err;
}

/* The command stays a zombie until it is collected, so that its group's number is not reused. */
pid_t child_ended(int watch, int *status)
{
	struct signalfd_siginfo pending;
	siginfo_t info = { 0 };

	while (read(watch, &pending, sizeof(pending)) > 0)
		;
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		return 0;
	*status = info.si_code == CLD_EXITED ? info.si_status << 8 : info.si_status;
	return info.si_pid;
}

void child_collect(struct child *child, bool sweep)
{
	if (sweep)
		child_signal(child, SIGKILL);
	for (int i = 0; i < 2; i++)
		fcntl(child->tripwire[i], F_SETFL, 0);
	close(child->tripwire[0]);
	close(child->tripwire[1]);
	waitpid(child->pid, NULL, 0);
	child->pid = 0;
}
