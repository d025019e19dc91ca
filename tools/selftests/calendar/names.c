// SPDX-License-Identifier: GPL-2.0
// runs: local
/* Which file a zone's name leads to, and which name the local zone has. */
#include "local.h"
#include "scratch.h"

static char why[TICKWHEEL_WHY_SIZE], text[TWL_SCHEDULE_SIZE];

static void assert_refused(const char *zone, int error, const char *cause)
{
	why[0] = '\0';
	if (twl_schedule_text("@daily", zone, text, why) != -error || !strstr(why, cause))
		fail_msg("'%s' gave '%s'", zone ?: "the local zone", why);
}

TEST(a_name_cannot_leave_the_directory)
{
	static const char *const names[] = {
		"../Outside", "Area/../../Outside", "./Area/City", "Area//City", "Area/", "",
		"localtime", "Area/City ", "+02:00",
		"Area/AVeryLongNameAVeryLongNameAVeryLongNameAVeryLongNameAVeryLongName",
	};

	scratch_begin();
	write_zone(scratch_path("../Outside"), BERLIN);
	write_zone(scratch_path("Area/City"), BERLIN);
	write_zone(scratch_path("localtime"), BERLIN);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_refused(names[i], EINVAL, "is not the name of a time zone");
	assert_refused(scratch_path("Area/City"), EINVAL, "is not the name of a time zone");
}

TEST(only_a_small_regular_file_is_read)
{
	scratch_begin();
	assert_ok(mkfifo(scratch_path("Fifo"), 0644));
	write_zone(scratch_path("Huge"), BERLIN);
	assert_ok(truncate(scratch_path("Huge"), 1 << 20));
	write_zone(scratch_path("Torn"), BERLIN);
	assert_ok(truncate(scratch_path("Torn"), 60));

	assert_refused("Fifo", ENOENT, "'Fifo' is unknown");
	assert_refused("Area", ENOENT, "'Area' is unknown");
	assert_refused("Torn/City", ENOENT, "is unknown");
	assert_refused("Huge", EBADMSG, "damaged");
	assert_refused("Torn", EBADMSG, "damaged");
	/* To POSIX this is two hours west, which is the opposite of what people mean. */
	assert_refused("UTC+2", ENOENT, "is unknown");
}

TEST(utc_needs_no_file)
{
	static const char *const values[] = { "", ":", "UTC", ":Etc/UTC", "UTC0", "GMT" };

	scratch_begin();
	setenv("TZDIR", scratch_path("missing"), 1);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		setenv("TZ", values[i], 1);
		assert_int_equal(twl_schedule_text("@daily", NULL, text, why), 0);
		assert_string_equal(text, "@daily UTC");
	}
	assert_refused("Europe/Berlin", ENOENT, "install tzdata");
}

TEST(tz_names_the_local_zone_by_name_or_by_path)
{
	char link[PATH_MAX];

	scratch_begin();
	write_zone(scratch_path("Area/City"), BERLIN);
	setenv("TZ", ":Area/City", 1);
	assert_int_equal(twl_schedule_text("@daily", NULL, text, why), 0);
	assert_string_equal(text, "@daily Area/City");
	setenv("TZ", scratch_path("Area/City"), 1);
	assert_local("Area/City");
	snprintf(link, sizeof(link), ":%s/link", scratch);
	assert_ok(symlink("zones/Area/City", link + 1));
	setenv("TZ", link, 1);
	assert_local("Area/City");

	setenv("TZ", BERLIN, 1);
	assert_refused(NULL, ENOENT, "TZ is '" BERLIN "'");
	assert_nameless();
	setenv("TZ", "Area/Town", 1);
	assert_nameless();
	setenv("TZ", "/no/such/file", 1);
	assert_nameless();
}

TEST_MAIN()
