// SPDX-License-Identifier: GPL-2.0
// runs: host
/* The command's dates, in a zone that changes its clocks. */
#include <linux/tickwheel.h>

#include "selftest.h"

#include "time/date.h"
#include "time/when.h"

/* Sunday 2031-05-04, 09:00 in Paris. */
#define NINE	(1935644400 * SEC)

static const char *why;

static int parse(const char *string, uint64_t *ns)
{
	struct date date = { 0 };
	int err;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	why = "";
	err = date_parse(text_of(string), NINE - HOUR, &date, &why);
	*ns = date.ns;
	return err;
}

static void assert_date(const char *string, uint64_t expected)
{
	uint64_t ns = 0;

	if (parse(string, &ns) || ns != expected)
		fail_msg("%s gave %s %s", string, date_exact(ns).text, why);
}

static void assert_refused(const char *string, const char *cause)
{
	uint64_t ns;

	if (!parse(string, &ns) || !strstr(why, cause))
		fail_msg("%s gave '%s'", string, why);
}

TEST(a_date_is_read_as_standards_and_languages_write_it)
{
	static const char *const cases[] = {
		"2031-05-04T09:00:00+02:00", "2031-05-04t07:00:00z", "2031-05-04 07:00:00-00:00",
		"2031-05-04T07:00:00.000Z", "2031-05-04T01:30-05:30", "2031-05-04T09:00+02",
		"20310504T070000Z", "20310504T0900+0200", "2031-05-04T06:59:60Z",
		"2031-05-04T09:00+02:00[Europe/Paris]", "Sun 2031-05-04 07:00:00 UTC",
		"2031-05-04 09:00:00 +0200 CEST m=+0.000012", "2031-05-04 04:00:00 -0300 -03",
		"Sun May 04 2031 09:00:00 GMT+0200 (Central European Summer Time)",
		"Sun, 04 May 2031 07:00:00 GMT", "Sun May  4 09:00:00 CEST 2031",
		"2031-05-04 09:00", "2031/05/04 09:00:00", "May 4, 2031, 9:00\u202fAM",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_date(cases[i], NINE);
}

TEST(fractions_are_exact_and_round_up)
{
	assert_date("2031-05-04T07:00:00.123456789Z", NINE + 123456789);
	assert_date("2031-05-04T07:00:00,5Z", NINE + 500 * MSEC);
	assert_date("2031-05-04T07:00:00.0000000001Z", NINE + 1);
	assert_string_equal(date_exact(NINE + 1).text, "2031-05-04T07:00:00.000000001Z");
}

/* It is 08:00. */
TEST(a_time_of_day_is_the_next_one)
{
	assert_date("09:00", NINE);
	assert_date("3pm", NINE + 6 * HOUR);
	assert_date("08:00", NINE + 23 * HOUR);
	assert_date("7:00Z", NINE);
	assert_date("23:00-08:00", NINE);
	assert_date("today 07:00", NINE - 2 * HOUR);
	assert_date("tomorrow 9:00", NINE + 24 * HOUR);
	assert_date("2031-05-04", NINE - 9 * HOUR);
}

TEST(hour_24_is_the_end_of_the_day)
{
	assert_date("24:00", NINE + 15 * HOUR);
	assert_date("24:00:00.000Z", NINE + 17 * HOUR);
	assert_date("tomorrow 24:00", NINE + 39 * HOUR);
	assert_date("2031-05-03T24:00", NINE - 9 * HOUR);
	assert_date("20310503T2400Z", NINE - 7 * HOUR);
	assert_refused("24:01", "expected a time");
	assert_refused("24:00:01", "expected a time");
	assert_refused("24:00:00.5", "no such date or time");
}

TEST(where_the_clocks_change_nothing_is_guessed)
{
	assert_refused("2031-03-30 02:30", "skips");
	assert_refused("2031-10-26 02:30", "twice");
	assert_date("2031-03-30 03:00", 1932598800 * SEC);
	assert_date("2031-10-26 02:30 CEST", 1950741000 * SEC);
	assert_date("2031-10-26 02:30 CET", 1950741000 * SEC + HOUR);
}

TEST(a_wrong_or_ambiguous_date_is_refused_with_its_cause)
{
	assert_refused("2031-02-29T09:00Z", "no such day");
	assert_refused("2031-13-01", "no such date");
	assert_refused("Mon 2031-05-04", "day of the week");
	assert_refused("05/04/2031", "ambiguous");
	assert_refused("04.05.2031 09:00", "ambiguous");
	assert_refused("May 4 09:00", "year is missing");
	assert_refused("2031-05-04 09:00 IST", "not the local zone");
	assert_refused("2031-05-04T25:00Z", "no such time");
	assert_refused("2031-05-04T09:00+25:00", "expected a time");
	assert_refused("2031-05-04T09:00+02:00 +03:00", "expected a time");
	assert_refused("2031-05-04T09:00Z daily", "expected a time");
	assert_refused("25:00", "expected a time");
	assert_refused("Friday 09:00", "expected a time");
	assert_refused("1969-12-31T23:59:59Z", "1970 to 2262");
	assert_refused("0001-01-01T00:00:00Z", "1970 to 2262");
	assert_refused("2262-04-11T23:47:16.854775807Z", "1970 to 2262");
	assert_refused("9999-12-31T23:59:59Z", "1970 to 2262");
	assert_date("2262-04-11T23:47:16.854775806Z", TICKWHEEL_NEVER - 1);
}

static struct when when_of(const char *string, unsigned int clock)
{
	struct when when;

	assert_int_equal(when_parse(text_of(string), clock, &when, &why), 0);
	return when;
}

TEST(the_at_sign_tells_a_time_of_day_from_a_duration)
{
	struct when when;

	assert_int_equal(when_of("1:30:00", 0).kind, WHEN_DELAY);
	assert_int_equal(when_of("@1:30:00", 0).kind, WHEN_DATE);
	assert_int_equal(when_of("2031-05-04T07:00:00Z", 0).ns, NINE);
	assert_int_equal(when_of("@1h30m", 0).kind, WHEN_CLOCK);
	assert_int_equal(when_of("Infinity", 0).ns, TICKWHEEL_NEVER);
	assert_int_equal(when_parse(text_of("15:00"), 0, &when, &why), -EINVAL);
	assert_non_null(strstr(why, "@15:00"));
}

TEST(a_time_of_day_is_told_from_a_day_of_the_calendar)
{
	assert_true(when_of("@03:00Z", 0).any_day);
	assert_true(when_of("@3pm", 0).any_day);
	assert_true(when_of("@tomorrow 9:00", 0).any_day);
	assert_false(when_of("@2031-05-04 03:00", 0).any_day);
	assert_false(when_of("3h", 0).any_day);
}

TEST(a_number_that_was_meant_as_another_time_is_refused_with_a_form_that_works)
{
	enum { BOOT = TICKWHEEL_CLOCK_BOOTTIME, REAL = TICKWHEEL_CLOCK_REALTIME };
	static const struct {
		const char *typed;
		unsigned int clock;
		const char *advice;
	} cases[] = {
		{ "@0300", 0, "@03:00" }, { "@15.30", BOOT, "@15:30" }, { "@9", REAL, "@09:00" },
		{ "@930", REAL, "@09:30" }, { "@2400", 0, "@24:00" }, { "@030000", 0, "@03:00" },
		{ "@20311226", 0, "@2031-12-26" }, { "@20311226", REAL, "@2031-12-26" },
		{ "20311226", REAL, "@2031-12-26" },
		{ "1935644400", REAL, "@2031-05-04T07:00:00Z" },
		{ "1935644400000ms", 0, "@2031-05-04T07:00:00Z" },
		{ "1.9356444e+09", 0, "@2031-05-04T07:00:00Z" },
		{ "@1935644400", 0, "@2031-05-04T07:00:00Z" },
		{ "@1935644400.5", BOOT, "@2031-05-04T07:00:00.500000000Z" },
		{ "@90s", REAL, "1m30s" },
	};
	struct when when;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(when_parse(text_of(cases[i].typed), cases[i].clock, &when, &why),
				 -EINVAL);
		assert_string_equal(strrchr(why, ' ') + 1, cases[i].advice);
		when_of(cases[i].advice, cases[i].clock);
		/* The manual clock has no calendar, so there these numbers are seconds. */
		when_of(cases[i].typed, TICKWHEEL_CLOCK_MANUAL);
		when_of(cases[i].typed, CLOCK_UNKNOWN);
	}
	assert_int_equal(when_parse(text_of("@203112260900"), REAL, &when, &why), -ERANGE);
	assert_string_equal(strrchr(why, ' ') + 1, "@2031-12-26T09:00:00");
	assert_int_equal(when_parse(text_of("@noon"), REAL, &when, &why), -EINVAL);
	assert_string_equal(strrchr(why, ' ') + 1, "@12:00");
}

TEST(a_number_that_has_only_one_meaning_is_accepted)
{
	static const char *const since_boot[] = {
		"@0", "@9s", "@25", "@1.5", "@1260", "@20311226s", "20311226s", "1500", "15000d",
	};

	for (size_t i = 0; i < ARRAY_SIZE(since_boot); i++)
		when_of(since_boot[i], 0);
	assert_int_equal(when_of("@0", TICKWHEEL_CLOCK_REALTIME).ns, 0);
	assert_int_equal(when_of("@1935644400", TICKWHEEL_CLOCK_REALTIME).ns, NINE);
	assert_int_equal(when_of("@2031-05-04T07:00Z", CLOCK_UNKNOWN).ns, NINE);
}

TEST(the_extremes_are_read_back_as_they_were_printed)
{
	static const int64_t values[] = {
		0, 1, 60 * SEC, 300 * SEC, 20311226 * SEC, NINE, TICKWHEEL_NEVER - 1,
	};
	static const unsigned int clocks[] = { TICKWHEEL_CLOCK_REALTIME, TICKWHEEL_CLOCK_MANUAL };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(clocks); j++) {
			assert_int_equal(when_of(when_exact(values[i], clocks[j]).text,
						 clocks[j]).ns, values[i]);
			assert_int_equal(when_of(duration_exact(values[i]).text, clocks[j]).ns,
					 values[i]);
		}
		assert_int_equal(when_of(when_exact(values[i], 0).text, 0).kind, WHEN_DATE);
	}
}

TEST(a_date_survives_the_trip_through_each_clock)
{
	static const unsigned int clocks[] = {
		0, TICKWHEEL_CLOCK_BOOTTIME, TICKWHEEL_CLOCK_REALTIME,
	};
	const struct when when = { .kind = WHEN_DATE, .ns = NINE + 1 };

	for (size_t i = 0; i < 10000 * ARRAY_SIZE(clocks); i++) {
		unsigned int clock = clocks[i % ARRAY_SIZE(clocks)];

		assert_string_equal(when_exact(when_on_clock(&when, clock), clock).text,
				    "@2031-05-04T07:00:00.000000001Z");
	}
}

TEST_MAIN()
