// SPDX-License-Identifier: GPL-2.0
/* tickwheel-bench: runs each measurement in a process of its own. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"
#include "meter.h"
#include "options.h"
#include "relay.h"

static const struct measurement {
	void (*run)(void);
	u32 workloads;
	bool needs_expiries;
	bool needs_timeouts;
} measurements[] = {
	{ .run = run_operations, .workloads = OPERATIONS },
	{ .run = run_expire, .workloads = BIT(WORK_EXPIRE), .needs_expiries = true },
	{ .run = run_idle, .workloads = BIT(WORK_IDLE) },
	{ .run = run_purgatory_few, .workloads = BIT(WORK_PURGATORY) },
	{ .run = run_purgatory_half, .workloads = BIT(WORK_PURGATORY) },
	{ .run = run_ttl, .workloads = BIT(WORK_TTL) },
	{ .run = run_rpc, .workloads = BIT(WORK_RPC) },
	{ .run = run_lateness, .workloads = BIT(WORK_LATENESS), .needs_expiries = true },
	{ .run = run_wakeups, .workloads = BIT(WORK_WAKEUPS) },
	{ .run = run_pauses_one_tick, .workloads = BIT(WORK_PAUSES), .needs_timeouts = true },
	{ .run = run_pauses_many_ticks, .workloads = BIT(WORK_PAUSES), .needs_timeouts = true },
};

/* Raises a limit as far as is allowed. A peer that still runs out says so. */
static void raise_limit(int resource, rlim_t needed)
{
	struct rlimit limit;

	must(getrlimit(resource, &limit), "getrlimit");
	if (limit.rlim_max < needed && !setrlimit(resource, &(struct rlimit) { needed, needed }))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(resource, &limit);
}

/* A virtual machine's CPUs change speed each on its own, so rivals must share one. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(must(sched_getcpu(), "sched_getcpu"), &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
}

static bool applies(const struct measurement *measurement, const struct impl *impl)
{
	return (measurement->workloads & opt.workloads) &&
	       !(measurement->needs_expiries && impl->no_timers) &&
	       (!measurement->needs_timeouts || impl->timeouts);
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static pid_t begin(const struct measurement *measurement, const struct impl *impl, u32 number)
{
	pid_t child = must(fork(), "fork");
	pthread_t thread;

	if (child)
		return child;
	if (opt.relay)
		relay_join(number);
	if (opt.threaded)
		must_succeed(-pthread_create(&thread, NULL, sleep_for_ever, NULL), "a new thread");
	loop.impl = impl;
	measurement->run();
	if (opt.relay)
		relay_leave();
	exit(0);
}

static bool finishes(pid_t child, const struct impl *impl)
{
	int status;

	must(waitpid(child, &status, 0), "waitpid");
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE)
		exit(1);
	if (status)
		warnx("%s did not finish with %u timers%s%s", impl->name, opt.timers,
		      WIFSIGNALED(status) ? ": " : "",
		      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
	return !status;
}

/* Measure @count rivals, in a relay or one after the other. Returns how many failed. */
static u32 measure(const struct measurement *measurement, const struct impl **rivals, u32 count)
{
	pid_t children[IMPLS];
	u32 failed = 0;

	if (!opt.relay) {
		for (u32 i = 0; i < count; i++) {
			machine_settle();
			failed += !finishes(begin(measurement, rivals[i], i), rivals[i]);
		}
		return failed;
	}
	relay_open(count);
	for (u32 i = 0; i < count; i++)
		children[i] = begin(measurement, rivals[i], i);
	relay_start();
	for (u32 i = 0; i < count; i++)
		failed += !finishes(children[i], rivals[i]);
	return failed;
}

/* Store the implementations that are to make @measurement, and return how many there are. */
static u32 line_up(const struct measurement *measurement, bool backwards,
		   const struct impl **rivals)
{
	u32 count = 0;

	for (u32 turn = 0; turn < IMPLS; turn++) {
		u32 i = backwards ? IMPLS - 1 - turn : turn;

		if (opt.impls & BIT(i) && applies(measurement, impls[i]))
			rivals[count++] = impls[i];
	}
	return count;
}

int main(int argc, char **argv)
{
	u32 ran = 0, failed = 0;
	rlim_t most;

	options_parse(argc, argv);
	stay_on_this_cpu();
	most = larger(opt.timers, opt.rate ?: RPC_RATE);
	raise_limit(RLIMIT_NOFILE, most + 1024);
	/* A deleted POSIX timer counts for a while longer. */
	raise_limit(RLIMIT_SIGPENDING, 2 * most + 1024);

	/*
	 * Rounds are outermost, and every other one runs backwards, so that a change in the
	 * machine's speed reaches all alike.
	 */
	for (u32 round = 0; round < opt.repeats; round++) {
		for (u32 m = 0; m < ARRAY_SIZE(measurements); m++) {
			const struct impl *rivals[IMPLS];
			u32 count = line_up(&measurements[m], round % 2, rivals);

			if (count)
				failed += measure(&measurements[m], rivals, count);
			ran += count;
		}
	}
	if (!ran)
		errx(EXIT_USAGE, "no such workload applies to those implementations");
	return !!failed;
}
