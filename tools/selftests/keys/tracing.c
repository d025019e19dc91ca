// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of a keyed wheel's tracepoints, which are read through tracefs. */
#include "keyed.h"
#include "trace.h"

TEST(key_is_traced_from_its_kick_to_its_read)
{
	struct keyed wheel = keyed_open_manual(), other = keyed_open_manual();

	trace_start(wheel.fd);
	keyed_set(&other, 1, 0);
	keyed_set(&wheel, 0x2a, 2500 * USEC);
	assert_ok(ioctl(wheel.fd, TICKWHEEL_IOC_RING, 0));
	wheel_advance(wheel.fd, 3 * MSEC);
	wheel_advance(wheel.fd, MSEC);
	keyed_take(&wheel);
	trace_stop();

	assert_record("tickwheel_ring", "now=%d", 0);
	assert_record("tickwheel_expire", "id=%#x deadline=2500000 now=3000000", 0x2a);
	assert_record("tickwheel_deliver", "id=%#x deadline=2500000 now=4000000", 0x2a);
	assert_string_equal(next_record(), "");
}

TEST(record_ends_with_the_wheels_name_as_plain_text)
{
	struct tickwheel_name name = { "my\n%s" };
	int fd = wheel_open_bare();

	assert_ok(ioctl(fd, TICKWHEEL_IOC_NAME, &name));
	assert_int_equal(wheel_setup(fd, (struct tickwheel_setup) {
		.flags = TICKWHEEL_KEYED | TICKWHEEL_CLOCK_MANUAL,
	}), 0);
	trace_start(fd);
	assert_ok(ioctl(fd, TICKWHEEL_IOC_RING, 0));
	trace_stop();
	assert_record("tickwheel_ring", "now=0 name=%s", "my\\012%s");
}

TEST_MAIN()
