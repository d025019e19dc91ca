// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests that a 32-bit program can share a keyed wheel with a 64-bit one. */
#include "compat.h"
#include "keyed.h"

TEST(program_of_32_bits_uses_every_call_and_shares_its_keys)
{
	int fd = wheel_open_bare();
	struct keyed wheel;

	run_client32(fd);
	wheel = keyed_adopt(fd);
	keyed_expect_at(&wheel, TICKWHEEL_DEFAULT_TIMERS - 1, COMPAT_DEADLINE);
}

TEST_MAIN()
