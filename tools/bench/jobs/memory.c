// SPDX-License-Identifier: GPL-2.0
/* These workloads measure what a job costs the whole machine, in a queue that has no store. */
#include <limits.h>
#include <stdio.h>

#include "meter.h"
#include "queue.h"

static void cycle_delayed(u32 jobs, u32 batch)
{
	for (u32 i = 0; i < jobs; i += batch)
		put_jobs(batch, 1, 0);
	sleep_ns(SEC + 10 * MSEC);
	for (u32 i = 0; i < jobs; i += batch)
		finish_jobs(batch);
}

static void measure(const char *workload, void (*work)(u32 jobs, u32 batch), u32 jobs)
{
	for (u32 batch = 1; batch <= largest_batch(); batch *= PIPELINE) {
		struct cpu_use use = cpu_start();

		work(jobs, batch);
		use = cpu_since(use);
		report_begin(workload, batch, jobs);
		report_end("ns_per_op", (double)use.busy_ns / jobs);
	}
}

/* Returns the bytes charged to our memory cgroup, which includes the server if there is one. */
static double charged_bytes(void)
{
	FILE *groups = fopen("/proc/self/cgroup", "r");
	char group[256], path[PATH_MAX];

	if (!groups || fscanf(groups, "0::%255[^\n]", group) != 1)
		errx(1, "this needs version 2 of cgroups, and no other");
	fclose(groups);
	snprintf(path, sizeof(path), "/sys/fs/cgroup%s/memory.current", group);
	return sum_field(path, "");
}

static void fill(void)
{
	double bytes = charged_bytes();

	put_for_later(pending, largest_batch());
	bytes = charged_bytes() - bytes;
	report_begin("memory", 1, pending);
	report_end("extra_bytes", bytes / pending - sizeof(struct job));
}

void run_in_memory(u32 jobs)
{
	machine_settle();
	fill();
	measure("cycle", cycle_at_once, jobs);
	measure("delayed", cycle_delayed, jobs);
	if (queue->blocks)
		run_failover(jobs / PIPELINE);
	if (!queue->server)
		run_herd(jobs / PIPELINE);
	/* This workload runs last, since its jobs stay in the queue. */
	measure("put", put_for_later, jobs);
}
