// SPDX-License-Identifier: GPL-2.0
/*
 * lateness: from a deadline to its handler, while all the timers cascade. They
 * fill one slot of the default geometry's third level, 65,536 ticks wide. Probes
 * fire throughout the period before that slot opens and for a while after.
 */
#include <stdlib.h>

#include "meter.h"
#include "spread.h"

#define SLOT_TICKS	65536
#define EXTRA_TICKS	1024	/* watched on each side of the cascade */
#define PROBES		32	/* armed at each turn */
#define PROBE_TICKS	128	/* between turns, and the longest that a probe waits */
#define PROBE_KEYS	(4 * PROBES)

struct samples {
	__s64 *ns;
	size_t count;
};

static struct samples probes, all;
static u64 *deadlines;
static u64 opens;

static void fill(void)
{
	u64 slot = SLOT_TICKS * opt.tick;
	u64 earliest = spread_cost(opt.timers) + now_ns() + slot + 2 * EXTRA_TICKS * opt.tick;

	opens = (earliest / slot + 1) * slot;
	spread_add(opt.timers, opens, slot - opt.tick, deadlines);
	if (now_ns() > opens - slot)
		warnx("adding ran on into the cascade, so part of it goes unwatched");
}

static void arm_probes(void)
{
	static u32 next;
	u64 delays[PROBES];
	u32 keys[PROBES];
	struct burst burst = { .keys = keys, .delays = delays };

	for (u32 i = 0; i < PROBES; i++) {
		u32 key = opt.timers + next++ % PROBE_KEYS;

		if (key_armed(key))
			continue;
		key_flip(key);
		keys[burst.count] = key;
		delays[burst.count] = 1 + random_time(PROBE_TICKS * opt.tick);
		deadlines[key] = loop.now + delays[burst.count++];
	}
	loop_issue(loop.impl->add, burst);
}

static void note_lateness(u32 key)
{
	__s64 late = now_ns() - deadlines[key];

	all.ns[all.count++] = late;
	if (key >= opt.timers)
		probes.ns[probes.count++] = late;
}

static int compare(const void *a, const void *b)
{
	__s64 x = *(const __s64 *)a, y = *(const __s64 *)b;

	return (x > y) - (x < y);
}

static void report(const char *variant, struct samples samples, u64 busy_ns)
{
	size_t early = 0;

	qsort(samples.ns, samples.count, sizeof(*samples.ns), compare);
	while (early < samples.count && samples.ns[early] < 0)
		early++;
	/* The cost is that of the whole cascade, by pending timer. */
	record_begin("lateness", variant, busy_ns, opt.timers);
	record_count("samples", samples.count);
	record_count("early", early);
	record_real("p50_us", samples.ns[samples.count / 2] / 1e3);
	record_real("p99_us", samples.ns[samples.count * 99 / 100] / 1e3);
	record_real("max_us", samples.ns[samples.count - 1] / 1e3);
	record_end();
}

void run_lateness(void)
{
	const size_t most_probes = 2 * SLOT_TICKS / PROBE_TICKS * PROBES;
	struct cpu_use cpu;

	deadlines = resident_array(opt.timers + PROBE_KEYS, sizeof(*deadlines));
	all.ns = resident_array(opt.timers + most_probes, sizeof(*all.ns));
	probes.ns = resident_array(most_probes, sizeof(*probes.ns));
	loop.pooled = true;
	loop_open(opt.timers + PROBE_KEYS);
	loop_call(fill);

	cpu = cpu_start();
	loop.on_fired = note_lateness;
	loop_schedule(arm_probes, opens - (SLOT_TICKS + EXTRA_TICKS) * opt.tick,
		      PROBE_TICKS * opt.tick + opt.tick / 7);
	while (loop.now < opens + EXTRA_TICKS * opt.tick || !probes.count)
		loop_wait();
	cpu = cpu_since(cpu);

	report("probes", probes, cpu.busy_ns);
	report("all", all, cpu.busy_ns);
}
