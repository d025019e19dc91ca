// SPDX-License-Identifier: GPL-2.0
/* Measures the CPU time and the latency that a load costs the machine. See meter.h. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "meter.h"

#define CGROUPS	"/sys/fs/cgroup"
#define CAPPED	CGROUPS "/tickwheel-capped"
#define TRACING	"/sys/kernel/tracing"

uint64_t sized(uint64_t usual, uint64_t full)
{
	return getenv("TW_FULL_SIZE") ? full : usual;
}

void meter_prepare(void)
{
	struct rlimit files = { 32768, 32768 };

	assert_ok(setrlimit(RLIMIT_NOFILE, &files));
	/* Otherwise khugepaged's copying would be counted. */
	assert_int_equal(file_write("/sys/kernel/mm/transparent_hugepage/enabled", "never"), 0);
	while (clock_ns(CLOCK_MONOTONIC) < 6 * SEC)
		sleep_ns(SEC);
	/* Wait for the last case's memory to be freed. */
	sleep_ns(200 * MSEC);
}

/*
 * /proc/stat has only hundredths of a second, so this reads /proc/timer_list. That is slow, so
 * the time spent on it is subtracted.
 */
uint64_t busy_ns(void)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), own = clock_ns(CLOCK_THREAD_CPUTIME_ID), busy;
	static uint64_t reading;

	busy = now - reading - file_number("/proc/timer_list", "  .idle_sleeptime :") -
	       file_number("/proc/timer_list", "  .iowait_sleeptime:");
	reading += clock_ns(CLOCK_THREAD_CPUTIME_ID) - own;
	return busy;
}

double busy_percent(uint64_t ns)
{
	uint64_t before = busy_ns(), began = clock_ns(CLOCK_MONOTONIC);

	sleep_ns(ns);
	ns = clock_ns(CLOCK_MONOTONIC) - began;
	return 100.0 * (busy_ns() - before) / ns;
}

uint64_t neighbour_lateness(uint64_t ns)
{
	uint64_t worst = 0, now, end;

	set_urgent(true);
	now = clock_ns(CLOCK_MONOTONIC);
	for (end = now + ns; now < end;) {
		uint64_t due = now + MSEC;

		sleep_ns(MSEC);
		now = clock_ns(CLOCK_MONOTONIC);
		worst = now - due > worst ? now - due : worst;
	}
	set_urgent(false);
	return worst;
}

static void trace_softirqs(bool on)
{
	assert_int_equal(file_write(TRACING "/events/irq/softirq_entry/enable", "%d", on), 0);
	assert_int_equal(file_write(TRACING "/events/irq/softirq_exit/enable", "%d", on), 0);
}

uint64_t longest_softirq(uint64_t ns)
{
	double entered = 0, longest = 0;
	char *text, *rest, *line;

	assert_int_equal(file_write(TRACING "/trace", "\n"), 0);
	trace_softirqs(true);
	sleep_ns(ns);
	trace_softirqs(false);
	assert_int_equal(file_number(TRACING "/per_cpu/cpu0/stats", "overrun:"), 0);

	/* "... 12.345678: softirq_entry: vec=8 [action=HRTIMER]" */
	text = file_read(TRACING "/trace");
	for (rest = text; (line = strsep(&rest, "\n"));) {
		char *event = strstr(line, ": softirq_");
		double at;

		if (!event || !strstr(event, "HRTIMER"))
			continue;
		at = strtod(memrchr(line, ' ', event - line), NULL);
		if (strstr(event, "_entry"))
			entered = at;
		else if (entered && at - entered > longest)
			longest = at - entered;
	}
	free(text);
	assert_true(longest > 0);
	return longest * SEC;
}

void cap_cpu(pid_t pid)
{
	assert_int_equal(file_write(CGROUPS "/cgroup.subtree_control", "+cpu"), 0);
	assert_true(!mkdir(CAPPED, 0755) || errno == EEXIST);
	assert_int_equal(file_write(CAPPED "/cpu.max", "1000 100000"), 0);
	assert_int_equal(file_write(CAPPED "/cgroup.procs", "%d", pid), 0);
}

uint64_t kill_child(pid_t pid)
{
	uint64_t before, took;

	/* Otherwise a busy child could get a time slice between the reading and the signal. */
	set_urgent(true);
	before = busy_ns();
	child_kill(pid);
	took = busy_ns() - before;
	set_urgent(false);
	return took;
}
