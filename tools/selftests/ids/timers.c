// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of add, reset, cancel and query on an id in each state, of dead ids, and of the cap. */
#include "wheel.h"

static uint64_t add_kept(int fd, uint64_t delay)
{
	return wheel_do(fd, OP_ADD(.flags = TICKWHEEL_KEEP, .deadline_ns = delay)).id;
}

static void assert_dead(int fd, uint64_t id)
{
	assert_int_equal(wheel_try(fd, OP_QUERY(id)), -ENOENT);
	assert_int_equal(wheel_reset(fd, id, 0), -ENOENT);
	assert_int_equal(wheel_cancel(fd, id), -ENOENT);
}

TEST(event_carries_id_user_data_and_exact_deadline)
{
	int fd = wheel_open_manual();
	struct tickwheel_event event, expected = {
		.id = wheel_add(fd, 1234567, 0xfedcba9876543210),
		.user_data = 0xfedcba9876543210,
		.deadline_ns = 1234567,
		.count = 1,
		.flags = TICKWHEEL_EVENT_LAST,
	};

	assert_int_not_equal(expected.id, 0);
	wheel_advance(fd, SEC);
	memset(&event, 0xff, sizeof(event));
	assert_int_equal(wheel_read(fd, &event, 1), 1);
	assert_memory_equal(&event, &expected, sizeof(event));
}

TEST(deadlines_are_relative_unless_flagged_absolute)
{
	int fd = wheel_open_manual();
	uint64_t id;

	wheel_advance(fd, 5 * SEC);
	assert_int_equal(wheel_query(fd, wheel_add_at(fd, 7 * SEC, 0)).deadline_ns, 7 * SEC);
	id = wheel_add(fd, 7 * SEC, 0);
	assert_int_equal(wheel_query(fd, id).deadline_ns, 12 * SEC);
	assert_int_equal(wheel_reset(fd, id, 9 * SEC), 0);
	assert_int_equal(wheel_query(fd, id).deadline_ns, 14 * SEC);
	wheel_do(fd, OP_RESET(id, .flags = TICKWHEEL_ABSOLUTE, .deadline_ns = 9 * SEC));
	assert_int_equal(wheel_query(fd, id).deadline_ns, 9 * SEC);
}

TEST(one_shot_lives_until_its_event_is_read)
{
	int fd = wheel_open_manual();
	uint64_t id = wheel_add(fd, MSEC, 0);

	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_query(fd, id).status.state, TICKWHEEL_STATE_DUE);
	wheel_take(fd);
	assert_dead(fd, id);
	assert_int_equal(wheel_info(fd).live, 0);
}

TEST(kept_timer_idles_and_shows_what_it_fired_for)
{
	int fd = wheel_open_manual();
	uint64_t id = add_kept(fd, SEC);

	assert_int_equal(wheel_expect_at(fd, id, SEC).flags, 0);
	wheel_advance(fd, HOUR);
	assert_silent(fd);
	assert_int_equal(wheel_query(fd, id).status.state, TICKWHEEL_STATE_IDLE);
	assert_int_equal(wheel_query(fd, id).deadline_ns, SEC);
}

TEST(kept_id_serves_until_cancelled)
{
	int fd = wheel_open_manual();
	uint64_t id = add_kept(fd, SEC);

	for (int second = 1; second <= 5; second++) {
		wheel_expect_at(fd, id, second * SEC);
		assert_int_equal(wheel_reset(fd, id, SEC), 0);
	}
	wheel_expect_at(fd, id, 6 * SEC);
	assert_int_equal(wheel_cancel(fd, id), 0);
	assert_dead(fd, id);
}

TEST(cancel_of_a_pending_timer_spares_its_neighbours)
{
	int fd = wheel_open_manual();
	uint64_t ids[3];

	wheel_fill(fd, 3, SEC, 0, ids);
	assert_int_equal(wheel_cancel(fd, ids[1]), 0);
	assert_dead(fd, ids[1]);
	wheel_advance(fd, HOUR);
	assert_int_not_equal(wheel_take(fd).id, ids[1]);
	assert_int_not_equal(wheel_take(fd).id, ids[1]);
	assert_silent(fd);
}

TEST(cancel_withdraws_a_waiting_event)
{
	int fd = wheel_open();
	uint64_t id = wheel_add(fd, MSEC, 0);

	sleep_ns(10 * MSEC);
	assert_true(wheel_readable(fd, PATIENCE_MS));
	assert_int_equal(wheel_cancel(fd, id), 0);
	assert_silent(fd);
}

TEST(reset_withdraws_a_waiting_event)
{
	int fd = wheel_open_manual();
	uint64_t id = wheel_add(fd, SEC, 9);

	wheel_advance(fd, SEC);
	assert_int_equal(wheel_reset(fd, id, SEC), 0);
	assert_silent(fd);
	assert_int_equal(wheel_expect_at(fd, id, 2 * SEC).user_data, 9);
}

TEST(reset_replaces_the_deadline_earlier_or_later)
{
	static const uint64_t delays[] = { 0, MSEC, SEC, 10 * SEC, HOUR };

	for (size_t i = 0; i < ARRAY_SIZE(delays); i++) {
		int fd = wheel_open_manual();
		uint64_t id = wheel_add(fd, 10 * SEC, 0);
		struct tickwheel_event event;

		assert_int_equal(wheel_reset(fd, id, delays[i]), 0);
		event = delays[i] ? wheel_expect_at(fd, id, delays[i]) : wheel_take(fd);
		assert_int_equal(event.deadline_ns, delays[i]);
		wheel_advance(fd, HOUR);
		assert_silent(fd);
	}
}

TEST(reset_to_sooner_moves_the_hrtimer)
{
	int fd = wheel_open();
	uint64_t id = wheel_add(fd, HOUR, 0);

	assert_int_equal(wheel_reset(fd, id, 5 * MSEC), 0);
	assert_int_equal(wheel_wait(fd).id, id);
}

TEST(unknown_ids_give_enoent)
{
	int fd = wheel_open_manual();
	uint64_t id = wheel_add(fd, SEC, 0);
	const uint64_t wrong[] = {
		0, 1, UINT64_MAX, id + 1, id - 1, id + (1ULL << 32), (uint32_t)id, id ^ 1ULL << 31,
		id ^ 1ULL << 63, id >> 32 << 32,
	};

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_dead(fd, wrong[i]);
	wheel_expect_at(fd, id, SEC);
}

TEST(dead_id_never_reaches_the_next_occupant)
{
	int fd = wheel_open_manual(.max_timers = 1);
	uint64_t first = wheel_add(fd, SEC, 0), id = first;

	for (int i = 0; i < 300; i++) {
		uint64_t previous = id;

		assert_int_equal(wheel_cancel(fd, id), 0);
		/* The next occupant's id names nothing yet. */
		assert_dead(fd, id + (1ULL << 32));
		id = wheel_add(fd, SEC, 0);
		assert_int_equal(TICKWHEEL_ID_CELL(id), TICKWHEEL_ID_CELL(first));
		assert_dead(fd, previous);
		assert_int_equal(wheel_cancel(fd, first), -ENOENT);
	}
	wheel_expect_at(fd, id, SEC);
}

TEST(id_fails_on_the_wrong_wheel)
{
	int one = wheel_open_manual(), other = wheel_open_manual();

	wheel_add(other, SEC, 0);
	assert_dead(other, wheel_add(one, SEC, 0));
}

TEST(cap_refuses_until_a_cancel_or_a_read_makes_room)
{
	int fd = wheel_open_manual(.max_timers = 2);
	uint64_t id = wheel_add(fd, SEC, 0);

	wheel_add(fd, HOUR, 0);
	assert_int_equal(wheel_try(fd, OP_ADD()), -ENOSPC);
	assert_int_equal(wheel_cancel(fd, id), 0);
	id = wheel_add(fd, SEC, 0);
	wheel_advance(fd, SEC);
	assert_int_equal(wheel_try(fd, OP_ADD()), -ENOSPC);
	assert_int_equal(wheel_take(fd).id, id);
	assert_int_equal(wheel_try(fd, OP_ADD()), 0);
}

TEST(idle_timers_count_towards_the_cap)
{
	int fd = wheel_open_manual(.max_timers = 1);

	wheel_expect_at(fd, add_kept(fd, SEC), SEC);
	assert_int_equal(wheel_try(fd, OP_ADD()), -ENOSPC);
}

TEST(unknown_opcodes_give_einval)
{
	int fd = wheel_open_manual();

	assert_int_equal(wheel_try(fd, OP(0)), -EINVAL);
	assert_int_equal(wheel_try(fd, OP(TICKWHEEL_OP_QUERY + 1)), -EINVAL);
	assert_int_equal(wheel_try(fd, OP(0x10000 | TICKWHEEL_OP_ADD)), -EINVAL);
}

TEST(foreign_flags_and_padding_give_einval_and_change_nothing)
{
	static const uint32_t takes[TICKWHEEL_OP_QUERY + 1] = {
		[TICKWHEEL_OP_ADD] = TICKWHEEL_ABSOLUTE | TICKWHEEL_KEEP,
		[TICKWHEEL_OP_RESET] = TICKWHEEL_ABSOLUTE,
	};
	int fd = wheel_open_manual();
	uint64_t id = wheel_add(fd, SEC, 0);

	for (uint32_t code = TICKWHEEL_OP_ADD; code <= TICKWHEEL_OP_QUERY; code++) {
		assert_int_equal(wheel_try(fd, OP(code, .id = id, .reserved = 1)), -EINVAL);
		for (uint32_t flag = 1; flag; flag <<= 1) {
			if (flag & takes[code])
				continue;
			assert_int_equal(wheel_try(fd, OP(code, .id = id, .flags = flag)), -EINVAL);
		}
	}
	assert_int_equal(wheel_info(fd).live, 1);
	wheel_expect_at(fd, id, SEC);
}

/* Submits an operation full of junk, which only @expected's changes may replace. */
static void assert_writes_only(int fd, struct tickwheel_op op, struct tickwheel_op expected)
{
	assert_int_equal(wheel_op(fd, &op), expected.result);
	assert_memory_equal(&op, &expected, sizeof(op));
}

static struct tickwheel_op junk_op(uint32_t opcode, uint64_t id)
{
	return OP(opcode, .id = id, .deadline_ns = SEC, .interval_ns = 2, .user_data = 3,
		  .result = 4, .status = { 5, 6, 7, 8, 9 });
}

TEST(failed_add_zeroes_its_id_and_nothing_else)
{
	struct tickwheel_op expected = junk_op(TICKWHEEL_OP_ADD, 0);
	int fd = wheel_open_manual(.max_timers = 1);

	expected.result = -ENOSPC;
	assert_writes_only(fd, junk_op(TICKWHEEL_OP_ADD, wheel_add(fd, SEC, 0)), expected);
}

TEST(failed_query_zeroes_its_outputs)
{
	assert_writes_only(wheel_open_manual(), junk_op(TICKWHEEL_OP_QUERY, 1),
			   OP(TICKWHEEL_OP_QUERY, .id = 1, .result = -ENOENT));
}

TEST(reset_and_cancel_write_only_their_result)
{
	int fd = wheel_open_manual();
	uint64_t id = wheel_add(fd, SEC, 0);

	for (uint32_t code = TICKWHEEL_OP_RESET; code <= TICKWHEEL_OP_CANCEL; code++) {
		struct tickwheel_op expected = junk_op(code, id);

		expected.result = 0;
		assert_writes_only(fd, junk_op(code, id), expected);
	}
}

TEST_MAIN()
