/* SPDX-License-Identifier: GPL-2.0 */
/* The loop of "tickwheel pipe", around the input, the wheel and the output. */
#ifndef CLI_LOOP_H
#define CLI_LOOP_H

#include "command.h"

/* Returns the exit status. */
int loop_run(const struct options *options);

#endif
