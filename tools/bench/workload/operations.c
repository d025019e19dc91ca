// SPDX-License-Identifier: GPL-2.0
/*
 * add, postpone and cancel: three passes over one set of timers. All have the
 * same timeout, as real timeouts do; it is also the best case for a heap, and
 * lets libevent use a queue.
 */
#include "loop.h"
#include "meter.h"

#define TIMEOUT		(600 * SEC)
#define PASS_OPS	1000000
#define PASS_WINDOW	SEC

static struct memory_use empty;
static u32 *keys, *postponed;

/* Runs @count operations, or as many as fit in @window. Returns how many, and the time in @ns. */
static u32 timed_pass(burst_fn *operation, const u32 *order, u32 count, u64 window, u64 *ns)
{
	u32 step = larger(TURN_OPS, opt.batch), done = 0;
	u64 start;

	loop_refresh();
	start = loop.now;
	while (done < count && loop.now - start < window) {
		struct burst burst = {
			.keys = order + done,
			.count = smaller(count - done, step),
			.delay = TIMEOUT,
		};

		loop_issue(operation, burst);
		done += burst.count;
		loop_refresh();
	}
	*ns = loop.now - start;
	return done;
}

static void add_pass(void)
{
	struct memory_use full;
	double kernel;
	u64 ns;

	timed_pass(loop.impl->add, keys, opt.timers, ~0ULL, &ns);
	if (!wanted(WORK_ADD))
		return;
	full = memory_now();
	kernel = (full.kernel - empty.kernel) / opt.timers;
	record_begin("add", NULL, ns, opt.timers);
	record_real("bytes_per_timer", kernel + (full.user - empty.user) / opt.timers);
	if (!opt.process_only)
		record_real("kernel_bytes_per_timer", kernel);
	record_end();
}

static void postpone_pass(void)
{
	u64 window = opt.window ?: PASS_WINDOW, ns, warm_ns;
	u32 count = timed_pass(loop.impl->reset, postponed, PASS_OPS, window, &ns);

	if (!wanted(WORK_POSTPONE))
		return;
	record_begin("postpone", NULL, ns, count);
	if (loop.impl->maps) {
		timed_pass(loop.impl->reset, postponed, count, ~0ULL, &warm_ns);
		record_real("warm_ns_per_op", (double)warm_ns / count);
	}
	record_end();
}

static void cancel_pass(void)
{
	u32 count = smaller(opt.timers, PASS_OPS);
	u64 ns;

	shuffle_front(keys, opt.timers, count);
	count = timed_pass(loop.impl->cancel, keys, count, opt.window ?: PASS_WINDOW, &ns);
	record_begin("cancel", NULL, ns, count);
	record_end();
}

static void passes(void)
{
	add_pass();
	if (wanted(WORK_POSTPONE) || wanted(WORK_CANCEL))
		postpone_pass();
	if (wanted(WORK_CANCEL))
		cancel_pass();
}

void run_operations(void)
{
	keys = sequence(opt.timers);
	postponed = resident_array(PASS_OPS, sizeof(*postponed));
	for (u32 i = 0; i < PASS_OPS; i++)
		postponed[i] = random_below(opt.timers);
	empty = memory_now();
	loop_open(opt.timers);
	loop_call(passes);
}
