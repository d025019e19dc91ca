// SPDX-License-Identifier: GPL-2.0
/*
 * These workloads measure the journal's dealings with all its pending jobs at once. "replay" stops
 * the writer and starts it on a fresh mount. "compaction" replaces jobs until the writer has
 * compacted its log, and times each put.
 *
 * Either ends only when all the log files that it began with are gone. That shows that the writer
 * has copied every job.
 */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "meter.h"
#include "queue.h"

#define MB		1e6
#define POLL_NS		(10 * MSEC)
#define PATIENCE_NS	(600 * SEC)

static void list_logs(glob_t *logs)
{
	char pattern[PATH_MAX];

	snprintf(pattern, sizeof(pattern), "%s/journal/*.log", store);
	if (glob(pattern, 0, NULL, logs))
		errx(1, "nothing matches %s", pattern);
}

static bool any_is_left(const glob_t *logs)
{
	for (size_t i = logs->gl_pathc; i--;) {
		if (!access(logs->gl_pathv[i], F_OK))
			return true;
	}
	return false;
}

/* After a boot, the store has to come from the disk. */
static void drop_from_cache(const glob_t *logs)
{
	for (size_t i = 0; i < logs->gl_pathc; i++) {
		int fd = must(open(logs->gl_pathv[i], O_RDONLY), logs->gl_pathv[i]);

		must_succeed(-posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED), "posix_fadvise");
		close(fd);
	}
}

/* This is the peak of all that the writer had mapped in memory, its code included. */
static void report_writers_peak(void)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", journal_writer());
	report_field("writer_mb", sum_field(path, "VmHWM:") * 1024 / MB);
}

static void expect_size(u64 jobs)
{
	if (queue->size() != jobs)
		errx(1, "there are %llu jobs, not %llu", queue->size(), jobs);
}

/* The writer rewrites its store after the replay, and the cost includes that. */
void run_replay(u32 unused)
{
	u64 jobs = queue->size(), bytes = journal_bytes(), start, ready_ns;
	struct cpu_use use;
	glob_t logs;

	queue->stop();
	list_logs(&logs);
	drop_from_cache(&logs);
	machine_settle();

	use = cpu_start();
	start = now_ns();
	queue->start();
	queue->connect();
	ready_ns = now_ns() - start;
	expect_size(jobs);
	while (any_is_left(&logs)) {
		if (now_ns() - start > PATIENCE_NS)
			errx(1, "the writer does not rewrite its store");
		sleep_ns(POLL_NS);
	}
	use = cpu_since(use);
	globfree(&logs);

	report_begin("replay", 1, jobs);
	report_field("store_mb", bytes / MB);
	report_field("ready_ms", (double)ready_ns / MSEC);
	report_writers_peak();
	report_end("ns_per_op", (double)use.busy_ns / jobs);
}

/*
 * Replaces PIPELINE of the pending jobs, and returns the longest time that a put took. At most the
 * last put waits for the disk, so the log grows quickly, and yet a put can wait for each round.
 */
static u64 replace_some(bool last_waits)
{
	u64 longest = 0;

	for (int i = 1; i <= PIPELINE; i++) {
		u32 delay_s = HOUR_S + random_below(HOUR_S);
		struct job job;
		u64 start;

		make_job(&job, random_below(pending));
		queue->wait_for_disk(last_waits && i == PIPELINE);
		start = now_ns();
		queue->put(&job, &delay_s, 1);
		longest = larger(longest, now_ns() - start);
	}
	return longest;
}

/* When the old files are gone, @jobs more are replaced, since freeing their blocks takes time. */
static void outlast_compaction(const char *workload, bool some_wait, u32 jobs)
{
	u64 size = queue->size(), start = now_ns(), longest = 0, most_bytes = 0;
	u32 puts = 0, afterwards = 0;
	glob_t logs;

	list_logs(&logs);
	for (; afterwards < jobs; puts += PIPELINE) {
		if (now_ns() - start > PATIENCE_NS)
			errx(1, "the writer does not compact its store");
		longest = larger(longest, replace_some(some_wait));
		most_bytes = larger(most_bytes, journal_bytes());
		if (afterwards || !any_is_left(&logs))
			afterwards += PIPELINE;
	}
	globfree(&logs);
	queue->wait_for_disk(true);
	/* The writer tells the store's size only with a commit. */
	replace_some(true);
	expect_size(size);

	report_begin(workload, 1, puts);
	report_field("peak_store_mb", most_bytes / MB);
	report_field("store_mb", journal_bytes() / MB);
	report_writers_peak();
	report_end("max_us", (double)longest / USEC);
}

/* In a flood no put waits for the disk, so the writer's rounds are as large as they can be. */
void run_compaction(u32 jobs)
{
	outlast_compaction("compaction", true, jobs);
	outlast_compaction("flood", false, jobs);
}
