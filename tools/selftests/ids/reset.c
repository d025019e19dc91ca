// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/*
 * Tests of the library's resets, singly and in batches: which of them use the mapping in place
 * of an ioctl, and that the result is the same either way.
 */
#include <sched.h>

#include "fixture.h"
#include "ids/map.h"

#define MANY	3000

static uint64_t ids[MANY];

static struct tickwheel *fill(struct tickwheel *tw)
{
	handle_fill(tw, MANY, SEC, 0, ids);
	return tw;
}

TEST(a_postpone_makes_no_call_and_fires_at_the_new_time)
{
	struct tickwheel *tw = handle_open_manual();
	uint64_t id = handle_add(tw, SEC);

	assert_costs(tickwheel_reset(tw, id, 2 * SEC, 0, TICKWHEEL_ABSOLUTE), 0, 0);
	assert_int_equal(handle_deadline(tw, id), 2 * SEC);
	handle_advance(tw, 1500 * MSEC);
	assert_costs(tickwheel_reset(tw, id, SEC, 0, 0), 0, 0);
	handle_expect_at(tw, id, 2500 * MSEC);
}

TEST(a_reset_that_is_no_plain_postpone_makes_one_ioctl)
{
	struct tickwheel *tw = handle_open_manual();
	uint64_t id = handle_add(tw, HOUR);

	assert_costs(tickwheel_reset(tw, id, SEC, 0, TICKWHEEL_ABSOLUTE), 0, 1);
	assert_costs(tickwheel_reset(tw, id, 2 * SEC, SEC, TICKWHEEL_ABSOLUTE), 0, 1);
	assert_int_equal(handle_query(tw, id).interval_ns, SEC);
	assert_costs(tickwheel_reset(tw, id, 3 * SEC, 0, 0), 0, 1);
	assert_int_equal(handle_query(tw, id).interval_ns, 0);
	assert_costs(tickwheel_reset(tw, id, HOUR, 0, TICKWHEEL_KEEP), -EINVAL, 1);

	handle_advance(tw, 3 * SEC);
	assert_costs(tickwheel_reset(tw, id, SEC, 0, 0), 0, 1);
	handle_expect_at(tw, id, 4 * SEC);
}

TEST(a_delay_of_zero_does_not_wait_for_the_tick)
{
	struct tickwheel *tw = handle_open_manual(.tick_ns = SEC);
	struct tickwheel_op op;

	handle_fill(tw, 3, MSEC, 0, ids);
	handle_advance(tw, 2 * MSEC);
	tickwheel_prep_reset(&op, ids[0], 0, 0, 0);
	assert_int_equal(tickwheel_submit(tw, &op, 1), 1);
	assert_int_equal(tickwheel_reset(tw, ids[1], 0, 0, 0), 0);
	assert_int_equal(tickwheel_postpone(tw, &ids[2], 1, 0, 0), 1);
	assert_int_equal(handle_drain(tw), 3);
}

TEST(huge_deadlines_saturate)
{
	static const uint64_t huge[] = { TICKWHEEL_NEVER, 1ULL << 63, -SEC, UINT64_MAX };
	struct tickwheel *tw = handle_open_manual();

	handle_advance(tw, HOUR);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(huge); i++) {
		uint64_t id = handle_add(tw, SEC);

		assert_costs(tickwheel_reset(tw, id, huge[i / 2], 0, i % 2), 0, 0);
		assert_int_equal(handle_deadline(tw, id), TICKWHEEL_NEVER);
	}
}

TEST(a_bad_id_touches_no_timer_and_no_missing_page)
{
	struct tickwheel *tw = handle_open_manual();
	uint64_t dead = handle_add(tw, SEC), id, tag;

	assert_int_equal(tickwheel_reset(tw, 1ULL << 32 | 5, HOUR, 0, 0), -ENOENT);
	assert_int_equal(tickwheel_cancel(tw, dead), 0);
	id = handle_add(tw, SEC);
	tag = id - TICKWHEEL_ID_CELL(id);

	const uint64_t bad[] = {
		0, dead, id - tag, id - tag + 1, tag, tag | 3, tag | 1000000, tag | UINT32_MAX,
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(tickwheel_reset(tw, bad[i], HOUR, 0, TICKWHEEL_ABSOLUTE), -ENOENT);
	assert_int_equal(tickwheel_postpone(tw, bad, ARRAY_SIZE(bad), HOUR, 0), 0);
	assert_int_equal(handle_deadline(tw, id), SEC);
}

TEST(the_fast_path_follows_a_wheel_that_grows)
{
	struct tickwheel *tw = handle_open_manual();

	assert_int_equal(tickwheel_reset(tw, handle_add(tw, SEC), HOUR, 0, 0), 0);
	fill(tw);
	assert_costs(tickwheel_reset(tw, ids[MANY - 1], HOUR, 0, TICKWHEEL_ABSOLUTE), 0, 0);
}

/* Resetting the first timer costs @calls ioctls. The last one lies beyond the mapping. */
static void check_fallback(struct tickwheel *tw, unsigned long calls)
{
	fill(tw);
	assert_costs(tickwheel_reset(tw, ids[0], HOUR, 0, 0), 0, calls);
	assert_costs(tickwheel_reset(tw, ids[MANY - 1], HOUR, 0, TICKWHEEL_ABSOLUTE), 0, 1);
	assert_int_equal(handle_deadline(tw, ids[MANY - 1]), HOUR);
	/* Other memory may follow the mapping, so a stray access there would not fault. */
	assert_at_most(twl_map_view(tw).reach * sizeof(struct tickwheel_cell), tw->map_size);
	assert_int_equal(tickwheel_postpone(tw, ids, MANY, 2 * HOUR, 0), MANY);
	handle_advance(tw, 2 * HOUR - 1);
	assert_no_event(tw);
	tickwheel_close(tw);
}

TEST(the_ioctl_stands_in_for_a_missing_or_short_mapping)
{
	needs_guest("it is about the device's mapping");
	check_fallback(handle_open(.flags = TICKWHEEL_CLOCK_MANUAL | TICKWHEEL_NO_MAP), 1);
	sabotage.no_madvise = true;
	check_fallback(handle_open_manual(), 1);
	sabotage.map_size = 1 << 24;
	check_fallback(handle_open_manual(.max_timers = MANY), 1);
	sabotage.map_size = getpagesize();
	check_fallback(handle_open_manual(), 0);
}

TEST(postpone_moves_many_and_batches_the_exceptions)
{
	struct tickwheel *tw = fill(handle_open_manual());

	assert_costs(tickwheel_postpone(tw, ids, MANY, HOUR, TICKWHEEL_ABSOLUTE), MANY, 0);
	assert_int_equal(tickwheel_cancel(tw, ids[0]), 0);
	assert_int_equal(tickwheel_reset(tw, ids[7], 9 * HOUR, 0, 0), 0);
	assert_int_equal(tickwheel_reset(tw, ids[MANY - 1], 0, 0, 0), 0);
	assert_costs(tickwheel_postpone(tw, ids, MANY, 2 * HOUR, 0), MANY - 1, 1);
	assert_costs(tickwheel_postpone(tw, ids, 8, 2 * HOUR, 0), 7, 1);
	assert_costs(tickwheel_postpone(tw, NULL, 0, HOUR, 0), 0, 0);
	assert_int_equal(tickwheel_postpone(tw, ids, 1, HOUR, TICKWHEEL_KEEP), -EINVAL);

	handle_advance(tw, 2 * HOUR - 1);
	assert_no_event(tw);
	handle_advance(tw, 1);
	assert_int_equal(handle_drain(tw), MANY - 1);
}

TEST(submit_makes_one_call_at_most_and_keeps_the_order)
{
	struct tickwheel *tw = fill(handle_open_manual());
	struct tickwheel_op ops[6];

	tickwheel_prep_reset(&ops[0], ids[0], 2 * SEC, 0, 0);
	tickwheel_prep_reset(&ops[1], ids[1], 3 * SEC, 0, TICKWHEEL_ABSOLUTE);
	tickwheel_prep(&ops[2], TICKWHEEL_OP_QUERY, ids[0]);
	tickwheel_prep_cancel(&ops[3], ids[1]);
	tickwheel_prep_reset(&ops[4], ids[1], HOUR, 0, 0);
	tickwheel_prep_add(&ops[5], HOUR, 0, 42, 0);
	ops[0].result = -1;
	assert_costs(tickwheel_submit(tw, ops, 0), 0, 0);
	assert_costs(tickwheel_submit(tw, ops, 2), 2, 0);
	assert_costs(tickwheel_submit(tw, ops, 6), 6, 1);
	for (int i = 0; i < 6; i++)
		assert_int_equal(ops[i].result, i == 4 ? -ENOENT : 0);
	assert_int_equal(ops[2].deadline_ns, 2 * SEC);
	assert_int_equal(handle_query(tw, ops[5].id).user_data, 42);

	ops[0].reserved = 1;
	assert_int_equal(tickwheel_submit(tw, ops, 1), 1);
	assert_int_equal(ops[0].result, -EINVAL);
	assert_int_equal(tickwheel_submit(tw, ops, SIZE_MAX), -EINVAL);
}

static void postpone_in_namespace(void *tw)
{
	uint64_t id = handle_add(tw, HOUR), when = clock_ns(CLOCK_MONOTONIC) + 2 * HOUR;

	assert_int_equal(tickwheel_reset(tw, id, when, 0, TICKWHEEL_ABSOLUTE), 0);
	assert_int_equal(handle_deadline(tw, id), when);
	assert_costs(tickwheel_reset(tw, id, when + 1, 0, TICKWHEEL_ABSOLUTE), 0, 0);
	assert_int_equal(handle_deadline(tw, id), when + 1);
	assert_int_equal(tickwheel_reset(tw, id, TICKWHEEL_NEVER, 0, TICKWHEEL_ABSOLUTE), 0);
	assert_int_equal(handle_deadline(tw, id), TICKWHEEL_NEVER);

	/*
	 * With a positive offset this time is before the host booted. It must not wrap to the
	 * future.
	 */
	assert_int_equal(tickwheel_reset(tw, handle_add(tw, HOUR), 1, 0, TICKWHEEL_ABSOLUTE), 0);
	assert_int_equal(handle_drain(tw), 1);
}

/* The wheel may still be working through what the step forward made due. */
TEST(a_postpone_after_a_step_back_is_not_early)
{
	struct tickwheel *tw;
	uint64_t id;
	int fd;

	needs_guest("it steps the clock");
	tw = handle_open(.flags = TICKWHEEL_CLOCK_REALTIME);
	id = handle_add(tw, 600 * SEC);
	fd = tickwheel_fd(tw);
	assert_costs(tickwheel_reset(tw, id, 700 * SEC, 0, 0), 0, 0);
	wheel_fill(fd, 30000, tickwheel_now(tw) + 500 * SEC, 0, NULL);
	step_wall_clock(HOUR);
	assert_true(wheel_readable(fd, PATIENCE_MS));
	step_wall_clock(-HOUR);
	assert_costs(tickwheel_reset(tw, id, 800 * SEC, 0, 0), 0, 1);
	assert_int_equal(wheel_drain(fd), 30000);
}

static void enter_namespace(void *offset)
{
	struct tickwheel *tw = handle_open();
	struct tickwheel_info info;

	postpone_in_namespace(tw);
	assert_ok(unshare(CLONE_NEWTIME));
	assert_int_equal(file_write("/proc/self/timens_offsets", "%s", (char *)offset), 0);
	in_child(postpone_in_namespace, tw);

	assert_ok(setns(open("/proc/self/ns/time_for_children", O_RDONLY), CLONE_NEWTIME));
	assert_int_equal(tickwheel_get_info(tw, &info), 0);
	postpone_in_namespace(tw);
}

TEST(a_handle_follows_its_process_into_a_time_namespace)
{
	needs_guest("it makes a time namespace");
	in_child(enter_namespace, "monotonic 1000 0");
	in_child(enter_namespace, "monotonic -1 900000000");
}

TEST_MAIN()
