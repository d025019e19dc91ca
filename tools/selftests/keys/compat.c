// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* A 32-bit program that shares a keyed wheel with a 64-bit one. */
#include <libgen.h>

#include "compat.h"
#include "support/keyed.h"

static void exec_client(void *fd)
{
	char *client;

	assert_ok(asprintf(&client, "%s/client32", dirname(realpath("/proc/self/exe", NULL))));
	assert_ok(dup2(*(int *)fd, STDIN_FILENO));
	assert_ok(execl(client, client, NULL));
}

TEST(program_of_32_bits_uses_every_call_and_shares_its_keys)
{
	int fd = wheel_open_bare();
	struct keyed wheel;

	in_child(exec_client, &fd);
	assert_true(keyed_map(&wheel, fd));
	keyed_expect_at(&wheel, TICKWHEEL_DEFAULT_TIMERS - 1, COMPAT_DEADLINE);
	keyed_close(&wheel);
}

TEST_MAIN()
