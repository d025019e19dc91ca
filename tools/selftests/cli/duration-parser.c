// SPDX-License-Identifier: GPL-2.0
// runs: host
/* The command's durations, to the nanosecond. */
#include "selftest.h"

#include "time/duration.h"

static int parse(const char *string, uint64_t *ns)
{
	const char *why;

	return duration_parse(text_of(string), ns, &why);
}

TEST(values_are_exact_and_round_up)
{
	static const struct {
		const char *string;
		uint64_t ns;
	} cases[] = {
		{ "0", 0 }, { "90", 90 * SEC }, { "1m30s", 90 * SEC }, { "1.5 MIN", 90 * SEC },
		{ "+.25", 250 * MSEC }, { "5.", 5 * SEC }, { "010s", 10 * SEC },
		{ "500\u00b5s", 500 * USEC }, { "500\u03bcs", 500 * USEC },
		{ "1d 1h1m1s1ms1us1ns", 25 * HOUR + 61 * SEC + MSEC + USEC + 1 },
		{ "0.1ns", 1 }, { "1.0000000000000000000000001s", SEC + 1 },
		{ "0.333333333333333333333333h", HOUR / 3 },
		{ "1798200000.123456789", 1798200000123456789 },
		{ "9223372036854775806ns", INT64_MAX - 1 },
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(parse(cases[i].string, &ns), 0);
		assert_int_equal(ns, cases[i].ns);
	}
}

TEST(what_other_languages_print_is_taken)
{
	static const struct {
		const char *string;
		uint64_t ns;
	} cases[] = {
		{ "2w", 14 * 24 * HOUR }, { "40 msecs", 40 * MSEC }, { "1h0m0s", HOUR },
		{ "1 hour, 30 minutes", 5400 * SEC }, { "1 hour and 30 mins", 5400 * SEC },
		{ "300ms20s 5day", 120 * HOUR + 20300 * MSEC }, { "30m1h", 5400 * SEC },
		{ "2.5e2", 250 * SEC }, { "1e-05", 10 * USEC }, { "1.0E+3ms", SEC },
		{ "1e-99999999999999999999", 1 }, { "0e99999999999999999999", 0 },
		{ "PT30S", 30 * SEC }, { "PT1M", 60 * SEC }, { "pt0,5s", 500 * MSEC },
		{ "P2W", 14 * 24 * HOUR }, { "P1DT2H3M4.000000005S", 26 * HOUR + 184 * SEC + 5 },
		{ "P0Y0M1D", 24 * HOUR }, { "1:30:00", 5400 * SEC },
		{ "2 days, 0:00:01.500000", 48 * HOUR + 1500 * MSEC },
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(parse(cases[i].string, &ns), 0);
		assert_int_equal(ns, cases[i].ns);
	}
}

TEST(what_is_ambiguous_or_wrong_is_refused)
{
	static const char *const cases[] = {
		"", ".", "s", "1,5s", "1:30", "-1", "\u22121s", "1 000", "1m30", "1.2.3", "1s1s",
		"0x10", "inf", "5 parsecs", "1s-", "@1s", "1e", "1s,", "1h,5", "1:60:00", "1:3:00",
		"1:30:00:00", "1h 1:30:00", "P", "PT", "P1H", "PT1D", "PT1S1M", "PT-5S", "-PT5S",
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(parse(cases[i], &ns), -EINVAL);
}

TEST(a_padded_number_and_a_lone_capital_m_are_ambiguous)
{
	static const char *const refused[] = { "0300", "030", "03.00", "1M", "6 M" };
	static const char *const ninety_minutes[] = { "1H30M", "89M60S", "90m", "05400s", "5400" };
	const char *why;
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		assert_int_equal(duration_parse(text_of(refused[i]), &ns, &why), -EINVAL);
		assert_non_null(strstr(why, "is ambiguous; write"));
	}
	for (size_t i = 0; i < ARRAY_SIZE(ninety_minutes); i++) {
		assert_int_equal(parse(ninety_minutes[i], &ns), 0);
		assert_int_equal(ns, 5400 * SEC);
	}
	assert_int_equal(parse("05", &ns), 0);
}

TEST(months_and_years_are_refused_by_name)
{
	static const char *const cases[] = { "1 month", "2y", "P1M", "P0.5Y", "1M2d" };
	const char *why;
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(duration_parse(text_of(cases[i]), &ns, &why), -EINVAL);
		assert_non_null(strstr(why, "months and years"));
	}
}

TEST(a_duration_of_over_292_years_is_out_of_range)
{
	static const char *const cases[] = {
		"9223372036854775807ns", "18446744073709551616ns", "18446744074s", "106752d",
		"106751d24h", "1s18446744073709551615ns", "9223372036854775806.1ns",
		"1e10", "1e99999999999999999999", "P15251W", "2562048:00:00",
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(parse(cases[i], &ns), -ERANGE);
}

TEST(a_duration_is_printed_in_its_largest_units)
{
	assert_string_equal(duration_exact(HOUR + 500 * MSEC).text, "1h0.5s");
	assert_string_equal(duration_exact(15 * 24 * HOUR).text, "15d");
	assert_string_equal(duration_exact(1500).text, "1.5us");
	assert_string_equal(duration_seconds(90 * SEC + 1).text, "90.000000001s");
	assert_string_equal(duration_rough(999999).text, "1000us");
}

TEST_MAIN()
