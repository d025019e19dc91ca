// SPDX-License-Identifier: GPL-2.0
/* Takers that block, each a process with a descriptor of its own: one dies, or many wait. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "meter.h"
#include "queue.h"

#define HERD		16
/* Long enough for a taker to block, and for a job to have a tick to itself. */
#define SETTLE_NS	(20 * MSEC)

/* It writes to @fd the time at which it has a job, and never finishes that. */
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

/* One job goes from taker to taker. The time runs from the kill, so it includes the exit. */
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

static pid_t start_worker(void)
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

/* A taker that is woken goes to sleep again, whether or not it left the kernel. */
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
