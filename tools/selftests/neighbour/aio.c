// SPDX-License-Identifier: GPL-2.0
// runs: icount
/*
 * Tests of the CPU allowance for wheels that are polled by AIO. Such a poll has no thread to
 * do a throttled wheel's work, so these wheels take turns on their hrtimers.
 */
#include <inttypes.h>

#include "waiters.h"
#include "meter.h"

#define WHEELS		400
#define REQUESTS	2000
#define SLICES		200

static struct either wheels[WHEELS];
static struct waiter waiters[WHEELS];

/* Opens wheels that each need @slices of visits to reach a timer. Returns its deadline. */
static uint64_t open_many(uint32_t kind, uint32_t slices)
{
	uint64_t start;

	meter_prepare();
	start = clock_ns(CLOCK_MONOTONIC) + 10 * SEC;
	for (int i = 0; i < WHEELS; i++) {
		wheels[i] = either_open(.flags = kind, .slots = 16, .levels = 1);
		wheels[i].key_step = TICKWHEEL_LINE_KEYS;
		either_fill_postponed(&wheels[i], slices * SLICE, start, 0, start + HOUR + MSEC);
		either_fill(&wheels[i], 1, start, 0);
		waiters[i] = waiter_start(BY_AIO_POLL, wheels[i].fd);
		assert_false(waiter_wait(&waiters[i], 0));
	}
	return start;
}

static uint64_t total(const char *key)
{
	uint64_t sum = 0;

	for (int i = 0; i < WHEELS; i++)
		sum += wheel_fdinfo(wheels[i].fd, key);
	return sum;
}

static void finish_many(void)
{
	for (int i = 0; i < WHEELS; i++)
		assert_true(waiter_wait(&waiters[i], PATIENCE_MS));
	for (int i = 0; i < WHEELS; i++) {
		waiter_finish(&waiters[i], &wheels[i]);
		tickwheel_close(wheels[i].tw);
	}
}

static void sleep_until(uint64_t time)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	assert_at_most(now, time);
	sleep_ns(time - now);
}

TEST_EITHER(under_aio_poll_share_one_budget_however_many_they_are)
{
	uint64_t start = open_many(kind, 2), expiries;
	double busy;

	sleep_until(start - SEC);
	expiries = total("expiries");
	sleep_until(start);
	busy = busy_percent(200 * MSEC);
	expiries = total("expiries") - expiries;
	note("%.2f%% busy; %" PRIu64 " expiries", busy, expiries);
	/* Each is throttled once, and after that the whole machine has a turn each millisecond. */
	assert_at_most(expiries, WHEELS + (clock_ns(CLOCK_MONOTONIC) - start) / MSEC + 10);
	finish_many();
}

/* A call sends a wheel to the back of the queue, so calls in a row bring the turns together. */
TEST_EITHER(under_aio_poll_keep_to_the_budget_when_their_turns_come_together)
{
	uint64_t round = WHEELS * (kind ? 3 : 1) * MSEC, visits, called;

	sleep_until(open_many(kind, 4) + 20 * MSEC);
	for (int i = 0; i < WHEELS; i++) {
		wheel_info(wheels[i].fd);
		sleep_ns(30 * USEC);
	}
	called = clock_ns(CLOCK_MONOTONIC);
	visits = total("visits");
	sleep_until(called + round + 20 * MSEC);
	visits = total("visits") - visits;
	note("%" PRIu64 " slices", visits / SLICE);
	assert_in_range(visits, SLICE, WHEELS / 4 * SLICE);
	finish_many();
}

/* Adds a timer behind the wheel's backlog, and sleeps until its deadline. */
static struct backlog begin_backlog(struct either *wheel, struct waiter *waiter)
{
	struct backlog backlog = backlog_add(wheel);

	assert_false(waiter_wait(waiter, 0));
	sleep_ns(backlog.deadline - tickwheel_now(wheel->tw));
	return backlog;
}

/* Checks that a new wheel's short backlog is soon done, whatever other wheels did before. */
static void assert_turns_come_soon(uint32_t kind)
{
	struct either wheel = backlog_open(kind, 4 * SLICE);
	struct waiter waiter = waiter_start(BY_AIO_POLL, wheel.fd);

	begin_backlog(&wheel, &waiter);
	assert_true(waiter_wait(&waiter, 50));
	waiter_finish(&waiter, &wheel);
	tickwheel_close(wheel.tw);
}

TEST_EITHER(under_aio_poll_give_back_the_turns_that_their_owners_calls_replace)
{
	struct either called = backlog_open(kind, SLICES * SLICE);
	struct waiter waiter = waiter_start(BY_AIO_POLL, called.fd);

	begin_backlog(&called, &waiter);
	while (!wheel_info(called.fd).due)
		sleep_ns(100 * USEC);
	assert_true(waiter_wait(&waiter, PATIENCE_MS));
	waiter_finish(&waiter, &called);
	assert_turns_come_soon(kind);
}

static void spend_the_budget(void *arg UNUSED)
{
	int fd = wheel_open(.tick_ns = 10 * USEC);

	wheel_do(fd, OP_ADD(.interval_ns = 10 * USEC));
	for (;;)
		wheel_wait(fd);
}

TEST_EITHER(under_aio_poll_lose_no_turn_to_a_busy_neighbour)
{
	struct either wheel = backlog_open(kind, SLICES * SLICE);
	struct waiter waiter = waiter_start(BY_AIO_POLL, wheel.fd);
	pid_t neighbour = child_start(spend_the_budget, NULL);
	uint64_t before = begin_backlog(&wheel, &waiter).expiries;

	assert_true(waiter_wait(&waiter, PATIENCE_MS));
	kill_child(neighbour);
	assert_in_range(wheel_fdinfo(wheel.fd, "expiries") - before, SLICES - 10, SLICES + 10);
	waiter_finish(&waiter, &wheel);
}

/* This runs in a child, whose exit ends all the requests at once. */
static void poll_many_times_over(void *kind)
{
	struct either wheel = backlog_open(*(uint32_t *)kind, SLICES * SLICE);
	struct waiter waiter;
	uint64_t before;
	double busy;

	for (int i = 0; i < REQUESTS; i++) {
		waiter = waiter_start(BY_AIO_POLL, wheel.fd);
		assert_false(waiter_wait(&waiter, 0));
	}
	before = begin_backlog(&wheel, &waiter).visits;
	busy = busy_percent(2 * SEC);
	note("%.2f%% busy", busy);
	assert_true(busy <= 10);
	assert_at_least(wheel_fdinfo(wheel.fd, "visits") - before, 4 * SLICE);
	assert_turns_come_soon(*(uint32_t *)kind);
}

TEST_EITHER(under_thousands_of_aio_polls_cost_the_others_little)
{
	meter_prepare();
	in_child(poll_many_times_over, &kind);
}

TEST_MAIN()
