// SPDX-License-Identifier: GPL-2.0
/* The command's durations, to the nanosecond. */
#include "selftest.h"

#include "../../cli/duration.h"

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

TEST(what_is_ambiguous_or_wrong_is_refused)
{
	static const char *const cases[] = {
		"", ".", "s", "1,5s", "1:30", "-1", "\u22121s", "1 000", "1m30", "1.2.3", "1s1s",
		"1s1m", "1e3", "0x10", "inf", "5 parsecs", "1s-", "@1s",
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(parse(cases[i], &ns), -EINVAL);
}

TEST(nothing_wraps)
{
	static const char *const cases[] = {
		"9223372036854775807ns", "18446744073709551616ns", "18446744074s", "106752d",
		"106751d24h", "1s18446744073709551615ns", "9223372036854775806.1ns",
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(parse(cases[i], &ns), -ERANGE);
}

TEST(printed_forms)
{
	assert_string_equal(duration_exact(HOUR + 500 * MSEC).text, "1h0.5s");
	assert_string_equal(duration_exact(1500).text, "1.5us");
	assert_string_equal(duration_seconds(90 * SEC + 1).text, "90.000000001s");
	assert_string_equal(duration_rough(999999).text, "1000us");
}

TEST_MAIN()
