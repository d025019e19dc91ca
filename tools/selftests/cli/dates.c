// SPDX-License-Identifier: GPL-2.0
// runs: local two-kernels
/* Dates in after and pipe, on each real clock, and the numbers that are taken for dates. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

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

TEST(a_number_that_was_meant_as_a_date_arms_no_timer)
{
	struct outcome outcome = run("after --clock realtime @20261226", "");

	assert_has(outcome.err, "'@20261226': a date needs dashes");
	assert_string_equal(outcome.out, "");
	assert_int_equal(outcome.status, 2);

	outcome = run("pipe", "add a @1798200000\nlist\n");
	assert_string_equal(outcome.out, "error a EINVAL line 1: '@1798200000': this clock counts "
			    "from boot; for a Unix time, write @2026-12-25T12:00:00Z\n");
	assert_int_equal(outcome.status, 1);
}

static void assert_period_refused(const char *clock, const char *when)
{
	struct outcome outcome = run(text_printf("pipe --clock %s", clock),
				     text_printf("add a %s\nlist\nquit\n", when));

	assert_has(outcome.out, "error a EINVAL line 1: summer time would move");
	assert_has(outcome.out, "schedule' for a local time, or add an offset such as Z");
	assert_int_equal(occurrences(outcome.out, "\n"), 1);
	assert_int_equal(outcome.status, 1);
}

TEST(a_local_time_with_a_period_of_whole_days_is_refused_where_there_is_summer_time)
{
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	assert_period_refused("realtime", "@03:00 every 1d");
	assert_period_refused("realtime", "@2131-01-01 03:00 every 24h");
	assert_period_refused("monotonic", "@2131-07-06 every 1w");
	assert_string_equal(run("pipe", "add a @03:00Z every 1d\nadd b @03:00+01:00 every 1d\n"
				"add c @04:00 every 12h\nadd d 1h every 1d\nquit\n").err, "");
	setenv("TZ", "JST-9", 1);
	assert_string_equal(run("pipe", "add a @03:00 every 1d\nquit\n").err, "");
	unsetenv("TZ");
}

static void assert_zone_refused(void (*prepare)(void), const char *zone)
{
	struct process pipe = process_start(prepare, "pipe");
	struct outcome outcome;

	process_send(&pipe, "add a @15:00\nadd b @2131-01-01T00:00Z\nadd c 1h\nlist\nquit\n");
	outcome = process_finish(&pipe);
	assert_has(outcome.out, text_printf("a EINVAL line 1: '@15:00': the time zone '%s'", zone));
	assert_int_equal(occurrences(outcome.out, "\ntimer "), 2);
	assert_int_equal(outcome.status, 1);
}

TEST(an_unknown_zone_is_named_and_spoils_only_local_times)
{
	static const char *const bad[] = { "America/NewYork", "America", "CEST", "/dev/null" };
	static const char *const good[] = {
		"", "UTC", ":Etc/UTC", "EST5EDT,M3.2.0,M11.1.0", "<+07>-7",
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		setenv("TZ", bad[i], 1);
		assert_zone_refused(NULL, bad[i]);
	}
	setenv("TZDIR", "/no/zone/files", 1);
	setenv("TZ", "Europe/Paris", 1);
	assert_zone_refused(NULL, "Europe/Paris");
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		setenv("TZ", good[i], 1);
		assert_success(run("pipe", "add a @2131-01-01\nquit\n"), "");
	}
	setenv("TZ", file_of("TZif"), 1);
	assert_success(run("pipe", "add a @2131-01-01\nquit\n"), "");
	unsetenv("TZDIR");
	unsetenv("TZ");
}

static void link_to_a_missing_zone(void)
{
	assert_ok(unshare(CLONE_NEWNS));
	assert_ok(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL));
	mkdir("/etc", 0755);
	assert_ok(mount("none", "/etc", "tmpfs", 0, NULL));
	assert_ok(symlink("/no/zoneinfo/Asia/Tokyo", "/etc/localtime"));
}

MODULE_TEST(the_machines_own_zone_is_named_if_its_file_is_missing)
{
	assert_zone_refused(link_to_a_missing_zone, "Asia/Tokyo");
}

TEST_MAIN()
