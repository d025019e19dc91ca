// SPDX-License-Identifier: GPL-2.0
/* tickwheel after: waits for one-shot timers. */
#include <limits.h>

#include "wheel/countdown.h"

static void run_after(const struct options *options)
{
	countdown_run(options, false);
}

const struct command after_command = {
	.name = "after",
	.operands = " WHEN...",
	.summary = "Arm one timer for each duration or date, and wait for them all",
	.details = "Prints where each timer was filed, then each expiry and its lateness.\n"
		   WHEN_HELP "The manual clock skips the waiting.\n",
	.example = "tickwheel after --tick 1s --slots 8 --levels 1 3s 8s 10s",
	.takes = TAKES_CONFIG | TAKES(JSON),
	.min_operands = 1,
	.max_operands = INT_MAX,
	.run = run_after,
};
