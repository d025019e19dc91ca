// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/*
 * A stress test of an id wheel. Threads of several processes make every kind of call at once,
 * and record the results in a ledger. Afterwards the ledger must show that each timer ended
 * exactly once, by its event or by a cancel, and that none was early.
 */
#include <inttypes.h>

#include "rival.h"

#define PROCESSES	2
#define THREADS		2
#define STEPS		200	/* by each thread in a round */
#define BATCH		8
#define RECORDS		(PROCESSES * THREADS * STEPS * BATCH)
#define RECENT		48	/* threads fight over the newest timers */
#define SPREAD		(20 * MSEC)
#define PERIOD		(3 * MSEC)
#define VICTIM_EVENTS	64

enum kind { ONE_SHOT, KEPT, PERIODIC };

/* Each timer has a record, whose index is the timer's user_data. */
struct record {
	uint64_t id;		/* 0 until the add has returned */
	uint64_t deadline;	/* the last that was set with success */
	uint64_t event_id;
	uint64_t event_deadline;
	uint64_t events, cancels, moves;
	uint64_t periods;	/* the sum of the events' counts */
	uint64_t reach;		/* the first deadline that no event has covered */
	enum kind kind;
	bool moving;		/* one mover at a time, so that "last" has a meaning */
};

struct ledger {
	uint64_t seed, used, postpones, kills;
	struct record records[RECORDS];
	/* A process that is about to be killed hands these to the kernel. */
	struct tickwheel_op victim_ops[BATCH];
	struct tickwheel_event victim_events[VICTIM_EVENTS];
	uint64_t victim_ready;
};

static struct ledger *ledger;
static struct wheel_map map;
static uint32_t clock_kind;
static bool clock_steps;
static int fd;

static uint64_t now(void)
{
	if (clock_kind == TICKWHEEL_CLOCK_MANUAL)
		return load(map.header->manual_ns);
	if (clock_kind == TICKWHEEL_CLOCK_REALTIME)
		return clock_ns(CLOCK_REALTIME);
	return clock_ns(clock_kind ? CLOCK_BOOTTIME : CLOCK_MONOTONIC);
}

static uint64_t new_stream(void)
{
	uint64_t state = bump(ledger->seed, 1);

	return random_next(&state);
}

static uint64_t records_used(void)
{
	uint64_t used = load(ledger->used);

	return used < RECORDS ? used : RECORDS;
}

static struct record *pick_record(uint64_t *rng)
{
	uint64_t used = records_used(), back = 1 + random_below(rng, RECENT);

	return &ledger->records[used > back ? used - back : 0];
}

static bool has_ended(const struct record *record)
{
	return load(record->cancels) || (record->kind == ONE_SHOT && load(record->events));
}

static void enter_event(const struct tickwheel_event *event, uint64_t time)
{
	uint64_t reach = event->deadline_ns + event->count * PERIOD, seen;
	struct record *record;

	assert_at_most(event->user_data, records_used() - 1);
	record = &ledger->records[event->user_data];
	assert_int_equal(event->flags, record->kind == ONE_SHOT ? TICKWHEEL_EVENT_LAST : 0);
	assert_in_range(event->count, 1, record->kind == PERIODIC ? UINT64_MAX : 1);
	if (!clock_steps)
		assert_at_most(reach - PERIOD, time);

	store(record->event_id, event->id);
	store(record->event_deadline, event->deadline_ns);
	bump(record->periods, event->count);
	do
		seen = load(record->reach);
	while (seen < reach && !__sync_bool_compare_and_swap(&record->reach, seen, reach));
	bump(record->events, 1);
}

/* Returns how many of @ops it filled, which is 0 once the ledger is full. */
static uint32_t draft_adds(uint64_t *rng, struct tickwheel_op *ops)
{
	uint32_t count = 1 + random_below(rng, BATCH), i;
	uint64_t first = bump(ledger->used, count), time = now();

	for (i = 0; i < count && first + i < RECORDS; i++) {
		struct record *record = &ledger->records[first + i];
		uint64_t dice = random_below(rng, 32);

		record->kind = dice <= PERIODIC ? dice : ONE_SHOT;
		record->deadline = time + random_below(rng, SPREAD);
		/* However slow the machine is, these timers are still there to be postponed. */
		if (!random_below(rng, 4))
			record->deadline += HOUR;
		ops[i] = OP_ADD(.flags = TICKWHEEL_ABSOLUTE, .deadline_ns = record->deadline,
				.interval_ns = record->kind == PERIODIC ? PERIOD : 0,
				.user_data = first + i);
		if (record->kind == KEPT)
			ops[i].flags |= TICKWHEEL_KEEP;
	}
	return i;
}

static void enter_adds(const struct tickwheel_op *ops, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		/* A kill can come between fetching an operation and running it. */
		assert_true(!ops[i].result || (ops[i].result == -EINTR && !ops[i].id));
		store(ledger->records[ops[i].user_data].id, ops[i].id);
	}
}

static void do_add(uint64_t *rng)
{
	struct tickwheel_op ops[BATCH];
	uint32_t count = draft_adds(rng, ops);

	assert_int_equal(wheel_batch(fd, ops, count), count);
	enter_adds(ops, count);
}

/* Dead ids are used on purpose: their cells have new occupants by now. */
static void do_move(uint64_t *rng)
{
	struct record *record = pick_record(rng);
	uint64_t id = load(record->id), deadline = now() + random_below(rng, 2 * SPREAD);
	bool dead = has_ended(record);
	int err = 0;

	if (!id || record->kind == PERIODIC ||
	    __atomic_test_and_set(&record->moving, __ATOMIC_SEQ_CST))
		return;

	if (random_below(rng, 2))
		deadline = record->deadline + random_below(rng, SPREAD);
	if (random_below(rng, 4) && wheel_postpone(map, id, deadline))
		bump(ledger->postpones, 1);
	else
		err = wheel_try(fd, OP_RESET(id, .flags = TICKWHEEL_ABSOLUTE,
					     .deadline_ns = deadline));
	if (err || dead) {
		assert_int_equal(err, -ENOENT);
	} else {
		record->deadline = deadline;
		record->moves++;
	}
	store(record->moving, false);
}

static void cancel(struct record *record)
{
	uint64_t id = load(record->id);
	int err = wheel_cancel(fd, id);

	if (err)
		assert_int_equal(err, -ENOENT);
	else
		bump(record->cancels, 1);
}

static void do_cancel(uint64_t *rng)
{
	cancel(pick_record(rng));
}

static void do_read(uint64_t *rng)
{
	struct tickwheel_event events[40];
	int count = wheel_read(fd, events, 1 + random_below(rng, ARRAY_SIZE(events)));
	uint64_t time = now();

	if (count < 0)
		assert_int_equal(count, -EAGAIN);
	for (int i = 0; i < count; i++)
		enter_event(&events[i], time);
}

static void do_wait(uint64_t *rng)
{
	if (clock_kind == TICKWHEEL_CLOCK_MANUAL)
		wheel_advance(fd, random_below(rng, SPREAD / 4));
	else
		wheel_readable(fd, random_below(rng, 2));
}

static void do_list(uint64_t *rng)
{
	struct tickwheel_timer timers[70];
	uint64_t cursor = 0;
	int count = wheel_list(fd, &cursor, timers, 1 + random_below(rng, ARRAY_SIZE(timers)));

	assert_in_range(count, 0, ARRAY_SIZE(timers));
	for (int i = 0; i < count; i++) {
		uint64_t id;

		assert_at_most(timers[i].user_data, records_used() - 1);
		id = load(ledger->records[timers[i].user_data].id);
		assert_true(!id || id == timers[i].id);
	}
}

/* Opens and closes a descriptor and a mapping, which must not affect any timer. */
static void do_visit(uint64_t *rng)
{
	int copy = dup(fd);
	struct wheel_map view = wheel_map(copy);
	uint32_t cell = TICKWHEEL_FIRST_CELL +
			random_below(rng, load(view.header->capacity) - TICKWHEEL_FIRST_CELL);

	assert_ok(close(copy));
	assert_int_equal(load(view.cells[cell].reserved), 0);
	wheel_unmap(view);
}

static void *work(void *arg)
{
	static void (*const actions[])(uint64_t *rng) = {
		do_add, do_add, do_move, do_move, do_move, do_move, do_move, do_move, do_cancel,
		do_cancel, do_cancel, do_read, do_read, do_wait, do_list,
	};
	uint64_t rng = new_stream();

	for (int step = 0; step < STEPS; step++) {
		actions[random_below(&rng, ARRAY_SIZE(actions))](&rng);
		if (step % 64 == 0)
			do_visit(&rng);
	}
	return arg;
}

static void run_threads(void *arg UNUSED)
{
	in_threads(THREADS, work);
}

/* The kernel stores straight into the ledger, so no result dies with the process. */
static void be_victim(void *count)
{
	struct tickwheel_event *events = ledger->victim_events;
	int done = 0;

	/* Fault the pages in, or the kill could leave half of an untaken event there. */
	memset(events, 0, sizeof(ledger->victim_events));
	store(ledger->victim_ready, 1);
	wheel_batch(fd, ledger->victim_ops, *(uint32_t *)count);
	while (done < VICTIM_EVENTS && wheel_readable(fd, PATIENCE_MS)) {
		int got = wheel_read(fd, events + done, VICTIM_EVENTS - done);

		done += got > 0 ? got : 0;
	}
	pause();
}

static void kill_a_victim(void *arg UNUSED)
{
	uint64_t rng = new_stream();
	uint32_t count = draft_adds(&rng, ledger->victim_ops);
	pid_t pid;

	store(ledger->victim_ready, 0);
	pid = child_start(be_victim, &count);
	await_count(&ledger->victim_ready, 1);
	if (random_below(&rng, 2))
		sleep_ns(random_below(&rng, SPREAD));
	child_kill(pid);

	enter_adds(ledger->victim_ops, count);
	for (int i = 0; i < VICTIM_EVENTS && ledger->victim_events[i].id; i++)
		enter_event(&ledger->victim_events[i], now());
	bump(ledger->kills, 1);
}

/* Ends the timers that are far off or would go on for ever, and waits for the others. */
static void settle(void)
{
	uint64_t rng = new_stream(), soon = now() + 4 * SPREAD;

	for (uint64_t i = 0; i < records_used(); i++) {
		struct record *record = &ledger->records[i];

		if (record->kind != ONE_SHOT || record->deadline > soon)
			cancel(record);
	}
	if (clock_kind == TICKWHEEL_CLOCK_MANUAL)
		wheel_advance(fd, SEC);
	while (wheel_info(fd).live) {
		assert_true(wheel_readable(fd, PATIENCE_MS));
		do_read(&rng);
	}
	assert_silent(fd);
}

struct totals {
	uint64_t timers, events, cancels, postpones, kills;
};

static void audit(const struct record *record, struct totals *totals)
{
	assert_int_equal(record->cancels + (record->kind == ONE_SHOT ? record->events : 0),
			 !!record->id);
	totals->timers += !!record->id;
	totals->events += record->events;
	totals->cancels += record->cancels;
	if (!record->events)
		return;

	assert_int_equal(record->event_id, record->id);
	if (record->kind == ONE_SHOT)
		assert_int_equal(record->event_deadline, record->deadline);
	else if (record->kind == KEPT)
		assert_at_most(record->events, 1 + record->moves);
	else
		assert_int_equal(record->reach, record->deadline + record->periods * PERIOD);
}

static void run_round(uint64_t *rng, struct totals *totals)
{
	uint64_t events = totals->events;
	struct rival *killer;

	memset(ledger, 0, sizeof(*ledger));
	ledger->seed = random_next(rng);
	fd = wheel_open(.flags = clock_kind, .tick_ns = 10 * USEC << random_below(rng, 8),
			.slots = 2 << random_below(rng, 7), .levels = 1 + random_below(rng, 4));
	map = wheel_map(fd);

	killer = rival_start(kill_a_victim, NULL);
	in_children(PROCESSES, run_threads, NULL);
	rival_stop(killer);
	settle();

	for (uint64_t i = 0; i < records_used(); i++)
		audit(&ledger->records[i], totals);
	assert_int_equal(wheel_info(fd).events, totals->events - events);
	totals->postpones += ledger->postpones;
	totals->kills += ledger->kills;
	wheel_unmap(map);
	assert_ok(close(fd));
}

static void keep_ledger(uint32_t kind, bool steps)
{
	uint64_t rng = random_seed() + kind + steps;
	struct totals totals = {};

	ledger = guarded_alloc(sizeof(*ledger));
	clock_kind = kind;
	clock_steps = steps;
	for_rounds(round, 1, SEC)
		run_round(&rng, &totals);

	note("%" PRIu64 " timers, %" PRIu64 " events, %" PRIu64 " cancels, %" PRIu64
	     " mapped postpones, %" PRIu64 " kills",
	     totals.timers, totals.events, totals.cancels, totals.postpones, totals.kills);
	assert_true(totals.events && totals.cancels && totals.postpones && totals.kills);
}

TEST(each_timer_ends_once_on_the_monotonic_clock)
{
	keep_ledger(0, false);
}

TEST(each_timer_ends_once_on_the_manual_clock)
{
	keep_ledger(TICKWHEEL_CLOCK_MANUAL, false);
}

TEST(each_timer_ends_once_on_the_real_time_clock)
{
	keep_ledger(TICKWHEEL_CLOCK_REALTIME, false);
}

static void jolt_wall_clock(void *arg UNUSED)
{
	step_wall_clock(SPREAD);
	sleep_ns(MSEC);
	step_wall_clock(-SPREAD);
	sleep_ns(MSEC);
}

TEST(each_timer_ends_once_while_the_wall_clock_is_stepped)
{
	struct rival *jolter = rival_start(jolt_wall_clock, NULL);

	keep_ledger(TICKWHEEL_CLOCK_REALTIME, true);
	rival_stop(jolter);
}

static void replug_cpu(void *arg UNUSED)
{
	sleep_ns(100 * MSEC);
	set_cpu_online(1, false);
	set_cpu_online(1, true);
}

TEST(each_timer_ends_once_while_a_cpu_comes_and_goes)
{
	struct rival *plugger = rival_start(replug_cpu, NULL);

	keep_ledger(TICKWHEEL_CLOCK_BOOTTIME, false);
	rival_stop(plugger);
}

TEST_MAIN()
