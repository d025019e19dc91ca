// SPDX-License-Identifier: GPL-2.0
/*
 * This benchmark measures what a job costs the whole machine, in a job wheel or in a server. It
 * prints each result as a JSON object on a line of its own.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "meter.h"
#include "queue.h"

#define USAGE	"usage: tickwheel-bench-jobs tickwheel|beanstalkd|redis PENDING JOBS"

#define HOUR_S		3600
#define MOST_JOBS	10000000

/* The meter reads these options. Left at zero, they make it count the whole machine. */
struct options opt;
const struct queue *queue;

static u32 pending;
/*
 * Jobs are numbered as they are put. Those that fall due during the run do so in that order, and
 * have higher numbers than those that were put for later.
 */
static u32 next_put, next_due;

static void make_job(struct job *job, u32 number)
{
	memcpy(job->name, "job-0000000000", sizeof(job->name));
	decimal(job->name + sizeof(job->name), number);
	memset(job->data, 'a' + number % 26, sizeof(job->data));
}

void put_jobs(u32 count, u32 least_s, u32 spread_s)
{
	struct job jobs[PIPELINE];
	u32 delays[PIPELINE];

	for (u32 i = 0; i < count; i++) {
		make_job(&jobs[i], next_put++);
		delays[i] = least_s + random_below(spread_s);
	}
	queue->put(jobs, delays, count);
}

void finish_jobs(u32 count)
{
	struct job jobs[PIPELINE], wanted;

	queue->take(jobs, count);
	for (u32 i = 0; i < count; i++) {
		make_job(&wanted, next_due++);
		if (memcmp(&jobs[i], &wanted, sizeof(wanted)))
			errx(1, "%s gave %.14s where %.14s was due, or other data", queue->name,
			     jobs[i].name, wanted.name);
	}
	queue->done(jobs, count);
}

void report_begin(const char *workload, u32 batch, u32 jobs)
{
	printf("{\"workload\":\"%s\",\"impl\":\"%s\",\"timers\":%u,\"batch\":%u,\"ops\":%u",
	       workload, queue->name, pending, batch, jobs);
}

void report_end(const char *field, double value)
{
	printf(",\"live\":%llu,\"%s\":%.2f}\n", (unsigned long long)queue->size(), field, value);
	if (fflush(stdout))
		err(1, "standard output");
}

static void put_for_later(u32 jobs, u32 batch)
{
	for (u32 i = 0; i < jobs; i += batch)
		put_jobs(batch, HOUR_S, HOUR_S);
	next_due = next_put;
}

static void cycle_at_once(u32 jobs, u32 batch)
{
	for (u32 i = 0; i < jobs; i += batch) {
		put_jobs(batch, 0, 0);
		finish_jobs(batch);
	}
}

static void cycle_delayed(u32 jobs, u32 batch)
{
	for (u32 i = 0; i < jobs; i += batch)
		put_jobs(batch, 1, 0);
	sleep_ns(SEC + 10 * MSEC);
	for (u32 i = 0; i < jobs; i += batch)
		finish_jobs(batch);
}

static u32 largest_batch(void)
{
	return queue->server ? PIPELINE : 1;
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

static const struct queue *parse_queue(const char *name)
{
	const struct queue *const queues[] = { &queue_tickwheel, &queue_beanstalkd, &queue_redis };

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		if (!strcmp(queues[i]->name, name))
			return queues[i];
	}
	errx(2, "there is no queue '%s'\n" USAGE, name);
}

static u32 parse_count(const char *text)
{
	char *rest;
	long count = strtol(text, &rest, 10);

	if (*rest || count <= 0 || count > MOST_JOBS || count % PIPELINE)
		errx(2, "'%s' is not a multiple of %d from %d to %d, in digits", text, PIPELINE,
		     PIPELINE, MOST_JOBS);
	return count;
}

int main(int argc, char **argv)
{
	u32 jobs;

	if (argc != 4)
		errx(2, USAGE);
	queue = parse_queue(argv[1]);
	pending = parse_count(argv[2]);
	jobs = parse_count(argv[3]);

	if (queue->server)
		server_start();
	queue->connect();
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
	if (queue->server)
		server_stop();
	return 0;
}
