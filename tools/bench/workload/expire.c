// SPDX-License-Identifier: GPL-2.0
/*
 * expire: the CPU time from when all timers are armed until the last is handled,
 * so that work done ahead of the deadlines counts too.
 */
#include "meter.h"
#include "spread.h"

/* The deadlines lie this far apart on average: 1,000 to the default tick. */
#define SPACING	USEC
#define MARGIN	(100 * MSEC)

static u64 lead;
static bool in_time;

static void arm(void)
{
	u64 start;

	lead = lead ? 2 * lead : spread_cost(opt.timers) + MARGIN;
	start = now_ns() + lead;
	spread_add(opt.timers, start, opt.timers * SPACING, NULL);
	in_time = now_ns() + MARGIN / 2 < start;
	if (!in_time)
		spread_cancel(opt.timers);
}

void run_expire(void)
{
	struct cpu_use cpu;

	loop.pooled = true;
	loop_open(opt.timers);
	while (!in_time)
		loop_call(arm);

	cpu = cpu_start();
	loop.fired = 0;
	while (loop.fired < opt.timers)
		loop_wait();
	cpu = cpu_since(cpu);

	record_begin("expire", NULL, cpu.busy_ns, loop.fired);
	record_count("stale", loop.stale);
	record_end();
}
