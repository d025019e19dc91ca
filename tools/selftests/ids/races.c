// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/* Tests of races on an id wheel. In each, two processes aim at one narrow window many times. */
#include <inttypes.h>
#include <sys/mman.h>

#include "rival.h"

#define RACE_NS	(500 * MSEC)
#define TIMERS	300

struct duel {
	int fd;
	struct wheel_map map;
	uint64_t begun, joined, finished;	/* rounds */
	uint64_t id, deadline, head, wins;
	uint64_t ids[TIMERS];
	uint64_t endings[TIMERS];
	void (*move)(struct duel *duel);
};

static void answer(void *arg)
{
	struct duel *duel = arg;

	if (load(duel->begun) == duel->joined)
		return;
	bump(duel->joined, 1);
	duel->move(duel);
	bump(duel->finished, 1);
}

static struct duel *duel_on(int fd)
{
	struct duel *duel = guarded_alloc(sizeof(*duel));

	duel->fd = fd;
	duel->map = wheel_map(fd);
	return duel;
}

/* The rival makes @move once in each round. */
static struct rival *duel_start(struct duel *duel, void (*move)(struct duel *duel))
{
	duel->move = move;
	return rival_start_opposite(answer, duel);
}

static void round_begin(struct duel *duel)
{
	await_count(&duel->joined, bump(duel->begun, 1) + 1);
}

static void round_end(struct duel *duel)
{
	await_count(&duel->finished, duel->begun);
}

static void duel_stop(struct duel *duel, struct rival *rival)
{
	rival_stop(rival);
	wheel_unmap(duel->map);
}

/*
 * Postpones by a nanosecond at a time, so the timers stay in their tick while their words keep
 * changing.
 */
static void creep(struct duel *duel)
{
	for (uint64_t next = duel->deadline + 1, moved = 1; moved && next % SEC; next++) {
		moved = 0;
		for (int i = 0; i < TIMERS; i++) {
			if (!wheel_postpone(duel->map, duel->ids[i], next))
				continue;
			duel->endings[i] = next;
			moved++;
		}
	}
}

/* These wheels never cascade, so each visit that made no event lost its swap to a postpone. */
static uint64_t swaps_lost(int fd)
{
	struct tickwheel_info info = wheel_info(fd);

	return info.visits - info.events;
}

/*
 * The rival goes round all the timers. So the kernel loses a swap even if the two
 * never run at once, as soon as the host interrupts it between a load and its swap.
 */
static void creep_against_expiry(struct duel *duel)
{
	struct tickwheel_event events[TIMERS];

	duel->deadline = duel->begun * SEC + 1;
	wheel_fill(duel->fd, TIMERS, duel->deadline, 0, duel->ids);
	for (int i = 0; i < TIMERS; i++)
		duel->endings[i] = duel->deadline;
	round_begin(duel);
	wheel_advance(duel->fd, SEC);
	assert_int_equal(wheel_read(duel->fd, events, TIMERS), TIMERS);
	round_end(duel);
	for (int i = 0; i < TIMERS; i++)
		assert_int_equal(events[i].deadline_ns, duel->endings[events[i].user_data]);
}

TEST(a_postpone_that_races_with_expiry_is_refused_or_final)
{
	struct duel *duel = duel_on(wheel_open_manual(.tick_ns = SEC));
	struct rival *rival = duel_start(duel, creep);
	uint64_t give_up;

	for_rounds(round, 20, 2 * RACE_NS)
		creep_against_expiry(duel);
	give_up = clock_ns(CLOCK_MONOTONIC) + 4 * PATIENCE_NS;
	while (!swaps_lost(duel->fd) && clock_ns(CLOCK_MONOTONIC) < give_up)
		creep_against_expiry(duel);
	note("the kernel lost %" PRIu64 " swaps in %" PRIu64 " rounds", swaps_lost(duel->fd),
	     duel->begun);
	duel_stop(duel, rival);
	assert_at_least(swaps_lost(duel->fd), 1);
}

static void postpone_known_id(void *arg)
{
	struct duel *duel = arg;

	if (wheel_postpone(duel->map, load(duel->id), TICKWHEEL_NEVER))
		bump(duel->wins, 1);
}

TEST(a_postpone_that_races_with_reuse_never_moves_the_next_occupant)
{
	struct duel *duel = duel_on(wheel_open_manual(.max_timers = 1));
	struct rival *rival = rival_start_opposite(postpone_known_id, duel);

	for_rounds(round, 100, RACE_NS) {
		uint64_t next;

		store(duel->id, wheel_add_at(duel->fd, HOUR, 0));
		if (!round)
			await_count(&duel->wins, 1);
		assert_int_equal(wheel_cancel(duel->fd, duel->id), 0);

		next = wheel_add_at(duel->fd, HOUR, 0);
		assert_int_equal(TICKWHEEL_ID_CELL(next), TICKWHEEL_ID_CELL(duel->id));
		assert_int_equal(wheel_query(duel->fd, next).deadline_ns, HOUR);
		assert_int_equal(wheel_cancel(duel->fd, next), 0);
	}
	duel_stop(duel, rival);
}

/* Keeps cancelling one of the timers whose events the reader is about to take. */
static void cancel_at_head(struct duel *duel)
{
	for (uint64_t turn = 0, i; (i = load(duel->head) + turn % 3) < TIMERS; turn++) {
		int err = wheel_cancel(duel->fd, duel->ids[i]);

		if (err) {
			assert_int_equal(err, -ENOENT);
			continue;
		}
		bump(duel->endings[i], 1);
		duel->wins++;
	}
}

TEST(of_a_cancel_and_a_read_exactly_one_wins)
{
	struct duel *duel = duel_on(wheel_open_manual());
	struct rival *rival = duel_start(duel, cancel_at_head);
	size_t page = getpagesize();
	char *pages = guarded_alloc(2 * page);
	struct tickwheel_event *events = (void *)(pages + page - 64);

	for_rounds(round, 3, RACE_NS) {
		int count;

		memset(duel->endings, 0, sizeof(duel->endings));
		wheel_fill(duel->fd, TIMERS, round * SEC + 1, MSEC, duel->ids);
		wheel_advance(duel->fd, SEC);
		duel->head = 0;
		round_begin(duel);
		while ((count = wheel_read(duel->fd, events, 3)) > 0) {
			store(duel->head, events[count - 1].user_data + 1);
			while (count--)
				bump(duel->endings[events[count].user_data], 1);
			/* The next read faults in its second event, and so drops the lock. */
			assert_ok(madvise(pages + page, page, MADV_DONTNEED));
		}
		store(duel->head, TIMERS);
		round_end(duel);
		for (int i = 0; i < TIMERS; i++)
			assert_int_equal(duel->endings[i], 1);
	}
	note("%" PRIu64 " cancels and %llu reads won", duel->wins, wheel_info(duel->fd).events);
	duel_stop(duel, rival);
}

static void cancel_one(struct duel *duel)
{
	assert_int_equal(wheel_cancel(duel->fd, duel->id), 0);
}

/* poll() does a wheel's work only if it is throttled, so only the hrtimer can end this wait. */
TEST(a_cancel_that_races_with_the_hrtimer_leaves_the_wheel_running)
{
	struct duel *duel = duel_on(wheel_open(.tick_ns = 10 * USEC));
	struct rival *rival = duel_start(duel, cancel_one);
	uint64_t rng = random_seed();

	for_rounds(round, 20, RACE_NS) {
		uint64_t survivor = wheel_add(duel->fd, MSEC, 0);

		duel->id = wheel_add(duel->fd, random_below(&rng, 300 * USEC), 0);
		round_begin(duel);
		round_end(duel);
		assert_int_equal(wheel_wait(duel->fd).id, survivor);
	}
	duel_stop(duel, rival);
}

static void read_one(struct duel *duel)
{
	struct tickwheel_event event;

	assert_int_equal(wheel_read(duel->fd, &event, 1), 1);
	bump(duel->endings[event.user_data], 1);
}

TEST(two_blocked_readers_each_get_one_of_two_events)
{
	struct duel *duel = duel_on(wheel_open(.tick_ns = 10 * USEC));
	struct rival *rival = duel_start(duel, read_one);
	uint64_t rng = random_seed();

	wheel_set_blocking(duel->fd);
	for_rounds(round, 20, RACE_NS) {
		round_begin(duel);
		wheel_fill(duel->fd, 2, clock_ns(CLOCK_MONOTONIC) + random_below(&rng, MSEC),
			   random_below(&rng, 100 * USEC), NULL);
		read_one(duel);
		round_end(duel);
		assert_int_equal(duel->endings[0], round + 1);
		assert_int_equal(duel->endings[1], round + 1);
	}
	duel_stop(duel, rival);
}

#define STEPPED_WHEELS 64

/* The kernel reads the clock once for all of a CPU's hrtimers, so many wheels widen the window. */
TEST(step_back_during_an_expiry_does_not_spin_the_hrtimer)
{
	uint64_t rng = random_seed();
	int fds[STEPPED_WHEELS];

	for_rounds(round, 3, RACE_NS) {
		uint64_t start = clock_ns(CLOCK_REALTIME) + HOUR;

		run_on_cpu(1);
		for (int i = 0; i < STEPPED_WHEELS; i++) {
			fds[i] = wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME, .tick_ns = 10 * USEC,
					    .slots = 16);
			wheel_fill(fds[i], 100, start, 100 * USEC, NULL);
		}
		run_on_cpu(0);
		step_wall_clock(HOUR);
		while (!wheel_readable(fds[0], 0))
			;
		sleep_ns(random_below(&rng, MSEC));
		step_wall_clock(-HOUR);
		sleep_ns(20 * MSEC);

		/* Each expiry makes a visit, except for the few that the step itself causes. */
		for (int i = 0; i < STEPPED_WHEELS; i++) {
			struct tickwheel_info info = wheel_info(fds[i]);

			assert_at_most(info.expiries, info.visits + 10);
			assert_ok(close(fds[i]));
		}
	}
	run_on_cpu(-1);
}

#define RACERS	3
#define CAP	3000	/* enough to move both page directories */

static void set_up_and_fill(void *arg)
{
	struct duel *duel = arg;
	struct tickwheel_op ops[50];
	int err;

	bump(duel->joined, 1);
	await_count(&duel->joined, RACERS);
	err = wheel_setup(duel->fd, (struct tickwheel_setup) { .max_timers = CAP });
	if (err)
		assert_int_equal(err, -EBUSY);
	else
		bump(duel->wins, 1);

	do {
		for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
			ops[i] = OP_ADD();
		assert_int_equal(wheel_batch(duel->fd, ops, ARRAY_SIZE(ops)), ARRAY_SIZE(ops));
		for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
			err = ops[i].result;
			assert_true(!err || err == -ENOSPC);
			bump(duel->finished, !err);
		}
	} while (!err);
}

TEST(one_racing_set_up_wins_and_racing_growth_stops_at_the_cap)
{
	struct duel *duel = guarded_alloc(sizeof(*duel));

	for_rounds(round, 2, RACE_NS) {
		*duel = (struct duel) { .fd = wheel_open_bare() };
		in_children(RACERS, set_up_and_fill, duel);
		assert_int_equal(duel->wins, 1);
		assert_int_equal(duel->finished, CAP);
		assert_int_equal(wheel_drain(duel->fd), CAP);
		assert_ok(close(duel->fd));
	}
}

TEST_MAIN()
