// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of an id wheel's tracepoints, which are read through tracefs. */
#include "trace.h"

TEST(each_step_of_a_timers_life_is_traced_for_the_filtered_wheel)
{
	int fd = wheel_open_manual(), other = wheel_open_manual();
	unsigned long long id;

	trace_start(fd);
	wheel_add(other, 0, 0);
	id = wheel_add(fd, 9 * MSEC, 0);
	wheel_do(fd, OP_RESET(id, .deadline_ns = 2500 * USEC, .interval_ns = SEC));
	wheel_advance(fd, 3 * MSEC);
	wheel_advance(fd, MSEC);
	wheel_take(fd);
	assert_int_equal(wheel_cancel(fd, id), 0);
	assert_int_equal(wheel_cancel(fd, id), -ENOENT);
	trace_stop();

	assert_record("tickwheel_add", "id=%#llx deadline=9000000 interval=0", id);
	assert_record("tickwheel_reset", "id=%#llx deadline=2500000 interval=1000000000", id);
	assert_record("tickwheel_expire", "id=%#llx deadline=2500000 now=3000000", id);
	assert_record("tickwheel_deliver", "id=%#llx deadline=2500000 now=4000000", id);
	assert_record("tickwheel_cancel", "id=%#llx", id);
	assert_string_equal(next_record(), "");
}

TEST(cascade_tells_a_crowded_slot_from_a_small_one)
{
	int fd = wheel_open_manual();
	struct wheel_map map = wheel_map(fd);
	uint64_t lone = wheel_add(fd, 1100 * MSEC, 0);

	wheel_fill(fd, 1000, 2100 * MSEC, 0, NULL);
	trace_start(fd);
	assert_true(wheel_postpone(map, lone, HOUR));
	wheel_advance(fd, 2 * SEC);
	trace_stop();
	wheel_unmap(map);

	assert_record("tickwheel_cascade", "level=1 tick=1024 filed=%d early=0", 1);
	assert_record("tickwheel_cascade", "level=1 tick=2048 filed=%d early=1", 1000);
	assert_string_equal(next_record(), "");
}

TEST_MAIN()
