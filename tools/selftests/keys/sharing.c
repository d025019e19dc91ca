// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of keys that are handed between threads, processes and time namespaces. */
#include <signal.h>
#include <sys/time.h>

#include "fixture.h"

#define NEVER		TICKWHEEL_NEVER
#define KEYS		64
#define ROUNDS		20000
#define SIGNALS		200
#define TICK		(100 * USEC)

static struct tickwheel *tw;
static _Atomic unsigned long made, ended, faults, setters;

/* A call that returns 1 has ended a deadline. */
static void account(int result)
{
	faults += result < 0;
	ended += result == 1;
}

static void claim_some(int64_t timeout_ns)
{
	struct tickwheel_ticket tickets[8];
	int count = tickwheel_key_wait(tw, tickets, ARRAY_SIZE(tickets), timeout_ns);

	faults += count < 0 && count != -EINTR;
	for (int i = 0; i < count; i++) {
		faults += tickwheel_now(tw) < tickets[i].deadline_ns;
		account(tickwheel_key_claim(tw, &tickets[i], NEVER));
	}
}

static void meddle(uint64_t *seed)
{
	uint32_t key = random_below(seed, KEYS);

	if (!random_below(seed, 4))
		return account(tickwheel_key_clear(tw, key));
	made++;
	account(tickwheel_key_set(tw, key, tickwheel_now(tw) - TICK + random_below(seed, MSEC)));
}

/* What nobody has ended must come due by itself, with no rescan. */
static void assert_ledger_balances(void)
{
	while (ended < made) {
		key_await(tw);
		ended++;
	}
	assert_int_equal(ended, made);
	assert_int_equal(faults, 0);
	for (int key = 0; key < KEYS; key++)
		assert_int_equal(key_deadline(tw, key), NEVER);
}

static void open_ledger(void)
{
	tw = handle_open(.flags = TICKWHEEL_KEYED, .tick_ns = TICK);
	made = 0;
	ended = 0;
	faults = 0;
}

static uint64_t first_seed;

static void *set_or_claim(void *number)
{
	uint64_t seed = first_seed + (uintptr_t)number;

	if ((uintptr_t)number < 2) {
		while (setters)
			claim_some(MSEC);
		return NULL;
	}
	for (int i = 0; i < ROUNDS; i++) {
		meddle(&seed);
		if (i % 200 == 0)
			sleep_ns(TICK);
	}
	setters--;
	return NULL;
}

TEST(threads_race_and_each_deadline_has_one_winner)
{
	first_seed = random_seed();
	open_ledger();
	setters = 2;
	in_threads(4, set_or_claim);
	assert_ledger_balances();
}

static _Atomic unsigned int signals;

static void meddle_in_handler(int number UNUSED)
{
	uint64_t seed = ++signals;
	int saved = errno;

	errno = EDOM;
	for (int i = 0; i < 4; i++)
		meddle(&seed);
	faults += errno != EDOM;
	errno = saved;
}

/* The handler lands in the midst of sets, claims, waits and rescans. A lock would hang it. */
TEST(a_signal_handler_may_set_and_clear)
{
	struct itimerval soon = { .it_value.tv_usec = 300 };
	uint64_t seed = random_seed();

	open_ledger();
	signal(SIGALRM, meddle_in_handler);
	for (unsigned int i = 0; i < SIGNALS; i++) {
		assert_ok(setitimer(ITIMER_REAL, &soon, NULL));
		while (signals == i) {
			meddle(&seed);
			claim_some(0);
			if (i % 2)
				faults += !!tickwheel_key_rescan(tw);
		}
	}
	signal(SIGALRM, SIG_DFL);
	assert_ledger_balances();
}

/* Only the calls on keys order this plain memory. ThreadSanitizer reports it if they do not. */
static uint64_t payload[KEYS];

static void *publish_or_take(void *number)
{
	struct tickwheel_ticket ticket;

	for (int key = 0; number && key < KEYS; key++) {
		sleep_ns(2 * TICK);
		payload[key] = tickwheel_now(tw) + key % 3 * TICK;
		faults += !!tickwheel_key_set(tw, key, payload[key]);
	}
	while (!number && ended < KEYS && !faults) {
		if (tickwheel_key_wait(tw, &ticket, 1, PATIENCE_NS) != 1) {
			faults++;
		} else if (tickwheel_key_claim(tw, &ticket, NEVER) == 1) {
			faults += payload[ticket.key] != ticket.deadline_ns;
			ended++;
		}
	}
	return NULL;
}

TEST(a_set_wakes_a_sleeping_thread_and_publishes_what_came_before)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	open_ledger();
	made = KEYS;
	in_threads(2, publish_or_take);
	assert_at_most(clock_ns(CLOCK_MONOTONIC) - start, PATIENCE_NS);
	assert_ledger_balances();
}

TEST(tickets_that_were_dropped_come_back_when_the_wheel_is_adopted)
{
	struct tickwheel_ticket ticket;

	needs_guest("a local wheel is neither inherited nor adopted");
	tw = handle_open_keyed();
	for (int key = 0; key < KEYS; key++)
		tickwheel_key_set(tw, key * 9, SEC);
	handle_advance(tw, SEC);
	while (tickwheel_key_wait(tw, &ticket, 1, 0) == 1)
		;
	assert_int_equal(keys_claim_all(tw), 0);
	assert_int_equal(tickwheel_adopt(tickwheel_detach(tw), 0, &tw), 0);
	assert_int_equal(keys_claim_all(tw), KEYS);
	tickwheel_close(tw);
}

static uint64_t shift;

/* Each child starts with a different call, since any call may have to find the new offset. */
static void first_get(void *deadline)
{
	assert_int_equal(key_deadline(tw, 0), *(uint64_t *)deadline + shift);
	assert_int_equal(key_deadline(tw, 1), NEVER);
}

static void first_claim(void *deadline)
{
	uint64_t here = *(uint64_t *)deadline + shift;

	assert_int_equal(tickwheel_key_claim(tw, TICKET(0, here), here + 1), 1);
}

static void first_set(void *deadline)
{
	assert_int_equal(tickwheel_key_set(tw, 0, *(uint64_t *)deadline + shift + 2), 1);
	assert_int_equal(tickwheel_key_set(tw, 1, NEVER), 0);
	/*
	 * With a positive shift this time is before the host booted. It must not wrap to the
	 * future.
	 */
	assert_int_equal(tickwheel_key_set(tw, 2, 1), 0);
	assert_int_equal(key_await(tw).key, 2);
}

static void first_wait(void *deadline)
{
	assert_int_equal(key_await(tw).deadline_ns, *(uint64_t *)deadline + shift);
}

TEST(each_time_namespace_sees_a_deadline_on_its_own_clock)
{
	static const int64_t shifts[] = { 1000 * SEC, -100 * (int64_t)MSEC };

	needs_guest("it makes a time namespace");
	tw = handle_open(.flags = TICKWHEEL_KEYED);
	for (size_t i = 0; i < ARRAY_SIZE(shifts); i++) {
		uint64_t deadline = tickwheel_now(tw) + HOUR;

		shift = shifts[i];
		assert_int_equal(tickwheel_key_set(tw, 0, deadline), 0);
		in_time_namespace(shift, 0, first_get, &deadline);
		in_time_namespace(shift, 0, first_claim, &deadline);
		assert_int_equal(key_deadline(tw, 0), deadline + 1);
		in_time_namespace(shift, 0, first_set, &deadline);
		assert_int_equal(key_deadline(tw, 0), deadline + 2);
		assert_int_equal(key_deadline(tw, 1), NEVER);

		deadline = tickwheel_now(tw) + 20 * MSEC;
		assert_int_equal(tickwheel_key_set(tw, 0, deadline), 1);
		in_time_namespace(shift, 0, first_wait, &deadline);
	}
}

TEST_MAIN()
