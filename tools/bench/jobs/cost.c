// SPDX-License-Identifier: GPL-2.0
/*
 * These workloads measure what one request at a time costs in a queue with a store. Each gives the
 * whole machine's busy time, which suits a guest. It also gives the CPU time of the client and the
 * server alone, which suits a machine that has other work, and the time that passed.
 */
#include <time.h>

#include "meter.h"
#include "queue.h"

#define CROWD		1000
#define POLL_NS		(20 * MSEC)

static u64 client_and_server_ns(void)
{
	pid_t server = journal_writer() ?: server_process();
	clockid_t clock;

	must_succeed(-clock_getcpuclockid(server, &clock), "clock_getcpuclockid");
	return read_clock(CLOCK_PROCESS_CPUTIME_ID) + (server ? read_clock(clock) : 0);
}

static void measure(const char *workload, void (*work)(u32 jobs, u32 batch), u32 jobs, u32 takers)
{
	struct cpu_use use = cpu_start();
	u64 cpu_ns = client_and_server_ns(), wall_ns = now_ns();

	work(jobs, 1);
	if (queue->flush)
		queue->flush();
	wall_ns = now_ns() - wall_ns;
	cpu_ns = client_and_server_ns() - cpu_ns;
	use = cpu_since(use);
	report_begin(workload, 1, jobs);
	report_field("takers", takers);
	report_field("cpu_us", (double)cpu_ns / USEC / jobs);
	report_field("wall_us", (double)wall_ns / USEC / jobs);
	report_end("ns_per_op", (double)use.busy_ns / jobs);
}

void run_cost(u32 jobs)
{
	measure("one-job", cycle_at_once, jobs, 0);
	measure("one-put", put_for_later, jobs, 0);
}

void run_unsynced_cost(u32 jobs)
{
	queue->wait_for_disk(false);
	measure("unsynced-job", cycle_at_once, jobs, 0);
	measure("unsynced-put", put_for_later, jobs, 0);
	queue->wait_for_disk(true);
}

/* Puts jobs that are due, and returns when the workers have finished them. */
static void put_for_workers(u32 jobs, u32 batch)
{
	u64 size = queue->size();

	for (u32 i = 0; i < jobs; i++)
		put_jobs(1, 0, 0);
	while (queue->size() > size)
		sleep_ns(POLL_NS);
	reserve_numbers(0);
}

/* The puts wait for the disk, so that they do not outrun the workers. */
void run_crowd(u32 jobs)
{
	static const u32 sizes[] = { 1, CROWD };
	pid_t workers[CROWD];
	u32 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		while (count < sizes[i])
			workers[count++] = start_worker();
		/* Workers are served in turn, so this uses each once and pays for its start. */
		queue->wait_for_disk(false);
		machine_settle();
		put_for_workers(count, 1);
		queue->wait_for_disk(true);
		machine_settle();
		measure("crowd-job", put_for_workers, jobs, count);
		measure("crowd-put", put_for_later, jobs, count);
	}
	while (count)
		reap(workers[--count]);
}
