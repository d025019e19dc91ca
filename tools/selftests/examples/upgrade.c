// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* Tests the manual's recipe that carries timers over a reload, by reloading the guest's module. */
#include "recipe-upgrade.h"
#include "wheel.h"

static struct tickwheel_event next_event(struct tickwheel *tw)
{
	struct tickwheel_event event;

	assert_int_equal(tickwheel_wait(tw, &event, 1, PATIENCE_NS), 1);
	return event;
}

TEST(a_program_lists_closes_reloads_and_sets_again)
{
	const struct tickwheel_config config = { .size = sizeof(config) };
	struct tickwheel_timer timer;
	struct tickwheel_event event;
	uint64_t ids[4], start;
	struct tickwheel *tw;

	assert_int_equal(tickwheel_open(&config, &tw), 0);
	assert_int_equal(tickwheel_add(tw, 0, 0, 0, TICKWHEEL_KEEP, &ids[0]), 0);
	next_event(tw);
	start = tickwheel_now(tw);
	assert_int_equal(tickwheel_add(tw, start, 0, 1, TICKWHEEL_ABSOLUTE, &ids[1]), 0);
	assert_int_equal(tickwheel_add(tw, start + 200 * MSEC, HOUR, 2, TICKWHEEL_ABSOLUTE,
				       &ids[2]), 0);
	assert_int_equal(tickwheel_add(tw, start + HOUR + 1, 0, 3, TICKWHEEL_ABSOLUTE, &ids[3]), 0);

	assert_int_equal(upgrade(&tw, &config, ids, module_reload), 0);

	for (int i = 0; i < 2; i++) {
		event = next_event(tw);
		assert_in_range(event.user_data, 1, 2);
		assert_int_equal(event.id, ids[event.user_data]);
		assert_int_equal(event.deadline_ns, start + (event.user_data - 1) * 200 * MSEC);
	}
	assert_int_equal(tickwheel_wait(tw, &event, 1, 0), 0);
	assert_int_equal(tickwheel_query(tw, ids[2], &timer), 0);
	assert_int_equal(timer.deadline_ns, start + 200 * MSEC + HOUR);
	assert_int_equal(tickwheel_query(tw, ids[3], &timer), 0);
	assert_int_equal(timer.deadline_ns, start + HOUR + 1);
	assert_int_equal(tickwheel_reset(tw, ids[0], 0, 0, 0), 0);
	assert_int_equal(next_event(tw).flags, 0);
	tickwheel_close(tw);
}

TEST_MAIN()
