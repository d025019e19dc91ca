// SPDX-License-Identifier: GPL-2.0
/*
 * These workloads measure how many durable jobs a second a queue takes from 1, 16 and 64 processes.
 * Each process makes one call at a time. In "puts" it puts jobs for later. In "jobs" it puts one,
 * takes one and finishes that.
 */
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "queue.h"

#define MOST_PROCESSES	64
/* A measurement ends after this long, unless it has seen enough jobs before. */
#define LONGEST_NS	(2 * SEC)
#define POLL_NS		(5 * MSEC)
/* A warm-up comes first, and is shorter by this factor. */
#define WARM_UP_SHARE	10

/* All the processes share this. */
static struct {
	atomic_uint next_number;
	atomic_uint finished;
	/* This is the sum of the numbers that were put to be taken, less those that were taken. */
	atomic_ullong balance;
	atomic_bool stop;
} *shared;

static u32 put_next(u32 delay_s)
{
	u32 number = shared->next_number++;
	struct job job;

	make_job(&job, number);
	queue->put(&job, &delay_s, 1);
	return number;
}

static void one_put(void)
{
	put_next(HOUR_S + random_below(HOUR_S));
}

static void one_job(void)
{
	u64 number = put_next(0);
	struct job job;

	queue->take(&job, 1);
	queue->done(&job, 1);
	shared->balance += number - job_number(&job);
}

/* The child closes @ready once it has connected, and begins when all the others have too. */
static pid_t start_client(void (*step)(void), const int ready[2])
{
	u64 seed = random_below(1U << 31);
	pid_t pid = spawn();
	char nothing;

	if (pid)
		return pid;
	random_state = seed;
	queue->connect();
	close(ready[1]);
	must(read(ready[0], &nothing, 1), "read");
	while (!shared->stop) {
		step();
		shared->finished++;
	}
	_exit(0);
}

/* Returns the steps a second, from now until there have been @steps or @longest_ns have passed. */
static double watch(u32 steps, u64 longest_ns)
{
	u32 first = shared->finished, seen;
	u64 start = now_ns(), took;

	do {
		sleep_ns(POLL_NS);
		seen = shared->finished - first;
		took = now_ns() - start;
	} while (seen < steps && took < longest_ns);
	return (double)seen * SEC / took;
}

static double measure(void (*step)(void), u32 processes, u32 jobs)
{
	pid_t clients[MOST_PROCESSES];
	int ready[2];
	char nothing;
	double rate;

	must(pipe(ready), "pipe");
	for (u32 i = 0; i < processes; i++)
		clients[i] = start_client(step, ready);
	close(ready[1]);
	must(read(ready[0], &nothing, 1), "read");
	close(ready[0]);

	watch(jobs / WARM_UP_SHARE, LONGEST_NS / WARM_UP_SHARE);
	rate = watch(jobs, LONGEST_NS);
	shared->stop = true;
	for (u32 i = 0; i < processes; i++)
		join(clients[i], "a client");
	return rate;
}

static void run_with(const char *workload, void (*step)(void), u32 processes, u32 jobs)
{
	u64 wanted = queue->size();
	double rate;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (shared == MAP_FAILED)
		err(1, "mmap");
	shared->next_number = reserve_numbers(0);
	if (queue->disconnect)
		queue->disconnect();
	rate = measure(step, processes, jobs);
	if (queue->disconnect)
		queue->connect();
	reserve_numbers(shared->finished);

	if (step == one_put)
		wanted += shared->finished;
	if (queue->size() != wanted || shared->balance)
		errx(1, "%s has lost or repeated a job", queue->name);
	report_begin(workload, 1, shared->finished);
	report_field("processes", processes);
	report_end("per_s", rate);
	munmap(shared, sizeof(*shared));
}

static void run_rates(const char *workload, void (*step)(void), u32 jobs)
{
	static const u32 processes[] = { 1, 16, MOST_PROCESSES };

	for (size_t i = 0; i < ARRAY_SIZE(processes); i++)
		run_with(workload, step, processes[i], jobs);
}

void run_put_rates(u32 jobs)
{
	run_rates("puts", one_put, jobs);
}

void run_job_rates(u32 jobs)
{
	run_rates("jobs", one_job, jobs);
}
