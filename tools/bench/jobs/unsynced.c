// SPDX-License-Identifier: GPL-2.0
/*
 * These workloads measure what a put, take and done costs the whole machine in a queue with a
 * store, if no call waits for the disk.
 *
 * In "passing", each job is finished as soon as it is put. The journal hardly writes such jobs,
 * since they come and go between two of its rounds. In "written", a group of jobs is put and
 * written before any is taken, so the journal has to write each job and then its removal.
 */
#include <stdio.h>
#include <unistd.h>

#include "meter.h"
#include "queue.h"

#define GROUP	1000

static void flush(void)
{
	if (queue->flush)
		queue->flush();
}

static void cycle_in_groups(u32 jobs, u32 batch)
{
	while (jobs) {
		u32 group = smaller(jobs, GROUP);

		for (u32 i = 0; i < group; i++)
			put_jobs(1, 0, 0);
		flush();
		for (u32 i = 0; i < group; i++)
			finish_jobs(1);
		jobs -= group;
	}
}

/* Returns the bytes that the process which writes the store has passed to write() so far. */
static u64 bytes_written(void)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/io", journal_writer() ?: getpid());
	return sum_field(path, "wchar:");
}

static void measure(const char *workload, void (*work)(u32 jobs, u32 batch), u32 jobs)
{
	u64 bytes = bytes_written();
	struct cpu_use use = cpu_start();

	work(jobs, 1);
	flush();
	use = cpu_since(use);
	bytes = bytes_written() - bytes;
	report_begin(workload, 1, jobs);
	report_field("bytes_per_job", (double)bytes / jobs);
	report_end("ns_per_op", (double)use.busy_ns / jobs);
}

void run_unsynced(u32 jobs)
{
	machine_settle();
	queue->wait_for_disk(false);
	measure("passing", cycle_at_once, jobs);
	measure("written", cycle_in_groups, jobs);
	queue->wait_for_disk(true);
}
