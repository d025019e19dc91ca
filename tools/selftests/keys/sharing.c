// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of keys that are handed between threads, processes and time namespaces. */
#include "fixture.h"

#define NEVER		TICKWHEEL_NEVER
#define KEYS		64
#define TICK		(100 * USEC)

static struct tickwheel *tw;
static _Atomic unsigned long ended, faults;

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

	tw = handle_open(.flags = TICKWHEEL_KEYED, .tick_ns = TICK);
	in_threads(2, publish_or_take);
	assert_at_most(clock_ns(CLOCK_MONOTONIC) - start, PATIENCE_NS);
	assert_int_equal(ended, KEYS);
	assert_int_equal(faults, 0);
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
