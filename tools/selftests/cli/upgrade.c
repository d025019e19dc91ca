// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* The manual's way to replace the module and lose no timer. This reloads the guest's. */
#include "process.h"

#define GUEST_MODULE	"/tickwheel.ko"

/* Long enough for a timer to come due while there is no module. */
static void reload(void)
{
	assert_ok(access(GUEST_MODULE, R_OK));
	assert_int_equal(system("umount /run/tickwheel && rmmod tickwheel"), 0);
	assert_errno(access(TICKWHEEL_DEVICE, F_OK), ENOENT);
	sleep_ns(300 * MSEC);
	assert_int_equal(system("insmod " GUEST_MODULE " && mount /run/tickwheel"), 0);
}

TEST(each_of_pipes_timers_fires_once_across_an_upgrade)
{
	enum { TIMERS = 300 };
	const char *arguments = text_printf("pipe --state %s", scratch_path());
	struct process pipe = process_start(NULL, "%s", arguments);
	char *before, *after;

	for (int i = 0; i < TIMERS; i++)
		process_send(&pipe, text_printf("add t%d %dms\n", i, 10 * i));
	sleep_ns(100 * MSEC);
	process_send(&pipe, "quit\n");
	before = process_finish(&pipe).out;
	reload();
	after = run(arguments, "").out;

	assert_has(after, "fired t299 ");
	after = text_printf("%s%s", before, after);
	for (int i = 0; i < TIMERS; i++) {
		assert_memory_equal(after, "fired t", 7);
		assert_int_equal(strtol(after + 7, &after, 10), i);
		after = strchr(after, '\n') + 1;
	}
	assert_string_equal(after, "");
}

TEST_MAIN()
