/* SPDX-License-Identifier: GPL-2.0 */
/* How many commands to run at once, after the runner was short of processes, memory or files. */
#ifndef CLI_THROTTLE_H
#define CLI_THROTTLE_H

#include <stddef.h>
#include <stdint.h>

struct throttle {
	size_t most;		/* as given by --jobs */
	size_t limit;
	uint64_t rise_ns;	/* when the limit rises next, or TICKWHEEL_NEVER */
	uint64_t pause_ns;	/* how long the limit last stayed at 0 */
};

void throttle_init(struct throttle *throttle, size_t most);

/* Call this when a command could not be started beside @running others. */
void throttle_shortage(struct throttle *throttle, size_t running, uint64_t now_ns);

/* Call this when a command has run. */
void throttle_relief(struct throttle *throttle);

/* Raises the limit if it is time to. */
void throttle_update(struct throttle *throttle, uint64_t now_ns);

#endif
