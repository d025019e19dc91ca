// SPDX-License-Identifier: GPL-2.0
/* Runs a whole job with steady traffic, and measures its CPU time. See job.h. */
#include "job.h"
#include "meter.h"
#include "relay.h"
#include "spread.h"

/* Long enough for a wheel to file a million new keys. */
#define FILING_TURNS	30

static u64 added, cancelled;

struct queue queue_new(u32 room, bool varied)
{
	return (struct queue) {
		.keys = resident_array(room, sizeof(u32)),
		.delays = varied ? resident_array(room, sizeof(u64)) : NULL,
	};
}

static void job_issue(burst_fn *operation, struct queue *queue, u64 delay)
{
	loop_issue(operation, (struct burst) { queue->keys, queue->delays, delay, queue->count });
	queue->count = 0;
}

void job_add(struct queue *queue, u64 delay)
{
	added += queue->count;
	job_issue(loop.impl->add, queue, delay);
}

void job_reset(struct queue *queue, u64 delay)
{
	job_issue(loop.impl->reset, queue, delay);
}

void job_cancel(struct queue *queue)
{
	cancelled += queue->count;
	job_issue(loop.impl->cancel, queue, 0);
}

u32 job_ops_per_turn(u32 default_rate)
{
	return larger((opt.rate ?: default_rate) / 1000, 1);
}

/* The mean time between two operations on one of --timers keys. */
double job_gap(u32 ops_per_turn)
{
	return (double)opt.timers / ops_per_turn * MSEC;
}

static void job_stock_pool(void)
{
	spread_add(loop.keys, loop.now + 3600 * SEC, SEC, NULL);
	spread_cancel(loop.keys);
}

static void job_warm_up(void (*turn)(void), u32 turns, u64 period)
{
	u64 start = now_ns();

	loop_schedule(turn, start - start % period, period);
	while (loop.now < start + turns * period)
		loop_wait();
}

static void job_do_nothing(void)
{
}

static void job_fill(const struct job *job)
{
	loop_call(job->fill);
	job_warm_up(job_do_nothing, FILING_TURNS, JOB_PERIOD);
	loop_call(job->postpone);
}

static u64 job_rings(void)
{
	return loop.impl->rings ? loop.impl->rings() : 0;
}

/* In a relay, wait for the rivals, and then take up the traffic where it was left. */
static void job_give_way(const struct job *job)
{
	if (!opt.relay)
		return;
	relay_pass();
	loop_schedule(job->turn, loop.now - loop.now % job->period + job->period, job->period);
}

static void job_keep_going(const struct job *job, u64 start)
{
	u64 window = opt.window ?: job->window, leg = opt.relay ? RELAY_LEG : window;
	u64 turns = loop.turns;

	for (u64 done = 0; done < window; done += leg) {
		while (loop.now < start + smaller(done + leg, window) || loop.turns == turns)
			loop_wait();
		job_give_way(job);
	}
}

void job_run(const struct job *job)
{
	u64 start, elapsed, ops, rings;
	struct cpu_use cpu;
	struct loop before;

	loop.pooled = true;
	loop_open(job->keys);
	if (loop.impl->pools)
		loop_call(job_stock_pool);
	if (job->fill)
		job_fill(job);
	job_warm_up(job->turn, larger(job->warm_turns, opt.warm_up / job->period), job->period);
	job_give_way(job);

	rings = job_rings();
	cpu = cpu_start();
	before = loop;
	start = now_ns();
	job_keep_going(job, start);
	elapsed = now_ns() - start;
	cpu = cpu_since(cpu);

	ops = (loop.turns - before.turns) * job->ops_per_turn;
	record_begin(job->name, job->variant, cpu.busy_ns, ops);
	record_real("ops_per_s", (double)ops * SEC / elapsed);
	record_real("cpu_percent", 100.0 * cpu.busy_ns / elapsed);
	record_real("fired_percent", 100.0 * (loop.fired - before.fired) / ops);
	record_real("timer_wakeups_per_s",
		    (double)(loop.passes - before.passes - (loop.turns - before.turns)) * SEC /
		    elapsed);
	record_real("interrupts_per_s", (double)cpu.interrupts * SEC / elapsed);
	if (loop.impl->rings)
		record_real("rings_per_1000", 1000.0 * (job_rings() - rings) / ops);
	if (opt.json) {
		record_count("rate", job->ops_per_turn * SEC / (job->period - job->period % MSEC));
		record_count("added", added);
		record_count("cancelled", cancelled);
		record_count("fired", loop.fired);
		record_count("stale", loop.stale);
	}
	record_end();
}
