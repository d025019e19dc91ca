// SPDX-License-Identifier: GPL-2.0
/*
 * After a shortage, the limit drops to the number of commands that did fit, and then
 * doubles at intervals. The intervals are long, because a try that fails may take the last
 * process or page from a command that is running. If not even one command fits, the runner
 * pauses, for twice as long each time.
 */
#include <sys/param.h>

#include <tickwheel.h>

#include "runner/throttle.h"
#include "time/duration.h"

#define FIRST_PAUSE_NS	(250 * NS_PER_MS)
#define RISE_NS		(10 * NS_PER_S)

void throttle_init(struct throttle *throttle, size_t most)
{
	*throttle = (struct throttle) { .most = most, .limit = most, .rise_ns = TICKWHEEL_NEVER };
}

void throttle_shortage(struct throttle *throttle, size_t running, uint64_t now_ns)
{
	if (!running)
		throttle->pause_ns = MIN(MAX(2 * throttle->pause_ns, FIRST_PAUSE_NS), RISE_NS);
	throttle->limit = running;
	throttle->rise_ns = now_ns + (running ? RISE_NS : throttle->pause_ns);
}

void throttle_relief(struct throttle *throttle)
{
	throttle->pause_ns = 0;
}

void throttle_update(struct throttle *throttle, uint64_t now_ns)
{
	if (now_ns < throttle->rise_ns)
		return;
	throttle->limit = MIN(MAX(2 * throttle->limit, 1), throttle->most);
	throttle->rise_ns = throttle->limit < throttle->most ? now_ns + RISE_NS : TICKWHEEL_NEVER;
}
