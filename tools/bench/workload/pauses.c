// SPDX-License-Identifier: GPL-2.0
/*
 * pauses: the longest call on timeouts, by the thread's CPU clock, and the peak of
 * memory. All are set up, started, run one to a call, and released. The wheel is on
 * the manual clock, so that all come due at once.
 */
#include <sys/resource.h>

#include "impl/wheel.h"

/* Reading the CPU clock costs more than a short call, so those are timed in groups. */
#define GROUP	16
#define BURST	40000
#define BURSTS	5

static struct tickwheel_timeouts *base;
static struct tickwheel_timeout *timeouts;
static u64 span;

static u64 cpu_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static u64 peak_bytes(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_SELF, &usage), "getrusage");
	return usage.ru_maxrss * 1024ULL;
}

static void count_run(struct tickwheel_timeouts *unused, struct tickwheel_timeout *timeout)
{
	loop.fired++;
}

static void init(u32 i)
{
	must_succeed(tickwheel_timeout_init(base, &timeouts[i], count_run), "setting up a timeout");
}

static void start(u32 i)
{
	tickwheel_timeout_start(base, &timeouts[i], SEC + 1 + random_time(span));
}

static void release(u32 i)
{
	tickwheel_timeout_release(base, &timeouts[i]);
}

static u64 longest_group(void (*call)(u32 i))
{
	u64 longest = 0, before = cpu_ns();

	for (u32 i = 0; i < opt.timers;) {
		u64 after;

		for (u32 end = smaller(i + GROUP, opt.timers); i < end; i++)
			call(i);
		after = cpu_ns();
		longest = larger(longest, after - before);
		before = after;
	}
	return longest;
}

static u64 longest_run(void)
{
	u64 longest = 0, before = cpu_ns();

	for (int more = 1; more;) {
		u64 after;

		more = must_succeed(tickwheel_timeouts_run(base, 1, 0), "tickwheel_timeouts_run");
		after = cpu_ns();
		longest = larger(longest, after - before);
		before = after;
	}
	return longest;
}

static u64 quickest_burst(void)
{
	u32 count = smaller(BURST, opt.timers);
	u64 quickest = ~0ULL;

	for (int round = 0; round < BURSTS; round++) {
		u64 before = cpu_ns();

		for (u32 i = 0; i < count; i++) {
			init(i);
			start(i);
		}
		for (u32 i = 0; i < count; i++)
			release(i);
		quickest = smaller(quickest, cpu_ns() - before);
	}
	return quickest;
}

static void run(const char *variant)
{
	u64 empty = peak_bytes(), waiting, began, took;
	u64 burst_before, init_ns, start_ns, run_ns;

	loop.keys = opt.timers;
	timeouts = resident_array(opt.timers, sizeof(*timeouts));
	wheel = wheel_open(TICKWHEEL_KEYED | TICKWHEEL_CLOCK_MANUAL | loop.impl->wheel_flags);
	/* The study ran a loop of its own, so the implementation has no counters to add. */
	loop.keys = 0;
	must_succeed(tickwheel_timeouts_new(wheel, &base), "tickwheel_timeouts_new");
	burst_before = quickest_burst();
	init_ns = longest_group(init);
	start_ns = longest_group(start);
	waiting = peak_bytes();

	must_succeed(tickwheel_advance(wheel, 2 * SEC + span, 0), "tickwheel_advance");
	began = cpu_ns();
	run_ns = longest_run();
	took = cpu_ns() - began;

	record_begin("pauses", variant, took, loop.fired);
	record_real("init_us", (double)init_ns / USEC);
	record_real("start_us", (double)start_ns / USEC);
	record_real("run_us", (double)run_ns / USEC);
	record_real("release_us", (double)longest_group(release) / USEC);
	record_real("burst_before_us", (double)burst_before / USEC);
	record_real("burst_after_us", (double)quickest_burst() / USEC);
	record_real("peak_mb", (peak_bytes() - empty) / 1e6);
	record_real("coming_due_mb", (peak_bytes() - waiting) / 1e6);
	record_end();
}

void run_pauses_one_tick(void)
{
	span = opt.tick;
	run("one-tick");
}

void run_pauses_many_ticks(void)
{
	span = 10000 * opt.tick;
	run("many-ticks");
}
