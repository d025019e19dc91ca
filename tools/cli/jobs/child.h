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

struct children {
	struct child *slots;
	size_t count;
	int fd;			/* readable when one may have ended */
};

/* Exits unless @program is there to be run. */
void child_check_program(const char *program);

/* The first exits on failure. The second needs every command to have been collected. */
void children_init(struct children *children, size_t count);
void children_destroy(struct children *children);

/* Returns 0 or a negative errno. */
int child_start(struct child *child, char *const *argv, const struct tickwheel_job *job);
void child_signal(const struct child *child, int signal);

/* A command that has ended, with its status as from wait(); or NULL. Collect it before the next. */
struct child *children_ended(struct children *children, int *status);

/* Frees the slot. With @sweep, kills whatever the command left in its group. */
void child_collect(struct child *child, bool sweep);

#endif
