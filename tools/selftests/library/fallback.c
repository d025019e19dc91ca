// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of which backend a wheel gets when the device is there, missing, forbidden or old. */
#include "files.h"

static const unsigned int kinds[] = { 0, TICKWHEEL_KEYED };

/* The wheel opens with its whole config, and a timer fires on it. Returns whether it is local. */
static bool opens_locally(unsigned int flags)
{
	struct tickwheel_config config = CONFIG(.flags = flags | TICKWHEEL_CLOCK_MANUAL,
						.tick_ns = SEC, .max_timers = 9, .name = "tea");
	struct tickwheel_info info;
	struct tickwheel *tw;
	bool local;

	assert_int_equal(tickwheel_open(&config, &tw), 0);
	local = tickwheel_is_local(tw);
	assert_int_equal(tickwheel_get_info(tw, &info), 0);
	assert_int_equal(info.flags, TICKWHEEL_CLOCK_MANUAL | (flags & TICKWHEEL_KEYED));
	assert_int_equal(info.max_timers, 9);
	assert_string_equal(info.name, "tea");
	sabotage = (struct sabotage) { 0 };

	if (!local)
		assert_ok(fcntl(tickwheel_fd(tw), F_SETFL, O_NONBLOCK));
	if (flags & TICKWHEEL_KEYED) {
		assert_int_equal(tickwheel_key_set(tw, 8, MSEC), 0);
		key_expect_at(tw, 8, SEC);
	} else {
		handle_expect_at(tw, handle_add(tw, MSEC), SEC);
	}
	tickwheel_close(tw);
	return local;
}

TEST(a_missing_or_forbidden_device_is_an_error_unless_the_config_allows_a_fallback)
{
	static const int errors[] = { ENOENT, ENODEV, ENXIO, EACCES, EPERM };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(errors); i++) {
		sabotage.open_error = errors[i / 2];
		assert_refused(&CONFIG(.flags = kinds[i % 2]), errors[i / 2]);
		sabotage.open_error = errors[i / 2];
		assert_true(opens_locally(kinds[i % 2] | TICKWHEEL_FALLBACK));
	}
	sabotage.open_error = ENOENT;
	assert_refused(NULL, ENOENT);
}

/* Under @old, an open with @flags is refused, or goes local if it may. */
static void assert_too_old(unsigned int flags, struct sabotage old)
{
	struct tickwheel *tw;

	sabotage = old;
	assert_refused(&CONFIG(.flags = flags, .name = "tea"), EOPNOTSUPP);
	sabotage = old;
	assert_int_equal(tickwheel_open(&CONFIG(.flags = flags | TICKWHEEL_FALLBACK, .name = "tea"),
					&tw), 0);
	assert_true(tickwheel_is_local(tw));
	tickwheel_close(tw);
}

TEST(a_module_that_is_too_old_is_an_error_unless_the_config_allows_a_fallback)
{
	needs_guest("it needs the module");
	assert_too_old(0, (struct sabotage) { .hidden_features = TICKWHEEL_FEATURE_WAIT });
	assert_too_old(0, (struct sabotage) { .unknown_ioctl = TICKWHEEL_IOC_NAME });
	assert_too_old(TICKWHEEL_KEYED,
		       (struct sabotage) { .hidden_features = TICKWHEEL_FEATURE_DRIVEN });
	assert_too_old(TICKWHEEL_JOBS,
		       (struct sabotage) { .hidden_features = TICKWHEEL_FEATURE_JOB_END });
}

TEST(a_module_that_is_too_old_for_jobs_still_serves_ids_and_keys)
{
	needs_guest("it needs the module");
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		sabotage.hidden_features = TICKWHEEL_FEATURE_JOB_END;
		assert_false(opens_locally(kinds[i] | TICKWHEEL_FALLBACK));
	}
}

TEST(a_file_in_a_module_that_is_too_old_opens_only_for_reading)
{
	needs_guest("it mounts a file system");
	files_mount(NULL);
	any_fill(file_create_manual("./tea", TICKWHEEL_JOBS), 3, SEC);

	sabotage.hidden_features = TICKWHEEL_FEATURE_JOB_END;
	assert_int_equal(file_try("./tea", O_RDWR, &CONFIG(.flags = TICKWHEEL_FALLBACK)),
			 -EOPNOTSUPP);
	assert_int_equal(file_try("./tea", O_WRONLY, NULL), -EOPNOTSUPP);
	assert_int_equal(any_count(file_open("./tea", O_RDONLY, NULL)), 3);
}

TEST(other_failures_of_the_device_do_not_fall_back)
{
	static const int errors[] = { EMFILE, ENFILE, ENOMEM };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		sabotage.open_error = errors[i];
		assert_refused(&CONFIG(.flags = TICKWHEEL_FALLBACK), errors[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		assert_refused(&CONFIG(.flags = kinds[i] | TICKWHEEL_FALLBACK, .tick_ns = 1),
			       EINVAL);
}

TEST(a_fallback_takes_the_device_if_there_is_one_and_local_never_does)
{
	bool usable = !access(TICKWHEEL_DEVICE, R_OK | W_OK);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		assert_int_equal(opens_locally(kinds[i] | TICKWHEEL_FALLBACK), !usable);
		sabotage.open_error = EIO;
		assert_true(opens_locally(kinds[i] | TICKWHEEL_LOCAL));
	}
}

static void open_as_nobody(void *arg UNUSED)
{
	assert_refused(&CONFIG(.flags = TICKWHEEL_KEYED), EACCES);
	assert_true(opens_locally(TICKWHEEL_KEYED | TICKWHEEL_FALLBACK));
}

TEST(a_user_without_privilege_gets_a_local_wheel)
{
	needs_guest("it changes its user");
	as_user(NOBODY, NOBODY, open_as_nobody, NULL);
}

TEST_MAIN()
