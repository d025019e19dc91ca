// SPDX-License-Identifier: GPL-2.0
/* tickwheel every: prints the expiries of a periodic timer. */
#include <limits.h>

#include "wheel/countdown.h"

static void run_every(const struct options *options)
{
	countdown_run(options, true);
}

const struct command every_command = {
	.name = "every",
	.operands = " DURATION",
	.summary = "Arm a periodic timer and print each expiry",
	.details = "The timer keeps its phase. An event's count is the periods that it covers.\n"
		   "A DURATION looks like 250ms, 1.5s or 1h30m; a bare number is seconds.\n"
		   "The manual clock skips the waiting.\n",
	.example = "tickwheel every 100ms --count 5",
	.takes = TAKES_CONFIG | TAKES(COUNT) | TAKES(JSON),
	.min_operands = 1,
	.max_operands = INT_MAX,
	.run = run_every,
};
