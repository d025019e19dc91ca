// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of the library's calls on keys, in one thread: set, clear, get, wait and claim. */
#include "fixture.h"

#define NEVER	TICKWHEEL_NEVER
#define KEYS	1000

static struct tickwheel *tw;

static void set(uint32_t key, uint64_t deadline)
{
	assert_in_range(tickwheel_key_set(tw, key, deadline), 0, 1);
}

/* Read tickets, @room at a time, until there are none. Returns how many keys were offered. */
static int offered_keys(size_t room)
{
	struct tickwheel_ticket tickets[room];
	bool seen[KEYS] = { 0 };
	int count, keys = 0;

	for (int reads = 0; (count = tickwheel_key_wait(tw, tickets, room, 0)); reads++) {
		assert_in_range(count, 1, room);
		assert_at_most(reads, 100 * KEYS);
		for (int i = 0; i < count; i++) {
			assert_at_most(tickets[i].key, KEYS - 1);
			keys += !seen[tickets[i].key];
			seen[tickets[i].key] = true;
		}
	}
	return keys;
}

TEST(set_and_clear_say_whether_there_was_a_deadline)
{
	tw = handle_open_keyed();
	assert_int_equal(key_deadline(tw, 7), NEVER);
	assert_int_equal(tickwheel_key_clear(tw, 7), 0);
	assert_int_equal(tickwheel_key_set(tw, 7, SEC), 0);
	assert_int_equal(tickwheel_key_set(tw, 7, SEC), 1);
	assert_int_equal(tickwheel_key_set(tw, 7, 0), 1);
	assert_int_equal(key_deadline(tw, 7), 0);
	assert_int_equal(key_deadline(tw, 8), NEVER);
	assert_int_equal(tickwheel_key_clear(tw, 7), 1);
	assert_int_equal(tickwheel_key_clear(tw, 7), 0);
	handle_advance(tw, HOUR);
	assert_int_equal(keys_claim_all(tw), 0);
}

TEST(huge_deadlines_mean_never)
{
	static const uint64_t huge[] = { NEVER, NEVER + 1, -SEC, UINT64_MAX };

	tw = handle_open_keyed();
	for (size_t i = 0; i < ARRAY_SIZE(huge); i++) {
		assert_int_equal(tickwheel_key_set(tw, 0, SEC), 0);
		assert_int_equal(tickwheel_key_set(tw, 0, huge[i]), 1);
		assert_int_equal(tickwheel_key_set(tw, 0, SEC), 0);
		assert_int_equal(tickwheel_key_claim(tw, TICKET(0, SEC), huge[i]), 1);
		assert_int_equal(key_deadline(tw, 0), NEVER);
	}
	set(1, NEVER - 1);
	assert_int_equal(key_deadline(tw, 1), NEVER - 1);
	handle_advance_to(tw, NEVER - 2);
	assert_int_equal(keys_claim_all(tw), 0);
}

TEST(a_claim_of_never_sets_a_key_only_if_it_has_no_deadline)
{
	tw = handle_open_keyed();
	assert_int_equal(tickwheel_key_claim(tw, TICKET(0, NEVER), SEC), 1);
	assert_int_equal(tickwheel_key_claim(tw, TICKET(0, NEVER), HOUR), 0);
	key_expect_at(tw, 0, SEC);
}

TEST(the_last_key_works_and_those_beyond_are_out_of_range)
{
	static const uint32_t sizes[] = { 1, 15, 16, 481, TICKWHEEL_DEFAULT_TIMERS };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const uint32_t bad[] = { sizes[i], sizes[i] + 15, INT32_MAX, UINT32_MAX };
		uint64_t deadline;

		tw = handle_open_keyed(.max_timers = sizes[i]);
		tickwheel_key_prefetch(tw, bad, ARRAY_SIZE(bad));
		for (size_t j = 0; j < ARRAY_SIZE(bad); j++) {
			assert_int_equal(tickwheel_key_set(tw, bad[j], SEC), -ERANGE);
			assert_int_equal(tickwheel_key_clear(tw, bad[j]), -ERANGE);
			assert_int_equal(tickwheel_key_get(tw, bad[j], &deadline), -ERANGE);
			assert_int_equal(tickwheel_key_claim(tw, TICKET(bad[j], 1), 2), -ERANGE);
		}
		set(sizes[i] - 1, SEC);
		key_expect_at(tw, sizes[i] - 1, SEC);
		tickwheel_close(tw);
	}
}

TEST(the_calls_on_keys_refuse_an_id_wheel)
{
	struct tickwheel_timeouts *loop;
	struct tickwheel_ticket ticket;
	uint64_t deadline;

	tw = handle_open_manual();
	handle_add(tw, 0);
	tickwheel_key_prefetch(tw, &(uint32_t) { 0 }, 1);
	assert_int_equal(tickwheel_key_set(tw, 0, SEC), -EOPNOTSUPP);
	assert_int_equal(tickwheel_key_clear(tw, 0), -EOPNOTSUPP);
	assert_int_equal(tickwheel_key_get(tw, 0, &deadline), -EOPNOTSUPP);
	assert_int_equal(tickwheel_key_claim(tw, TICKET(0, 0), SEC), -EOPNOTSUPP);
	assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, 0), -EOPNOTSUPP);
	assert_int_equal(tickwheel_key_rescan(tw), -EOPNOTSUPP);
	assert_int_equal(tickwheel_timeouts_new(tw, &loop), -EOPNOTSUPP);
	assert_int_equal(handle_drain(tw), 1);
}

TEST(the_calls_on_ids_refuse_a_keyed_wheel)
{
	struct tickwheel_op op = OP_ADD(.deadline_ns = SEC);
	struct tickwheel_timer timer;
	struct tickwheel_event event;
	struct tickwheel_loop *loop;
	uint64_t id = 1ULL << 32 | TICKWHEEL_FIRST_CELL;

	tw = handle_open_keyed();
	set(0, SEC);
	handle_advance(tw, SEC);
	assert_int_equal(tickwheel_add(tw, SEC, 0, 0, 0, NULL), -EOPNOTSUPP);
	assert_int_equal(tickwheel_reset(tw, id, HOUR, 0, TICKWHEEL_ABSOLUTE), -EOPNOTSUPP);
	assert_int_equal(tickwheel_postpone(tw, &id, 1, HOUR, 0), -EOPNOTSUPP);
	assert_int_equal(tickwheel_cancel(tw, id), -EOPNOTSUPP);
	assert_int_equal(tickwheel_query(tw, id, &timer), -EOPNOTSUPP);
	assert_int_equal(tickwheel_submit(tw, &op, 1), -EOPNOTSUPP);
	assert_int_equal(tickwheel_wait(tw, &event, 1, 0), -EOPNOTSUPP);
	assert_int_equal(tickwheel_loop_new(tw, &loop), -EOPNOTSUPP);
	assert_int_equal(keys_claim_all(tw), 1);
}

TEST(a_key_is_due_at_the_first_tick_from_its_latest_deadline)
{
	tw = handle_open_keyed(.tick_ns = SEC);
	set(1, 1500 * MSEC);
	set(2, HOUR);
	set(2, 3 * SEC);
	set(3, SEC);
	set(3, 2 * HOUR + 1);
	key_expect_at(tw, 1, 2 * SEC);
	key_expect_at(tw, 2, 3 * SEC);
	key_expect_at(tw, 3, 2 * HOUR + SEC);
}

TEST(earlier_ticks_come_first)
{
	tw = handle_open_keyed(.slots = 8, .levels = 2);
	/* 7 shares no factor with KEYS, so each key gets its own tick. */
	for (int i = 0; i < KEYS; i++)
		set(i * 7 % KEYS, (i + 1) * MSEC);
	handle_advance(tw, HOUR);
	for (int i = 0; i < KEYS; i++) {
		struct tickwheel_ticket ticket = key_await(tw);

		assert_int_equal(ticket.key, i * 7 % KEYS);
		assert_int_equal(ticket.deadline_ns, (i + 1) * MSEC);
	}
}

TEST(of_claim_clear_and_set_only_the_first_wins)
{
	tw = handle_open_keyed();
	for (int key = 0; key < 3; key++)
		set(key, SEC);
	handle_advance(tw, SEC);
	assert_int_equal(offered_keys(8), 3);

	assert_int_equal(tickwheel_key_claim(tw, TICKET(0, SEC + 1), NEVER), 0);
	assert_int_equal(tickwheel_key_claim(tw, TICKET(0, SEC), NEVER), 1);
	assert_int_equal(tickwheel_key_clear(tw, 0), 0);
	assert_int_equal(tickwheel_key_clear(tw, 1), 1);
	assert_int_equal(tickwheel_key_set(tw, 2, HOUR), 1);
	for (int key = 0; key < 3; key++)
		assert_int_equal(tickwheel_key_claim(tw, TICKET(key, SEC), 2 * SEC), 0);
	key_expect_at(tw, 2, HOUR);
}

TEST(a_lease_is_renewed_by_its_holder_and_lost_when_it_runs_out)
{
	tw = handle_open_keyed();
	set(0, HOUR);
	assert_int_equal(tickwheel_key_claim(tw, TICKET(0, HOUR), SEC), 1);
	assert_int_equal(tickwheel_key_claim(tw, TICKET(0, SEC), 2 * SEC), 1);
	key_expect_at(tw, 0, 2 * SEC);
	assert_int_equal(tickwheel_key_claim(tw, TICKET(0, 2 * SEC), 3 * SEC), 0);
	assert_int_equal(key_deadline(tw, 0), NEVER);
}

TEST(reads_of_any_size_end_unclaimed_and_a_rescan_offers_it_all_again)
{
	static const size_t rooms[] = { 1, 2, 14, 15, 16, 4096 };

	tw = handle_open_keyed();
	for (int key = 0; key < KEYS; key++)
		set(key, (1 + key % 5) * SEC);
	handle_advance(tw, 4 * SEC);
	for (size_t i = 0; i < ARRAY_SIZE(rooms); i++) {
		assert_int_equal(offered_keys(rooms[i]), KEYS * 4 / 5);
		assert_int_equal(tickwheel_key_rescan(tw), 0);
		assert_true(wheel_readable(tickwheel_fd(tw), backend_flag() ? PATIENCE_MS : 0));
	}
	assert_int_equal(keys_claim_all(tw), KEYS * 4 / 5);
	handle_advance(tw, SEC);
	assert_int_equal(keys_claim_all(tw), KEYS / 5);
}

TEST(a_wait_times_out_or_is_interrupted_and_loses_no_ticket)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	struct tickwheel_ticket ticket;

	tw = handle_open_keyed();
	set(0, SEC);
	assert_int_equal(tickwheel_key_wait(tw, &ticket, 0, 0), -EINVAL);
	assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, 20 * MSEC), 0);
	assert_at_least(clock_ns(CLOCK_MONOTONIC) - start, 20 * MSEC);
	handle_advance(tw, SEC);
	assert_int_equal(tickwheel_interrupt(tw), 0);
	assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, -1), -ECANCELED);
	assert_int_equal(keys_claim_all(tw), 1);
}

TEST(a_listing_has_each_key_with_a_deadline_once)
{
	struct tickwheel_timer timers[7];
	uint64_t cursor = 0;
	int count, listed = 0;

	tw = handle_open_keyed();
	for (uint64_t i = 0; i < 100; i++)
		set(i * i * i, (i + 1) * SEC);
	assert_int_equal(tickwheel_key_clear(tw, 8), 1);
	handle_advance(tw, 10 * SEC);
	do {
		count = tickwheel_list(tw, &cursor, timers, ARRAY_SIZE(timers));
		assert_in_range(count, 0, ARRAY_SIZE(timers));
		for (int i = 0; i < count; i++, listed++) {
			uint64_t root = timers[i].deadline_ns / SEC - 1;

			assert_int_equal(timers[i].id, root * root * root);
			assert_int_equal(timers[i].status.state,
					 root < 10 ? TICKWHEEL_STATE_DUE : TICKWHEEL_STATE_PENDING);
			assert_int_equal(tickwheel_key_clear(tw, timers[i].id), 1);
		}
	} while (count == ARRAY_SIZE(timers));
	assert_int_equal(listed, 99);
}

TEST_MAIN()
