// SPDX-License-Identifier: GPL-2.0
/* Finding and killing the children of a subreaper. */
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "runner/reaper.h"

bool reaper_reap_and_any_left(void)
{
	pid_t pid;

	do {
		pid = waitpid(-1, NULL, WNOHANG);
	} while (pid > 0);
	return !pid;
}

/*
 * waitid() succeeds only for our own children. A child's number cannot be reused until we
 * reap it, so it is safe to signal afterwards.
 */
void reaper_scan(void (*visit)(pid_t child, void *context), void *context)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	siginfo_t info;

	if (!proc)
		return;
	while ((entry = readdir(proc))) {
		pid_t pid = atoi(entry->d_name);

		if (pid > 0 && !waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT))
			visit(pid, context);
	}
	closedir(proc);
}

void reaper_kill(pid_t child)
{
	kill(-child, SIGKILL);
	kill(child, SIGKILL);
}
