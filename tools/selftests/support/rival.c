// SPDX-License-Identifier: GPL-2.0
/* Starts and stops the processes that race with a case. See rival.h. */
#include <sched.h>

#include "rival.h"

static void rival_run(void *arg)
{
	struct rival *rival = arg;

	do {
		bump(rival->steps, 1);
		rival->step(rival->arg);
	} while (!load(rival->stop));
}

struct rival *rival_start(void (*step)(void *arg), void *arg)
{
	struct rival *rival = guarded_alloc(sizeof(*rival));

	rival->step = step;
	rival->arg = arg;
	rival->pid = child_start(rival_run, rival);
	await_count(&rival->steps, 1);
	return rival;
}

struct rival *rival_start_opposite(void (*step)(void *arg), void *arg)
{
	struct rival *rival;

	run_on_cpu(1);
	rival = rival_start(step, arg);
	run_on_cpu(0);
	return rival;
}

void rival_stop(struct rival *rival)
{
	run_on_cpu(-1);
	store(rival->stop, true);
	child_join(rival->pid);
}

void await_count(const uint64_t *counter, uint64_t value)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;

	while (load(*counter) < value) {
		assert_at_most(clock_ns(CLOCK_MONOTONIC), end);
		sched_yield();
	}
}

void run_on_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	for (int i = 0; i < CPU_SETSIZE; i++) {
		if (cpu < 0 || i == cpu)
			CPU_SET(i, &set);
	}
	assert_ok(sched_setaffinity(0, sizeof(set), &set));
}

void set_cpu_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	assert_int_equal(file_write(path, "%d", online), 0);
}
