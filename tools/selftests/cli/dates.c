// SPDX-License-Identifier: GPL-2.0
// runs: local x86-kernels
/* Dates in after and pipe, on each real clock, and the numbers that are taken for dates. */
#include "process.h"

static const char *const clocks[] = { "monotonic", "boottime", "realtime" };

TEST(after_waits_for_a_date_on_each_real_clock)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		uint64_t date = clock_ns(CLOCK_REALTIME) + 300 * MSEC;
		struct process after = process_start(NULL, "after --clock %s @%s", clocks[i],
						     date_of(date));

		assert_has(process_line(&after), "timer @");
		assert_has(process_line(&after), "fired @");
		assert_at_least(clock_ns(CLOCK_REALTIME), date);
		assert_success(process_finish(&after), "");
	}
}

TEST(the_time_left_to_a_date_is_the_same_on_each_real_clock)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		uint64_t date = clock_ns(CLOCK_REALTIME) + HOUR, left;
		const char *input = text_printf("add a @%s\nquery a\nquit\n", date_of(date));

		left = json_number(run(text_printf("pipe --json --clock %s", clocks[i]), input).out,
				   "left_ns");
		assert_in_range(left, date - clock_ns(CLOCK_REALTIME), HOUR);
	}
}

static void assert_order(const char *out, const char *names)
{
	for (; *names; names++) {
		assert_memory_equal(out, text_printf("fired %c ", *names), 8);
		out = strchr(out, '\n') + 1;
	}
	assert_string_equal(out, "");
}

TEST(what_is_overdue_together_prints_by_deadline)
{
	uint64_t now = clock_ns(CLOCK_REALTIME);
	/* The last two are from before any boot. */
	const char *input = text_printf("add c @%s\nadd a @%s\nadd b @%s\n"
					"add x @2001-01-02T00:00Z\nadd y @2001-01-01T00:00Z\n",
					date_of(now - SEC), date_of(now - 3 * SEC),
					date_of(now - 2 * SEC));

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		assert_order(run(text_printf("pipe --clock %s", clocks[i]), input).out, "yxabc");
}

TEST(overdue_lines_print_by_deadline_though_they_come_in_several_writes)
{
	struct process pipe = process_start(NULL, "pipe");
	int sorted = 0;

	/* A loaded machine may part two writes by any time, so one success in many will do. */
	for (int i = 0; i < 100 && !sorted; i++) {
		process_sync(&pipe);
		process_send(&pipe, "add b @2001-01-02\nsync here\n");
		assert_string_equal(process_line(&pipe), "sync here");
		sleep_ns(MSEC);
		process_send(&pipe, "add a @2001-01-01\n");
		sorted = !!strstr(process_line(&pipe), "fired a ");
		process_line(&pipe);
	}
	assert_true(sorted);
	assert_success(process_finish(&pipe), "");
}

TEST(after_takes_a_date_in_several_words_and_sorts_past_ones)
{
	const char *out = run("after @2001-01-02 00:00:00 UTC @2001-01-01", "").out;

	assert_has(out, "\nfired @2001-01-01 deadline=0s ");
	assert_has(strstr(out, "\nfired @2001-01-01 "), "\nfired @2001-01-02 00:00:00 UTC ");
	assert_int_equal(occurrences(run("after @2001-01-01 00:00 +0000 now", "").out, "fired"), 2);
}

static void assert_warns_once(const char *clock, const char *when, const char *warning)
{
	struct outcome outcome = run(text_printf("pipe --clock %s", clock),
				     text_printf("add a %s\nadd b %s\nquit\n", when, when));

	assert_has(outcome.err, "warning: standard input, line 1: ");
	assert_has(outcome.err, warning);
	assert_int_equal(occurrences(outcome.err, "\n"), 1);
	assert_int_equal(outcome.status, 0);
}

TEST(a_number_that_was_meant_as_a_date_gets_a_warning)
{
	struct outcome outcome = run("after --clock realtime @20261226", "");

	assert_has(outcome.err, "warning: '@20261226': this looks like a date");
	assert_has(outcome.out, "fired @20261226 deadline=20261226s ");
	assert_int_equal(outcome.status, 0);

	assert_warns_once("monotonic", "@1798200000", "--clock realtime");
	assert_warns_once("boottime", "@1798200000000ms", "--clock realtime");
	assert_warns_once("realtime", "1798200000", "needs @");
	assert_warns_once("realtime", "@20261226", "looks like a date");
	assert_success(run("pipe --clock realtime", "add a @7798200000\nquit\n"), "");
	assert_success(run("pipe --clock manual", "add a @1798200000\n"), "");
}

TEST_MAIN()
