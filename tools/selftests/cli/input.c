// SPDX-License-Identifier: GPL-2.0
// runs: local two-kernels
/* tickwheel pipe takes input as people type and save it. */
#include "process.h"

#define MANUAL	"pipe --clock manual"

TEST(untidy_input_gives_the_result_of_the_clean_form)
{
	const char *clean = run(MANUAL, "add th\u00e9 1500ms\nadd b#2 90s every 500us\n"
				"add \u65e5 90s\nlist\nadvance 2m\n").out;

	assert_int_equal(occurrences(clean, "\n"), 6);
	assert_success(run(MANUAL,
			   "\ufeffADD\tth\u00e9\t1.5S # caf\xe9 in Latin-1\r\n\r\n"
			   "  \t# a comment\r\n   Add  b#2 1m 30s EVERY 500\u00b5s#why\r"
			   "\ufeffadd \u65e5 90\t\nList\t\r\nadvance 2 Minutes"), clean);
}

TEST(a_bad_line_gets_its_number_and_cause_and_the_rest_runs)
{
	static const char *const cases[][3] = {
		{ "add a 1,5s", "a EINVAL", "'1,5s': a comma is ambiguous" },
		{ "add a 5 parsecs", "a EINVAL", "'5 parsecs': unknown unit" },
		{ "add a -1s", "a EINVAL", "'-1s': a duration cannot be negative" },
		{ "add a 999999d", "a ERANGE", "'999999d': too large" },
		{ "add a 1m30", "a EINVAL", "'1m30': each of several numbers needs a unit" },
		{ "add a 1s every 0", "a EINVAL", "'0': a period must be above zero" },
		{ "add a 1s every", "a EINVAL", "expected add NAME WHEN" },
		{ "add a", "a EINVAL", "expected add NAME WHEN" },
		{ "cancel a b", "a EINVAL", "'b': expected cancel NAME" },
		{ "advance @1s", "- EINVAL", "'@1s': expected a duration" },
		{ "add a 1s every never", "a EINVAL", "'never': expected a duration" },
		{ "add a 1 month", "a EINVAL", "'1 month': months and years vary" },
		{ "add a @15:00", "a EOPNOTSUPP", "'@15:00': the manual clock has no calendar" },
		{ "add \"my tea\" 3m", "\"my EINVAL", "'\"my': names have no quoting" },
		{ "cancel 'my tea'", "'my EINVAL", "''my': names have no quoting" },
		{ "{\"add\": \"a\"}", "- EINVAL", "'{\"add\":': unknown command" },
		{ "\033[32madd a 1", "- EINVAL", "'\\x1b[32madd': unknown command" },
		{ "add\u00a0a 1", "- EINVAL", "'add\\u00a0a': unknown command" },
		{ "add a 1\u00a0s", "a EINVAL", "'1\\u00a0s': unknown unit" },
		{ "add \xed\xa0\x80 1", "- EILSEQ", "'\\xed\\xa0\\x80': the name is not valid" },
		{ "add \xc0\xaf 1", "- EILSEQ", "'\\xc0\\xaf': the name is not valid" },
		{ "add \xf4\x90\x80\x80 1", "- EILSEQ", "'\\xf4\\x90\\x80\\x80': the name is not" },
		{ "dump file", "- EINVAL", "'file': expected dump, or dump quit" },
		{ "escaped add a\\x20b 1", "- EINVAL", "'a\\x20b': a name cannot hold a blank" },
		{ "escaped add a\\x00 1", "- EINVAL", "'a\\x00': expected \\x01 to \\xff" },
		{ "escaped add a\\n 1", "- EINVAL", "'a\\n': expected \\x01 to \\xff" },
		{ "escaped add \\xff 1", "- EILSEQ", "'\\xff': the name is not valid UTF-8" },
		{ "add caf\xe9 1s", "- EILSEQ", "'caf\\xe9': the name is not valid UTF-8" },
		{ "add a 5\xb5s", "a EILSEQ", "'5\\xb5s': the duration is not valid UTF-8" },
	};
	struct process pipe = process_start(NULL, MANUAL);
	char text[256];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *line;

		sprintf(text, "%s\r\n", cases[i][0]);
		process_send(&pipe, text);
		line = process_line(&pipe);
		sprintf(text, "error %s line %zu: %s", cases[i][1], i + 1, cases[i][2]);
		assert_has(line, text);
	}
	process_send(&pipe, "list\n");
	process_sync(&pipe);
	assert_int_equal(process_finish(&pipe).status, 1);
}

TEST(names_and_lines_have_exact_limits)
{
	char *input, *out;

	assert_ok(asprintf(&input, "add %0255d 0\nadd %0256d 0\n%-4096s\n%-4097s\n%0100000d\n"
			   "sync end", 0, 0, "sync fits", "sync long", 0));
	out = run(MANUAL, input).out;
	assert_int_equal(occurrences(out, "fired 000"), 1);
	assert_has(out, "error - ENAMETOOLONG line 2: ");
	assert_has(out, "255 bytes\nsync fits\nerror - E2BIG line 4: ");
	assert_has(out, "error - E2BIG line 5: the line is too long; the most is 4096 bytes\n"
		   "sync end\n");
}

TEST(a_line_of_utf16_is_refused_with_the_encoding_to_use)
{
	static const char input[] = "\xff\xfeq\0u\0i\0t\0\nsync ok\n";
	struct process pipe = process_start(NULL, MANUAL);

	process_write(&pipe, input, sizeof(input) - 1);
	assert_string_equal(process_finish(&pipe).out,
			    "error - EILSEQ line 1: the line has a NUL byte; save the input as UTF-8 text\n"
			    "sync ok\n");
}

TEST(names_stay_text)
{
	/* Quotes, an escape sequence, DEL, an 8-bit CSI, a line separator and a format. */
	static const char input[] = "sync \"\\\033[2J\x7f\xc2\x9b\u2028%n\u00e9\n";

	assert_success(run(MANUAL, input), "sync \"\\\\x1b[2J\\x7f\\u009b\\u2028%n\u00e9\n");
	assert_success(run(MANUAL " --json", input),
		       "{\"event\":\"sync\",\"name\":"
		       "\"\\\"\\\\\\u001b[2J\\u007f\\u009b\\u2028%n\u00e9\"}\n");
}

TEST_MAIN()
