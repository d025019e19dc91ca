// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/*
 * Tests that the same random calls give the same results on two wheels. One is local and the
 * other is in the kernel. Under TW_HOME=local the other is local too, with another geometry,
 * which must make no difference either.
 */
#include "fixture.h"

#define SCENARIOS	8
#define STEPS		1000
#define TIMERS		120

/**
 * struct player - one wheel, and its own copy of the random state
 * @tw: the wheel
 * @seed: gives both players the same numbers for as long as they agree
 * @tick: the wheel's tick
 * @ids: the latest id of each timer; they differ between wheels, so they are not compared
 * @seen: what this step has shown, by timer; the order within a tick is free
 * @result: what this step's call returned
 */
struct player {
	struct tickwheel *tw;
	uint64_t seed;
	uint64_t tick;
	uint64_t ids[TIMERS];
	struct sighting {
		uint64_t deadline, amount, state;
	} seen[TIMERS];
	int result;
};

static uint64_t roll(struct player *p, uint64_t bound)
{
	return random_below(&p->seed, bound);
}

/* Returns a span of any magnitude up to some thousands of ticks, often on or beside a tick. */
static uint64_t roll_span(struct player *p)
{
	uint64_t ticks = roll(p, 1 << roll(p, 13));

	return ticks * p->tick + (roll(p, 2) ? roll(p, 2) : roll(p, p->tick));
}

static uint64_t roll_deadline(struct player *p)
{
	uint64_t now = tickwheel_now(p->tw);

	switch (roll(p, 16)) {
	case 0:
		return TICKWHEEL_NEVER - 1 + roll(p, 3);
	case 1:
		return roll(p, now + 1);
	default:
		return now + roll_span(p);
	}
}

/* On a keyed wheel the timers are spread over pages, in runs that share lines. */
static uint32_t key_of(uint32_t timer)
{
	return timer / 20 * 1000 + timer % 20;
}

static uint32_t timer_of(uint32_t key)
{
	assert_int_equal(key_of(key / 1000 * 20 + key % 1000), key);
	return key / 1000 * 20 + key % 1000;
}

static void list(struct player *p, bool keyed)
{
	struct tickwheel_timer timers[TIMERS + 1];
	uint64_t cursor = 0;

	p->result = tickwheel_list(p->tw, &cursor, timers, ARRAY_SIZE(timers));
	for (int i = 0; i < p->result; i++)
		p->seen[keyed ? timer_of(timers[i].id) : timers[i].user_data] = (struct sighting) {
			timers[i].deadline_ns, timers[i].interval_ns, timers[i].status.state,
		};
}

static void take_events(struct player *p)
{
	struct tickwheel_event events[8];
	size_t room = 1 + roll(p, ARRAY_SIZE(events));
	int count;

	while ((count = tickwheel_wait(p->tw, events, room, 0)) > 0) {
		for (struct tickwheel_event *event = events; event < events + count; event++) {
			assert_int_equal(event->id, p->ids[event->user_data]);
			p->seen[event->user_data] = (struct sighting) {
				event->deadline_ns, event->count, event->flags,
			};
			p->result++;
		}
	}
	assert_int_equal(count, 0);
}

static void step_ids(struct player *p)
{
	uint32_t timer = roll(p, TIMERS), absolute = roll(p, 2) * TICKWHEEL_ABSOLUTE;
	uint64_t when = absolute ? roll_deadline(p) : roll_span(p), *id = &p->ids[timer];
	uint64_t interval = roll(p, 5) ? 0 : roll_span(p);
	struct tickwheel_op op;

	switch (roll(p, 12)) {
	case 0 ... 3:
		tickwheel_cancel(p->tw, *id);
		p->result = tickwheel_add(p->tw, when, interval, timer,
					  absolute | roll(p, 2) * TICKWHEEL_KEEP, id);
		break;
	case 4:
		p->result = tickwheel_reset(p->tw, *id, when, interval, absolute);
		break;
	case 5:
		p->result = tickwheel_postpone(p->tw, id, roll(p, TIMERS - timer) / 8, when,
					       absolute);
		break;
	case 6:
		/* Try unknown opcodes and flags too, but no add, whose id would be lost. */
		tickwheel_prep_reset(&op, *id, when, interval, roll(p, 5));
		op.opcode = TICKWHEEL_OP_RESET + roll(p, 4);
		assert_int_equal(tickwheel_submit(p->tw, &op, 1), 1);
		p->result = op.result;
		p->seen[timer] = (struct sighting) {
			op.deadline_ns, op.interval_ns, op.status.state,
		};
		break;
	case 7:
		list(p, false);
		break;
	case 8:
		p->result = roll(p, 8) ? tickwheel_cancel(p->tw, *id) : tickwheel_trim(p->tw);
		break;
	case 9:
		p->result = tickwheel_advance(p->tw, roll_span(p), roll(p, 8) ? 0 : absolute);
		break;
	default:
		take_events(p);
	}
}

/* A key that is set in the past may wait for the next tick, so go there first. */
static void claim_tickets(struct player *p)
{
	uint64_t now, next = TICKWHEEL_NEVER;
	struct tickwheel_ticket tickets[20];
	size_t room = 1 + roll(p, ARRAY_SIZE(tickets));
	int count;

	handle_advance(p->tw, p->tick - tickwheel_now(p->tw) % p->tick);
	now = tickwheel_now(p->tw);
	if (!roll(p, 4))
		next = now + 1 + roll_span(p);
	while ((count = tickwheel_key_wait(p->tw, tickets, room, 0)) > 0) {
		for (int i = 0; i < count; i++) {
			const struct tickwheel_ticket *ticket = &tickets[i];

			assert_at_most(ticket->deadline_ns, now);
			if (!tickwheel_key_claim(p->tw, ticket, next))
				continue;
			p->seen[timer_of(ticket->key)].deadline = ticket->deadline_ns;
			p->result++;
		}
	}
	assert_int_equal(count, 0);
	/* The backends share their core, so they could agree in losing a key. */
	for (int timer = 0; timer < TIMERS; timer++)
		assert_at_least(key_deadline(p->tw, key_of(timer)), now + 1);
}

static void step_keys(struct player *p)
{
	uint32_t key = key_of(roll(p, TIMERS + 1));
	uint64_t when = roll_deadline(p), held = 0;

	switch (roll(p, 12)) {
	case 0 ... 4:
		p->result = tickwheel_key_set(p->tw, key, when);
		break;
	case 5:
		p->result = tickwheel_key_clear(p->tw, key);
		break;
	case 6:
		tickwheel_key_get(p->tw, key, &held);
		p->result = tickwheel_key_claim(p->tw, TICKET(key, held - roll(p, 2)), when);
		p->seen[0].deadline = held;
		break;
	case 7:
		list(p, true);
		break;
	case 8:
		p->result = roll(p, 2) ? tickwheel_key_rescan(p->tw) : tickwheel_trim(p->tw);
		break;
	case 9:
		p->result = tickwheel_advance(p->tw, roll_span(p), 0);
		break;
	default:
		claim_tickets(p);
	}
}

static void play(struct tickwheel_config config, uint64_t seed, void (*step)(struct player *p))
{
	struct player players[2] = { 0 };
	int fruitful = 0;

	players[0].tw = handle_open_with(config);
	if (backend_flag())
		config.slots = 64;
	config.flags |= TICKWHEEL_LOCAL;
	players[1].tw = handle_open_with(config);
	for (int i = 0; i < STEPS; i++) {
		for (struct player *p = players; p < players + 2; p++) {
			memset(p->seen, 0, sizeof(p->seen));
			p->result = 0;
			p->tick = config.tick_ns;
			p->seed = seed + i;
			step(p);
		}
		if (players[0].result != players[1].result ||
		    memcmp(players[0].seen, players[1].seen, sizeof(players[0].seen)))
			fail_msg("step %d differs: results %d and %d", i, players[0].result,
				 players[1].result);
		fruitful += players[0].result > 1;
	}
	assert_at_least(fruitful, STEPS / 20);
	assert_int_equal(tickwheel_now(players[0].tw), tickwheel_now(players[1].tw));
	assert_int_equal(handle_info(players[0].tw).live, handle_info(players[1].tw).live);
	tickwheel_close(players[0].tw);
	tickwheel_close(players[1].tw);
}

static void play_scenarios(unsigned int kind, uint64_t max_timers, void (*step)(struct player *p))
{
	static const uint64_t ticks[] = { 10 * USEC, MSEC, 7777777, SEC };
	uint64_t seed = random_seed();

	for (int i = 0; i < SCENARIOS; i++) {
		struct tickwheel_config config = CONFIG(.flags = kind | TICKWHEEL_CLOCK_MANUAL);

		config.max_timers = max_timers;
		config.tick_ns = ticks[i % ARRAY_SIZE(ticks)];
		config.slots = 2 << random_below(&seed, 8);
		config.levels = 1 + random_below(&seed, 4);
		play(config, random_next(&seed), step);
	}
}

/* The caps are low enough for the random calls to reach them. */
TEST(two_id_wheels_agree)
{
	play_scenarios(0, TIMERS / 2, step_ids);
}

TEST(two_keyed_wheels_agree)
{
	play_scenarios(TICKWHEEL_KEYED, key_of(TIMERS), step_keys);
}

TEST_MAIN()
