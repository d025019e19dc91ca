// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that are answered within 100 turns of a millisecond, or never.
 *
 * purgatory: --timers requests a second, each with a 200 ms timeout.
 * rpc: each has a 30 s timeout, and all are answered.
 */
#include "job.h"

#define SHORT_TIMEOUT	(200 * MSEC)
#define RPC_TIMEOUT	(30 * SEC)
#define SLOWEST_ANSWER	100
/* Keys are used again after this many turns, when their timeouts are long past. */
#define RING_TURNS	256

/* The fates are drawn beforehand, to keep the workload's own cost out of the way. */
static struct queue answers[RING_TURNS];
static struct queue work;
static u32 per_turn;
static u64 timeout;

static void answer(u32 place)
{
	for (u32 i = 0; i < answers[place].count; i++) {
		u32 key = answers[place].keys[i];

		if (key_armed(key)) {
			key_flip(key);
			queue_push(&work, key);
		}
	}
	job_cancel(&work);
}

/* Answers keep to the clock, so a peer that misses turns gets fewer requests but the same mix. */
static void turn(void)
{
	static u64 answered;
	u64 present = loop.now / JOB_PERIOD;
	u32 place = present % RING_TURNS, *end = work.keys;

	if (present - answered > RING_TURNS)
		answered = present - RING_TURNS;
	while (answered < present)
		answer(++answered % RING_TURNS);

	/*
	 * A key is skipped if it still has a timer, which is so only if that is very late, or under
	 * "none". This has no branch, because "none" alone would pay for mispredicting it.
	 */
	for (u32 key = place * per_turn, last = key + per_turn - 1; key <= last; key++) {
		*end = key;
		end += !key_armed(key);
		key_arm(key);
	}
	work.count = end - work.keys;
	job_add(&work, timeout);
}

static void run(const char *name, const char *variant, u32 rate, u32 percent_unanswered)
{
	u32 room;

	per_turn = job_ops_per_turn(rate);
	room = 2 * per_turn + 64;
	work = queue_new(room, false);
	for (u32 place = 0; place < RING_TURNS; place++)
		answers[place] = queue_new(room, false);
	for (u32 key = 0; key < RING_TURNS * per_turn; key++) {
		u32 place = (key / per_turn + 1 + random_below(SLOWEST_ANSWER)) % RING_TURNS;

		if (random_below(100) >= percent_unanswered && answers[place].count < room)
			queue_push(&answers[place], key);
	}
	job_run(&(struct job) {
		.name = name,
		.variant = variant,
		.turn = turn,
		.keys = RING_TURNS * per_turn,
		.ops_per_turn = per_turn,
		.warm_turns = RING_TURNS,
		.period = JOB_PERIOD,
		.window = SEC,
	});
}

void run_purgatory_few(void)
{
	timeout = SHORT_TIMEOUT;
	run("purgatory", "few", opt.timers, 2);
}

void run_purgatory_half(void)
{
	timeout = SHORT_TIMEOUT;
	run("purgatory", "half", opt.timers, 50);
}

void run_rpc(void)
{
	timeout = RPC_TIMEOUT;
	run("rpc", NULL, RPC_RATE, 0);
}
