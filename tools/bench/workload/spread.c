// SPDX-License-Identifier: GPL-2.0
/* Timers spread at random over a stretch of time that is still to come when all are armed. */
#include "spread.h"

/* Arms the keys below @count. Stores their deadlines unless @deadlines is NULL. */
void spread_add(u32 count, u64 start, u64 span, u64 *deadlines)
{
	u64 delays[TURN_OPS];
	u32 keys[TURN_OPS];
	struct burst burst = { .keys = keys, .delays = delays };

	for (u32 done = 0; done < count; done += burst.count) {
		burst.count = smaller(count - done, TURN_OPS);
		loop_refresh();
		for (u32 i = 0; i < burst.count; i++) {
			u64 deadline = larger(start + random_time(span), loop.now + 1);

			keys[i] = done + i;
			key_flip(keys[i]);
			delays[i] = deadline - loop.now;
			if (deadlines)
				deadlines[keys[i]] = deadline;
		}
		loop_issue(loop.impl->add, burst);
	}
}

/* Cancels the keys below @count. */
void spread_cancel(u32 count)
{
	u32 keys[TURN_OPS];
	struct burst burst = { .keys = keys };

	for (u32 done = 0; done < count; done += burst.count) {
		burst.count = 0;
		while (burst.count < smaller(count - done, TURN_OPS)) {
			keys[burst.count] = done + burst.count;
			key_flip(keys[burst.count++]);
		}
		loop_issue(loop.impl->cancel, burst);
	}
}

/* A generous estimate of how long spread_add() will take, from a trial with a few keys. */
u64 spread_cost(u32 count)
{
	u32 trial = count / 32 + 1;
	u64 start = now_ns(), took;

	spread_add(trial, start + 3600 * SEC, SEC, NULL);
	took = now_ns() - start;
	spread_cancel(trial);
	return took * 48;
}
