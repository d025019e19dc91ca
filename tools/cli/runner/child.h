/* SPDX-License-Identifier: GPL-2.0 */
/* A job's command, started in a session and a process group that die with its parent. */
#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include "command.h"

struct child {
	pid_t pid;		/* also the number of its process group */
	int tripwire[2];
};

/*
 * @date_ns is the job's deadline, as a date. Returns whether there is a child. If there is none,
 * or the child cannot execute the command, the errno is stored in @error, which must be in
 * shared memory.
 */
bool child_start(struct child *child, const struct options *options,
		 const struct tickwheel_job *job, uint64_t date_ns, int *error);

/* Signals the whole group. Do not reap the child first, or its number could be reused. */
void child_signal(const struct child *child, int signal);

/* Lets the rest of the group outlive the caller. */
void child_release(const struct child *child);

/* Whether an errno means that the machine is short of something, which is no fault of a job. */
bool is_shortage(int error);

#endif
