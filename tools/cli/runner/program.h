/* SPDX-License-Identifier: GPL-2.0 */
/* The check, before any job is taken, that the runner's command exists. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

/* Exits unless @program is there to be run. */
void program_check(const char *program);

#endif
