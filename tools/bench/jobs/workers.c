// SPDX-License-Identifier: GPL-2.0
/*
 * These workloads measure workers that block, each a process with its own descriptor. "failover"
 * times how soon a killed worker's job reaches the next worker. "herd" counts how many of the
 * waiting workers one job wakes.
 */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "meter.h"
#include "queue.h"

#define HERD		16
/* This is long enough for a worker to block, and for each job to fall due in its own tick. */
#define SETTLE_NS	(20 * MSEC)

/* Starts a worker that takes a job, writes the time to @fd, and never finishes the job. */
static pid_t start_holder(int fd)
{
	pid_t pid = spawn();
	struct job job;
	u64 now;

	if (pid)
		return pid;
	queue->connect();
	queue->take(&job, 1);
	now = now_ns();
	must(write(fd, &now, sizeof(now)), "write");
	for (;;)
		pause();
}

static u64 taken_at(int fd)
{
	u64 ns;

	must(read(fd, &ns, sizeof(ns)), "read");
	return ns;
}

/* One job passes from worker to worker. Each time starts at the kill, so it includes the exit. */
void run_failover(u32 rounds)
{
	u64 longest = 0;
	pid_t holder;
	int times[2];

	must(pipe(times), "pipe");
	put_jobs(1, 0, 0);
	holder = start_holder(times[1]);
	taken_at(times[0]);
	for (u32 i = 0; i < rounds; i++) {
		pid_t next = start_holder(times[1]);
		u64 killed;

		sleep_ns(SETTLE_NS);
		killed = now_ns();
		must(kill(holder, SIGKILL), "kill");
		longest = larger(longest, taken_at(times[0]) - killed);
		reap(holder);
		holder = next;
	}
	reap(holder);
	finish_jobs(1);
	report_begin("failover", 1, rounds);
	report_end("max_us", (double)longest / USEC);
}

pid_t start_worker(void)
{
	pid_t pid = spawn();
	struct job job;

	if (pid)
		return pid;
	queue->connect();
	for (;;) {
		queue->take(&job, 1);
		queue->done(&job, 1);
	}
}

/*
 * Returns how often the workers have gone to sleep. That counts every wake-up, even one after which
 * the worker sleeps again without leaving the kernel.
 */
static u64 sleeps(const pid_t *workers)
{
	char path[64];
	u64 sum = 0;

	for (int i = 0; i < HERD; i++) {
		snprintf(path, sizeof(path), "/proc/%d/status", workers[i]);
		sum += sum_field(path, "voluntary_ctxt_switches:");
	}
	return sum;
}

void run_herd(u32 jobs)
{
	pid_t workers[HERD];
	u64 before;

	for (int i = 0; i < HERD; i++)
		workers[i] = start_worker();
	sleep_ns(HERD * SETTLE_NS);
	before = sleeps(workers);
	for (u32 i = 0; i < jobs; i++) {
		put_jobs(1, 1, 0);
		sleep_ns(SETTLE_NS);
	}
	sleep_ns(SEC + SETTLE_NS);
	report_begin("herd", 1, jobs);
	report_end("wakeups_per_job", (double)(sleeps(workers) - before) / jobs);
	for (int i = 0; i < HERD; i++)
		reap(workers[i]);
}
