// SPDX-License-Identifier: GPL-2.0
/*
 * This benchmark measures a job wheel, or another job queue, in memory or on a disk. It prints each
 * result as a JSON object on a line of its own.
 */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "meter.h"
#include "queue.h"

#define USAGE \
	"usage: tickwheel-bench-jobs QUEUE PENDING JOBS [DIRECTORY WORKLOAD...]\n" \
	"\n" \
	"QUEUE is tickwheel, served (by tickwheel serve), beanstalkd, beanstalkd-relaxed,\n" \
	"redis, sqlite or sqlite-relaxed. It is given PENDING jobs for later, and each\n" \
	"figure is then taken from up to JOBS more. With a DIRECTORY the queue is durable,\n" \
	"in a store that is made there and removed. The workloads are:\n" \
	"  jobs        whole jobs a second, from 1, 16 and 64 processes\n" \
	"  puts        puts a second, likewise\n" \
	"  unsynced    a job's cost if nobody waits for the disk; not for beanstalkd or redis\n" \
	"  cost        the cost of a put and of a whole job, one request at a time\n" \
	"  lazy-cost   the same if nobody waits for the disk; not for beanstalkd or redis\n" \
	"  crowd       the cost beside 1 and 1,000 blocked workers; for tickwheel and served\n" \
	"  replay      the cost of reading the store; for tickwheel and served\n" \
	"  compaction  the longest put during a compaction; for tickwheel and served"

#define MOST_JOBS	10000000

struct workload {
	const char *name;
	void (*run)(u32 jobs);
	bool unsynced;		/* the queue must have wait_for_disk() */
	bool journal;		/* it must have flush() */
};

/* The meter reads these options. Left at zero, they make it count the whole machine. */
struct options opt;
const struct queue *queue;
const char *store;
u32 pending;

void report_begin(const char *workload, u32 batch, u32 jobs)
{
	printf("{\"workload\":\"%s\",\"impl\":\"%s\",\"timers\":%u,\"batch\":%u,\"ops\":%u",
	       workload, queue->name, pending, batch, jobs);
}

void report_field(const char *field, double value)
{
	printf(",\"%s\":%.2f", field, value);
}

void report_end(const char *field, double value)
{
	printf(",\"live\":%llu,\"%s\":%.2f}\n", (unsigned long long)queue->size(), field, value);
	if (fflush(stdout))
		err(1, "standard output");
}

static const struct queue *parse_queue(const char *name)
{
	const struct queue *const queues[] = {
		&queue_tickwheel, &queue_served, &queue_beanstalkd, &queue_beanstalkd_relaxed,
		&queue_redis, &queue_sqlite, &queue_sqlite_relaxed,
	};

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

static const struct workload *parse_workload(const char *name)
{
	static const struct workload workloads[] = {
		{ .name = "jobs", .run = run_job_rates },
		{ .name = "puts", .run = run_put_rates },
		{ .name = "unsynced", .run = run_unsynced, .unsynced = true },
		{ .name = "cost", .run = run_cost },
		{ .name = "lazy-cost", .run = run_unsynced_cost, .unsynced = true },
		{ .name = "crowd", .run = run_crowd, .journal = true },
		{ .name = "replay", .run = run_replay, .journal = true },
		{ .name = "compaction", .run = run_compaction, .journal = true },
	};

	for (const struct workload *it = workloads; it < workloads + ARRAY_SIZE(workloads); it++) {
		if (strcmp(it->name, name))
			continue;
		if ((it->unsynced && !queue->wait_for_disk) || (it->journal && !queue->flush))
			errx(2, "the workload '%s' is not for %s\n" USAGE, name, queue->name);
		return it;
	}
	errx(2, "there is no workload '%s'\n" USAGE, name);
}

static void make_store(const char *directory)
{
	char *path;

	must(asprintf(&path, "%s/tickwheel-bench.XXXXXX", directory), "asprintf");
	store = mkdtemp(path);
	if (!store)
		err(1, "cannot make a store in %s", directory);
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *where)
{
	return must(remove(path), path);
}

static void fill_store(void)
{
	if (queue->wait_for_disk)
		queue->wait_for_disk(false);
	put_for_later(pending, largest_batch());
	if (queue->wait_for_disk)
		queue->wait_for_disk(true);
	if (queue->flush)
		queue->flush();
}

int main(int argc, char **argv)
{
	u32 jobs;

	if (argc < 4 || argc == 5)
		errx(2, USAGE);
	queue = parse_queue(argv[1]);
	pending = parse_count(argv[2]);
	jobs = parse_count(argv[3]);
	/* A mistake in the last argument must not wait for the workloads before it. */
	for (int i = 5; i < argc; i++)
		parse_workload(argv[i]);
	if (argc > 4)
		make_store(argv[4]);
	else if (queue->needs_store)
		errx(2, "%s needs a DIRECTORY\n" USAGE, queue->name);

	queue->start();
	queue->connect();
	if (store)
		fill_store();
	else
		run_in_memory(jobs);
	for (int i = 5; i < argc; i++)
		parse_workload(argv[i])->run(jobs);
	queue->stop();
	if (store)
		must(nftw(store, remove_file, 8, FTW_DEPTH | FTW_MOUNT | FTW_PHYS), store);
	return 0;
}
