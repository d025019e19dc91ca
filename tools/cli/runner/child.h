/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The commands of "tickwheel run". Each has a process group, which is killed when
 * the runner dies, before the wheel offers its job to anyone else.
 */
#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include <tickwheel.h>

struct child {
	pid_t pid;		/* and process group; 0 if there is no command */
	int tripwire[2];
};

/* Exits unless @program is there to be run. */
void child_check_program(const char *program);

/* Returns a descriptor that is readable when a child may have ended. Exits on failure. */
int child_watch(void);

/* Returns 0 or a negative errno. */
int child_start(struct child *child, char *const *argv, const struct tickwheel_job *job);
void child_signal(const struct child *child, int signal);

/* A child that has ended, with its status as from wait(); or 0. Reap it before the next. */
pid_t child_ended(int watch, int *status);

/* Reaps the command. With @sweep, kills whatever it left in its group. */
void child_collect(struct child *child, bool sweep);

#endif
