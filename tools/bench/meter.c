// SPDX-License-Identifier: GPL-2.0
/* Reads CPU time and memory from /proc. See meter.h. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "meter.h"
#include "util.h"

#define EDGE_STEP	(250 * USEC)
#define EDGE_STEPS	60

static FILE *open_proc(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		err(1, "%s", path);
	return file;
}

u64 sum_field(const char *path, const char *key)
{
	FILE *file = open_proc(path);
	size_t size = 0;
	char *line = NULL;
	u64 sum = 0;

	while (getline(&line, &size, file) > 0) {
		const char *text = line + strspn(line, " ");

		if (!strncmp(text, key, strlen(key)))
			sum += strtoull(text + strlen(key), NULL, 10);
	}
	free(line);
	fclose(file);
	return sum;
}

/* A tickless kernel times idleness exactly, whereas it only samples the kinds of busy time. */
static u64 idle_ns(void)
{
	FILE *file = open_proc("/proc/stat");
	unsigned long long idle, iowait;

	if (fscanf(file, "cpu %*u %*u %*u %llu %llu", &idle, &iowait) != 2)
		errx(1, "/proc/stat has no idle time");
	fclose(file);
	return (idle + iowait) * (SEC / sysconf(_SC_CLK_TCK));
}

static u64 busy_ns(u64 idle)
{
	return now_ns() * sysconf(_SC_NPROCESSORS_ONLN) - idle;
}

/* Idle time is shown in steps of 10 ms, so it is exact only at the moment when it steps. */
static u64 busy_at_edge(void)
{
	u64 before = idle_ns(), idle = before;

	for (int i = 0; i < EDGE_STEPS && idle == before; i++) {
		sleep_ns(EDGE_STEP);
		idle = idle_ns();
	}
	return busy_ns(idle);
}

static u64 own_ns(void)
{
	return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

/* May sleep for 20 ms or so, as may cpu_since(). */
struct cpu_use cpu_start(void)
{
	struct cpu_use start;

	start.busy_ns = opt.process_only ? own_ns() : busy_at_edge();
	start.interrupts = sum_field("/proc/stat", "intr ");
	return start;
}

struct cpu_use cpu_since(struct cpu_use start)
{
	struct cpu_use used = { .interrupts = sum_field("/proc/stat", "intr ") - start.interrupts };
	u64 own = own_ns(), end = own;

	if (!opt.process_only) {
		end = busy_at_edge();
		end -= own_ns() - own;
	}
	used.busy_ns = larger((__s64)(end - start.busy_ns) > 0 ? end - start.busy_ns : 0, 1);
	return used;
}

/* Only differences mean anything. Kernel memory is what is neither free nor this process's. */
struct memory_use memory_now(void)
{
	struct memory_use use = {};

	use.user = sum_field("/proc/self/smaps_rollup", "Anonymous:") * 1024;
	if (!opt.process_only) {
		/* MemFree leaves out the free pages on each CPU's own lists. */
		double spare = sum_field("/proc/meminfo", "MemFree:") * 1024 +
			       sum_field("/proc/zoneinfo", "count:") * sysconf(_SC_PAGESIZE);

		use.kernel = -spare - use.user;
	}
	return use;
}

/* The kernel frees a dead process's timers in the background. Keep that out of the next run. */
void machine_settle(void)
{
	for (int i = 0; i < 50 && !opt.process_only; i++) {
		u64 start = busy_ns(idle_ns());

		sleep_ns(60 * MSEC);
		if ((__s64)(busy_ns(idle_ns()) - start) < (__s64)(15 * MSEC))
			break;
	}
}
