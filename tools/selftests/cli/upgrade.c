// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* The manual's way to replace the module and lose no timer. This reloads the guest's. */
#include "process.h"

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
	module_reload();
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
