// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* These tests check that a wheel file has its file's name, in its info and in the tracepoints. */
#include <limits.h>

#include "files.h"
#include "trace.h"

TEST_KINDS(wheel_file_is_traced_by_its_new_name_after_a_rename)
{
	const char *record;
	struct tickwheel *tw;
	int records = 0;

	files_mount(NULL);
	tw = file_create_manual("./tea", kind);
	assert_string_equal(wheel_info(tickwheel_fd(tw)).name, "tea");
	assert_ok(rename("tea", "hot\n%s"));
	trace_start(tickwheel_fd(tw));
	any_fill(tw, 1, SEC);
	wheel_advance(tickwheel_fd(tw), SEC);
	assert_int_equal(any_drain(tw), 1);
	trace_stop();
	for (; *(record = next_record()); records++)
		assert_string_equal(strrchr(record, ' '), " name=hot\\012%s");
	assert_at_least(records, 2);
}

TEST(a_long_file_name_is_truncated_in_the_wheels_info)
{
	char path[2 + NAME_MAX + 1] = "./";
	struct tickwheel *tw;

	files_mount(NULL);
	memset(path + 2, 'n', NAME_MAX);
	tw = file_create_manual(path, 0);
	path[2 + TICKWHEEL_NAME_SIZE - 1] = '\0';
	assert_string_equal(wheel_info(tickwheel_fd(tw)).name, path + 2);
}

TEST_MAIN()
