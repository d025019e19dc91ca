// SPDX-License-Identifier: GPL-2.0
// runs: local
/* Tests that a local wheel's work and memory follow the pages in use, not the highest key. */
#include "fixture.h"

#define TOP	(TICKWHEEL_MAX_TIMERS - 1)
#define SPARSE	100
#define KB	1024ULL

TEST(one_high_key_costs_a_few_pages_and_a_rescan_visits_one)
{
	uint64_t before = resident_bytes();
	struct tickwheel *tw = handle_open_keyed(.max_timers = TICKWHEEL_MAX_TIMERS);
	struct tickwheel_timer timers[2];
	uint64_t cursor = 0;

	tickwheel_key_set(tw, TOP, SEC);
	assert_int_equal(tickwheel_key_rescan(tw), 0);
	assert_at_most(handle_info(tw).visits, 1024);
	assert_int_equal(tickwheel_trim(tw), 0);
	assert_int_equal(tickwheel_list(tw, &cursor, timers, 2), 1);
	assert_int_equal(timers[0].id, TOP);
	assert_at_most(handle_info(tw).memory_bytes, 1024 * KB);
	assert_at_most(resident_bytes(), before + 1024 * KB);
	key_expect_at(tw, TOP, SEC);
}

TEST(sparse_keys_get_no_huge_pages)
{
	struct tickwheel *tw = handle_open_keyed(.max_timers = TICKWHEEL_MAX_TIMERS);
	uint64_t before = resident_bytes();

	for (uint32_t i = 0; i < SPARSE; i++)
		tickwheel_key_set(tw, TOP / SPARSE * i, SEC);
	handle_advance(tw, MSEC);
	assert_at_most(resident_bytes(), before + SPARSE * 5 * getpagesize());
	handle_advance(tw, SEC);
	assert_int_equal(keys_claim_all(tw), SPARSE);
}

TEST(a_page_that_is_trimmed_before_its_mark_is_followed_can_be_used_again)
{
	struct tickwheel *tw = handle_open_keyed();

	tickwheel_key_set(tw, 5000, SEC);
	tickwheel_key_clear(tw, 5000);
	assert_int_equal(tickwheel_trim(tw), 0);
	tickwheel_key_set(tw, 5000, SEC);
	key_expect_at(tw, 5000, SEC);
}

TEST_MAIN()
