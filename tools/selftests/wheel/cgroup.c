// SPDX-License-Identifier: GPL-2.0
// runs: kernels soak
/* Tests that a memory cgroup pays for its members' wheels, and that its limit stops only them. */
#include "cgroup.h"
#include "wheel.h"

#define LIMIT	(2 << 20)
#define BATCH	128

static int add_until_refused(int fd)
{
	struct tickwheel_op ops[BATCH];

	do {
		for (int i = 0; i < BATCH; i++)
			ops[i] = OP_ADD(.deadline_ns = SEC);
		assert_int_equal(wheel_batch(fd, ops, BATCH), BATCH);
	} while (!ops[BATCH - 1].result);
	return ops[BATCH - 1].result;
}

TEST(a_cgroups_limit_stops_its_members_adds_and_nobody_elses)
{
	int fd = wheel_open_manual(.max_timers = LIMIT / 16);
	int small = wheel_open(.max_timers = 1);
	uint64_t empty = wheel_info(fd).memory_bytes;
	struct tickwheel_info full;

	cgroup_limit(LIMIT);
	assert_int_equal(as_member(add_until_refused, small, fd), -ENOMEM);
	full = wheel_info(fd);
	assert_in_range(full.memory_bytes - empty, LIMIT / 2, LIMIT);
	assert_at_least(cgroup_charged(), LIMIT / 2);

	/* An outsider grows the very same wheel, and expiry needs no memory. */
	wheel_fill(fd, 1000, SEC, 0, NULL);
	wheel_advance(fd, SEC);
	assert_int_equal(wheel_drain(fd), full.live + 1000);

	/* Charges are returned in batches, so a little may linger. */
	assert_ok(close(fd));
	assert_at_most(cgroup_charged(), LIMIT / 2);
	assert_int_equal(cgroup_remove(), 0);
}

static int set_up_large(int fd)
{
	return wheel_setup(fd, (struct tickwheel_setup) { .slots = TICKWHEEL_MAX_SLOTS,
							  .levels = 3 });
}

TEST(slots_beyond_the_limit_are_refused_and_set_up_can_be_tried_again)
{
	int fd = wheel_open_bare();

	cgroup_limit(LIMIT);
	assert_int_equal(as_member(set_up_large, wheel_open(), fd), -ENOMEM);
	assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) {}), 0);
	assert_int_equal(cgroup_remove(), 0);
}

TEST_MAIN()
