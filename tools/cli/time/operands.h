/* SPDX-License-Identifier: GPL-2.0 */
/* The times on the command line of after and every, which the shell has split into words. */
#ifndef CLI_OPERANDS_H
#define CLI_OPERANDS_H

#include "command.h"
#include "time/when.h"

struct operand {
	char *text;
	struct when when;
};

/* Returns how many timers the words name; with @period, one. Exits on a mistake. */
size_t operands_parse(const struct options *options, bool period, struct operand **operands);

#endif
