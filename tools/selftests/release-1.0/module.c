// SPDX-License-Identifier: GPL-2.0
// runs: old-module
/* Today's library on the module of release 1.0.0, which has ids and nothing else. */
#include "files.h"
#include "fixture.h"

TEST(the_module_is_that_of_1_0_0)
{
	char *version = file_read("/sys/module/tickwheel/version");

	assert_string_equal(version, "1.0.0\n");
	free(version);
}

TEST(a_named_id_wheel_works_without_its_name)
{
	struct tickwheel *tw = handle_open_manual(.name = "tea");

	assert_string_equal(handle_info(tw).name, "");
	handle_expect_at(tw, handle_add(tw, SEC), SEC);
	tickwheel_close(tw);
}

TEST(keys_jobs_files_and_trimming_are_not_supported)
{
	struct tickwheel *tw = handle_open();

	assert_refused(&CONFIG(.flags = TICKWHEEL_KEYED), EOPNOTSUPP);
	assert_refused(&CONFIG(.flags = TICKWHEEL_JOBS), EOPNOTSUPP);
	assert_int_equal(file_try("tea", O_RDWR | O_CREAT, NULL), -ENODEV);
	assert_int_equal(tickwheel_trim(tw), -EOPNOTSUPP);
	tickwheel_close(tw);
}

static bool falls_back(unsigned int kind)
{
	struct tickwheel *tw;
	bool local;

	assert_int_equal(tickwheel_open(&CONFIG(.flags = kind | TICKWHEEL_FALLBACK), &tw), 0);
	local = tickwheel_is_local(tw);
	tickwheel_close(tw);
	return local;
}

TEST(only_a_kind_that_the_module_lacks_falls_back)
{
	assert_false(falls_back(0));
	assert_true(falls_back(TICKWHEEL_KEYED));
	assert_true(falls_back(TICKWHEEL_JOBS));
}

TEST_MAIN()
