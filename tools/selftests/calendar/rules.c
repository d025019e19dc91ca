// SPDX-License-Identifier: GPL-2.0
// runs: local
/* What a rule means, how it is kept, and what a bad one is told. */
#include "calendar/calendar.h"
#include "scratch.h"

static char why[TICKWHEEL_WHY_SIZE], text[TWL_SCHEDULE_SIZE];

static uint64_t utc(const char *date)
{
	struct tm tm = { 0 };

	assert_non_null(strptime(date, "%Y-%m-%d %H:%M", &tm));
	return timegm(&tm) * SEC;
}

static void assert_next(const char *rule, const char *zone, const char *after, const char *next)
{
	uint64_t ns = 0;

	if (tickwheel_schedule_next(rule, zone, utc(after), &ns, why) || ns != utc(next))
		fail_msg("'%s' after %s gave %llu, not %s", rule, after, ns / SEC, next);
}

static uint64_t count_of(const char *schedule, const char *from, const char *now)
{
	uint64_t next, count;

	assert_int_equal(twl_schedule_times(schedule, utc(from), utc(now), &next, &count, why), 0);
	return count;
}

static void assert_refused(const char *rule, const char *cause)
{
	why[0] = '\0';
	if (twl_schedule_text(rule, "UTC", text, why) != -EINVAL || !strstr(why, cause))
		fail_msg("'%s' gave '%s'", rule, why);
	assert_at_most(strlen(why), sizeof(why) - 2);
	assert_int_equal(tickwheel_schedule_next(rule, "UTC", 0, &(uint64_t){ 0 }, NULL), -EINVAL);
}

/* 2031-05-04 is a Sunday. */
TEST(each_form_of_field_has_its_meaning)
{
	static const char *const cases[][2] = {
		{ "* * * * *", "2031-05-04 09:01" }, { "0 9 * * *", "2031-05-05 09:00" },
		{ "5/15 * * * *", "2031-05-04 09:05" }, { "*/60 */24 * * *", "2031-05-05 00:00" },
		{ "00 08-18/4 * * *", "2031-05-04 12:00" },
		{ "0 3 * * tue-fri", "2031-05-06 03:00" },
		{ "0 10 * * 7", "2031-05-04 10:00" }, { "0 10 * * sat-sun", "2031-05-04 10:00" },
		{ "0 10 * * 7-2", "2031-05-04 10:00" }, { "0 10 * * mon/2", "2031-05-05 10:00" },
		{ "0 0 * September Thurs", "2031-09-04 00:00" },
		{ "0 0 L * *", "2031-05-31 00:00" },
		{ "0 0 l feb *", "2032-02-29 00:00" }, { "0 0 15,L * *", "2031-05-15 00:00" },
		{ "0 0 31 6,7 *", "2031-07-31 00:00" }, { "@hourly", "2031-05-04 10:00" },
		{ "@daily", "2031-05-05 00:00" }, { "@MIDNIGHT", "2031-05-05 00:00" },
		{ "@weekly", "2031-05-11 00:00" }, { "@monthly", "2031-06-01 00:00" },
		{ "@yearly", "2032-01-01 00:00" }, { "@annually", "2032-01-01 00:00" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_next(cases[i][0], "UTC", "2031-05-04 09:00", cases[i][1]);
}

TEST(either_day_field_will_do_unless_one_begins_with_a_star)
{
	assert_next("0 0 13 * fri", "UTC", "2031-05-04 09:00", "2031-05-09 00:00");
	assert_next("0 0 13 * fri", "UTC", "2031-05-09 00:00", "2031-05-13 00:00");
	assert_next("0 0 1-31/2 * tue", "UTC", "2031-05-04 09:00", "2031-05-05 00:00");
	assert_next("0 0 */2 * tue", "UTC", "2031-05-04 09:00", "2031-05-13 00:00");
	assert_next("0 0 30 feb mon", "UTC", "2031-05-04 09:00", "2032-02-02 00:00");
	/* This is the longest wait that a rule can have, as 2100 is no leap year. */
	assert_next("0 0 29 2 */7", "UTC", "2088-03-01 00:00", "2128-02-29 00:00");
}

/* In 2031, Berlin skips 02:00 to 03:00 on 30 March, and repeats that hour on 26 October. */
TEST(a_fixed_time_runs_once_in_a_gap_and_once_in_an_overlap)
{
	scratch_begin();
	write_zone(scratch_path("Berlin"), BERLIN);
	assert_next("30 2 * * *", "Berlin", "2031-03-29 12:00", "2031-03-30 01:00");
	assert_next("30 2 * * *", "Berlin", "2031-03-30 01:00", "2031-03-31 00:30");
	assert_next("30 2 * * *", "Berlin", "2031-10-25 12:00", "2031-10-26 00:30");
	assert_next("30 2 * * *", "Berlin", "2031-10-26 00:30", "2031-10-27 01:30");
	assert_next("30 2 * * *", "Berlin", "2031-10-26 01:10", "2031-10-27 01:30");
	assert_int_equal(count_of("0,30 2,3 * * * Berlin", "2031-03-29 12:00", "2031-03-30 12:00"),
			 2);
	assert_int_equal(count_of("30 2 * * * Berlin", "2031-01-01 00:00", "2032-01-01 00:00"),
			 365);
}

TEST(a_rule_with_a_star_follows_the_clock_as_it_passes)
{
	uint64_t ns;

	scratch_begin();
	write_zone(scratch_path("Berlin"), BERLIN);
	assert_next("*/30 2 * * *", "Berlin", "2031-03-29 12:00", "2031-03-31 00:00");
	assert_next("30 * * * *", "Berlin", "2031-03-30 00:30", "2031-03-30 01:30");
	assert_next("*/30 2 * * *", "Berlin", "2031-10-26 00:30", "2031-10-26 01:00");
	assert_next("@hourly", "Berlin", "2031-10-26 00:00", "2031-10-26 01:00");
	assert_int_equal(tickwheel_schedule_next("* 2 25-31 3 */7", "Berlin", 0, &ns, why),
			 -ERANGE);
	assert_non_null(strstr(why, "never matches in Berlin"));
}

TEST(the_count_is_exact_for_any_interval)
{
	const char *first = "1970-01-01 00:00", *last = "2262-01-01 00:00";

	scratch_begin();
	write_zone(scratch_path("Berlin"), BERLIN);
	assert_int_equal(count_of("* * * * * Berlin", first, last), utc(last) / SEC / 60);
	assert_int_equal(count_of("0 3 * * * Berlin", first, last), utc(last) / HOUR / 24);
	assert_int_equal(count_of("0 3 29 2 * UTC", first, "2259-01-01 00:00"), 70);
	assert_int_equal(count_of("* * * * * UTC", last, first), 0);
	assert_int_equal(count_of("* * * * * UTC", last, last), 0);
}

TEST(times_run_from_1970_to_2262)
{
	uint64_t ns, count;

	scratch_begin();
	write_zone(scratch_path("West"), "AAA11");
	assert_next("0 14 31 12 *", "West", "1970-01-01 00:00", "1970-01-01 01:00");
	assert_next("* * * * *", "UTC", "2262-04-11 23:46", "2262-04-11 23:47");
	assert_int_equal(tickwheel_schedule_next("* * * * *", "UTC", utc("2262-04-11 23:47"), &ns,
						 why), -ERANGE);
	assert_int_equal(tickwheel_schedule_next("@daily", "West", UINT64_MAX, &ns, why), -ERANGE);
	assert_int_equal(twl_schedule_times("@daily UTC", UINT64_MAX, 0, &ns, &count, why), 0);
	assert_int_equal(count, 0);
}

TEST(declarations_that_differ_in_spacing_or_case_have_one_text)
{
	static const char *const cases[][3] = {
		{ "0,30 3 1,L jul mon-fri", "Area/City", "0,30 3 1,L jul mon-fri Area/City" },
		{ " 0 , 30\t3  1,l JUL Mon-Fri\r\n", "area/CITY",
		  "0,30 3 1,L jul mon-fri Area/City" },
		{ " @Daily ", "utc", "@daily UTC" }, { "@daily", "Etc/UTC", "@daily UTC" },
	};

	scratch_begin();
	write_zone(scratch_path("Area/City"), BERLIN);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(twl_schedule_text(cases[i][0], cases[i][1], text, why), 0);
		assert_string_equal(text, cases[i][2]);
	}
}

TEST(a_bad_field_is_named)
{
	assert_refused("60 * * * *", "the minute field '60': expected 0 to 59");
	assert_refused("4294967296 * * * *", "the minute field");
	assert_refused("0 24 * * *", "the hour field '24': expected 0 to 23");
	assert_refused("0 3:00 * * *", "the hour field '3:00'");
	assert_refused("0 L * * *", "the hour field");
	assert_refused("0 0 0 * *", "the day of month field '0': expected 1 to 31");
	assert_refused("0 0 ? * mon", "the day of month field '?'");
	assert_refused("0 0 15W * *", "the day of month field");
	assert_refused("0 0 L-2 * *", "the day of month field");
	assert_refused("0 0 * 13 *", "the month field '13': expected 1 to 12, or jan to dec");
	assert_refused("0 0 * mon *", "the month field 'mon'");
	assert_refused("0 0 * ju *", "the month field");
	assert_refused("0 0 * * 8", "the weekday field '8': expected 0 to 7, or sun to sat");
	assert_refused("0 0 * * mondays", "the weekday field");
	assert_refused("0 0 * * 5#2", "the weekday field");
	assert_refused("0 0 * * 1,", "the weekday field");
	assert_refused("1,,2 0 * * *", "the minute field");
	assert_refused("1- 0 * * *", "the minute field");
	assert_refused("/5 * * * *", "the minute field");
	assert_refused("*/ * * * *", "the minute field");
	assert_refused("*/0 * * * *", "the minute field '*/0': a step is 1 to 60");
	assert_refused("*/90 * * * *", "use a period");
	assert_refused("0 22-2 * * *", "the hour field '22-2': a range cannot run backwards");
	assert_refused("0 22-2 * * *", "write 22-23,0-2");
	assert_refused("0 \x1b[2J\xff * * *", "the hour field '?[2j?'");
}

TEST(what_is_not_five_fields_is_told_what_it_is)
{
	assert_refused("", "this has 0");
	assert_refused(NULL, "this has 0");
	assert_refused("0 3 * *", "this has 4");
	assert_refused("0 0 3 * * *", "six fields");
	assert_refused("0 0 12 ? * MON-FRI", "six fields");
	assert_refused("0 15 10 ? * 6L 2031", "six fields");
	assert_refused("0 3 * * * /usr/bin/backup --all", "whole crontab line");
	assert_refused("0 3 * * * root run-parts /etc/cron.daily", "whole crontab line");
	assert_refused("0 3 * * * ls", "whole crontab line");
	assert_refused("@daily backup", "whole crontab line; give only @daily");
	assert_refused("CRON_TZ=Europe/Berlin 0 3 * * *", "sets no variable");
	assert_refused("@reboot", "'@reboot' names no times");
	assert_refused("@", "names no times");
}

TEST(a_rule_that_never_matches_is_refused)
{
	assert_refused("0 0 30 2 *", "never matches, as the month '2' has no day of month '30'");
	assert_refused("0 0 31 apr,jun */2", "never matches");
}

TEST(a_text_has_255_bytes_at_most)
{
	char rule[400];
	uint64_t ns;

	snprintf(rule, sizeof(rule), "%0243d * * * *%100s", 0, "");
	assert_int_equal(twl_schedule_text(rule, "UTC", text, why), 0);
	assert_int_equal(strlen(text), 255);
	assert_int_equal(twl_schedule_times(text, 0, 0, &ns, NULL, why), 0);
	for (int digits = 244; digits < 300; digits++) {
		snprintf(rule, sizeof(rule), "%0*d * * * *", digits, 0);
		assert_refused(rule, "too long");
	}
	assert_int_equal(twl_schedule_times(rule, 0, 0, &ns, NULL, why), -EINVAL);
	assert_int_equal(twl_schedule_times("@daily", 0, 0, &ns, NULL, why), -EINVAL);
	snprintf(rule, sizeof(rule), "0 3 * * * echo %0300d", 0);
	assert_refused(rule, "whole crontab line");
}

TEST_MAIN()
