/* SPDX-License-Identifier: GPL-2.0 */
/* What after and every share: timers that are named on the command line. */
#ifndef CLI_COUNTDOWN_H
#define CLI_COUNTDOWN_H

#include "command.h"

/* Arms the operands' timers and prints their expiries. */
void countdown_run(const struct options *options, bool periodic);

#endif
