// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* A 32-bit program on a 64-bit kernel. */
#include <libgen.h>
#include <limits.h>

#include "compat.h"
#include "support/wheel.h"

static void exec_client(void *fd)
{
	char self[PATH_MAX];

	assert_non_null(realpath("/proc/self/exe", self));
	assert_ok(chdir(dirname(self)));
	assert_ok(dup2(*(int *)fd, STDIN_FILENO));
	assert_ok(execl("./client32", "client32", NULL));
}

TEST(program_of_32_bits_uses_every_call_and_shares_its_wheel)
{
	int fd = wheel_open_bare();
	struct tickwheel_event event;

	in_child(exec_client, &fd);
	wheel_advance_to(fd, COMPAT_DEADLINE);
	event = wheel_take(fd);
	assert_int_equal(event.deadline_ns, COMPAT_DEADLINE);
	assert_int_equal(event.user_data, COMPAT_USER_DATA);
}

TEST_MAIN()
