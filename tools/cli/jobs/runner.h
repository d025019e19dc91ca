/* SPDX-License-Identifier: GPL-2.0 */
/* The loop of "tickwheel run": take a job, run the command, and finish, retry or park the job. */
#ifndef CLI_RUNNER_H
#define CLI_RUNNER_H

#include "command.h"

/* Returns when it is told to stop and its commands have ended. */
void runner_run(const struct options *options, struct tickwheel *wheel, char *const *argv);

#endif
