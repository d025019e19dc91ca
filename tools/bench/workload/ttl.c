// SPDX-License-Identifier: GPL-2.0
/*
 * ttl: a cache whose keys live from a second to four hours. Each is touched
 * every five seconds on average: one time in ten it is deleted, and otherwise
 * written with a new lifetime, which is as often shorter as longer.
 */
#include <math.h>

#include "job.h"

#define LONGEST_SECONDS	(4 * 3600)
#define LIFETIMES	4096

static u64 lifetimes[LIFETIMES];
static struct queue created, rewritten, deleted;
static u32 per_turn;

static inline void write_key(u32 key)
{
	u64 lifetime = lifetimes[random_below(LIFETIMES)];

	if (key_armed(key)) {
		queue_push_delay(&rewritten, key, lifetime);
	} else {
		key_flip(key);
		queue_push_delay(&created, key, lifetime);
	}
}

static void fill(void)
{
	for (u32 key = 0; key < opt.timers; key++) {
		write_key(key);
		if (created.count == TURN_OPS) {
			job_add(&created, 0);
			loop_refresh();
		}
	}
	job_add(&created, 0);
}

static void turn(void)
{
	u32 deletes = (per_turn + random_below(10)) / 10;

	for (u32 i = deletes; i < per_turn; i++)
		write_key(random_below(opt.timers));
	job_add(&created, 0);
	job_reset(&rewritten, 0);

	while (deletes--) {
		u32 key = random_below(opt.timers);

		if (key_armed(key)) {
			key_flip(key);
			queue_push(&deleted, key);
		}
	}
	job_cancel(&deleted);
}

void run_ttl(void)
{
	/* Evenly spread over the orders of magnitude. */
	for (u32 i = 0; i < LIFETIMES; i++)
		lifetimes[i] = SEC * pow(LONGEST_SECONDS, i / (LIFETIMES - 1.0));
	per_turn = job_ops_per_turn(opt.timers / 5);
	created = queue_new(per_turn + TURN_OPS, true);
	rewritten = queue_new(per_turn, true);
	deleted = queue_new(per_turn, false);
	job_run(&(struct job) {
		.name = "ttl",
		.fill = fill,
		.turn = turn,
		.keys = opt.timers,
		.ops_per_turn = per_turn,
		.warm_turns = 1000,
		.period = JOB_PERIOD,
		.window = SEC,
	});
}
