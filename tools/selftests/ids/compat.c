// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests that a 32-bit program can use an id wheel on a 64-bit kernel. */
#include "compat.h"
#include "wheel.h"

TEST(program_of_32_bits_uses_every_call_and_shares_its_wheel)
{
	int fd = wheel_open_bare();
	struct tickwheel_event event;

	run_client32(fd);
	wheel_advance_to(fd, COMPAT_DEADLINE);
	event = wheel_take(fd);
	assert_int_equal(event.deadline_ns, COMPAT_DEADLINE);
	assert_int_equal(event.user_data, COMPAT_USER_DATA);
}

TEST_MAIN()
