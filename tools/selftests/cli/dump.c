// SPDX-License-Identifier: GPL-2.0
// runs: local two-kernels
/* Saving pipe's timers with "dump", and making them again. */
#include <libgen.h>

#include "process.h"

#define FIRST_LINE	"# tickwheel dump version 1, clock "
#define LAST_LINE	"# end of tickwheel dump\n"
#define DAY		(24 * HOUR)

/* The samples were written by release 1.1.0, and stand for files that users have. */
static char *sample(const char *name)
{
	return file_read(text_printf("%s/dump-%s.txt", dirname(realpath("/proc/self/exe", NULL)),
				     name));
}

TEST(a_dump_of_version_1_restores_exactly)
{
	struct outcome outcome = run("pipe --clock realtime --json",
				     text_printf("%slist\nquit\n", sample("version-1")));
	static const char *const timers[] = {
		"\"overdue\",\"deadline_ns\":981173106000000007,",
		"\"b#2\",\"deadline_ns\":7300306800000000000,",
		"\"th\u00e9\",\"deadline_ns\":7300306800000000000,",
		"\"interval_ns\":93784000000005}",
		"\"\\\"back\\\\x1bslash\\\"\",\"deadline_ns\":7300306800000000001,",
		"\"interval_ns\":1500}",
		"\"\\u001b[2J\\\\\\u202e\",\"deadline_ns\":9223372036854775806,",
		"\"parked\",\"deadline_ns\":9223372036854775807,",
		"\"interval_ns\":250000000}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(timers); i++)
		assert_has(outcome.out, timers[i]);
	assert_int_equal(occurrences(outcome.out, "\n"), 7);
	assert_string_equal(outcome.err, "");
}

TEST(a_restored_dump_dumps_the_same_on_each_real_clock)
{
	static const char *const clocks[] = { "monotonic", "boottime", "realtime" };

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		char *dump = text_printf(FIRST_LINE "%s%s", clocks[i],
					 strchr(sample("version-1"), '\n'));

		assert_success(run(text_printf("pipe --clock %s", clocks[i]),
				   text_printf("%sdump quit\nsync unread\n", dump)), dump);
	}
}

TEST(a_delay_is_dumped_as_its_date)
{
	const char *earliest = date_of(clock_ns(CLOCK_REALTIME) + HOUR);
	const char *date = strchr(run("pipe", "add a 1h\ndump quit\n").out, '@') + 1;

	assert_true(strcmp(date, earliest) > 0);
	assert_true(strcmp(date, date_of(clock_ns(CLOCK_REALTIME) + HOUR)) < 0);
}

TEST(the_manual_clock_goes_on_from_where_it_was_dumped)
{
	const char *dump = FIRST_LINE "manual\nadvance 2.5s\nadd p @3s every 1s\n"
			   "add a @60.000000001s\n" LAST_LINE;

	assert_success(run("pipe --clock manual", "add a 1m1ns\nadvance 2.5s\nadd p @3 every 1s\n"
			   "dump\n"), dump);
	assert_success(run("pipe --clock manual", text_printf("%sadvance 0.5s\n", dump)),
		       "fired p deadline=3s now=3s count=1 late=0s\n");
}

TEST(json_wraps_each_line_of_a_dump)
{
	assert_success(run("pipe --clock manual --json", "add \"\\ 1s\ndump\n"),
		       "{\"event\":\"dump\",\"text\":\"" FIRST_LINE "manual\"}\n"
		       "{\"event\":\"dump\",\"text\":\"add \\\"\\\\ @1s\"}\n"
		       "{\"event\":\"dump\",\"text\":\"# end of tickwheel dump\"}\n");
}

/* The input needs several reads. Its dates are from before boot, and its names sort backwards. */
TEST(what_came_due_meanwhile_fires_at_once_and_in_order)
{
	enum { TIMERS = 3000 };
	char *dump, *out;
	size_t size;
	FILE *stream = open_memstream(&dump, &size);

	for (int i = 0; i < TIMERS; i++)
		fprintf(stream, "add %d @%s\n", TIMERS - i, date_of(1000 * DAY + i));
	fclose(stream);
	out = run(text_printf("pipe %s", file_of(dump)), "").out;
	for (int i = 0; i < TIMERS; i++) {
		assert_memory_equal(out, "fired ", 6);
		assert_int_equal(strtol(out + 6, &out, 10), TIMERS - i);
		out = strchr(out, '\n') + 1;
	}
}

static void restore_a_daily_timer(void *arg)
{
	uint64_t first = clock_ns(CLOCK_REALTIME) - 10000 * DAY - HOUR;
	struct process pipe = process_start(NULL, "pipe --json");
	const char *fired;

	(void)arg;
	process_send(&pipe, text_printf("add daily @%s every 1d\n", date_of(first)));
	fired = process_line(&pipe);
	assert_int_equal(json_number(fired, "count"), 10001);
	assert_in_range(json_number(fired, "late_ns"), 10000 * DAY + HOUR,
			clock_ns(CLOCK_REALTIME) - first);
	process_send(&pipe, "dump quit\n");
	assert_has(process_finish(&pipe).out,
		   text_printf("add daily @%s every 1d", date_of(first + 10001 * DAY)));
}

TEST(a_period_from_before_boot_counts_what_it_missed_and_keeps_its_phase)
{
	restore_a_daily_timer(NULL);
}

MODULE_TEST(a_period_from_before_boot_keeps_its_phase_in_a_time_namespace)
{
	in_time_namespace(100 * DAY, 100 * DAY, restore_a_daily_timer, NULL);
}

TEST(each_real_clock_reads_the_dumps_of_the_others)
{
	assert_success(run("pipe", FIRST_LINE "realtime\nadd a @2201-01-01T00:00Z\n" LAST_LINE
			   "dump quit\n"),
		       FIRST_LINE "monotonic\nadd a @2201-01-01T00:00:00.000000000Z\n" LAST_LINE);
}

TEST(no_line_is_run_of_a_dump_from_another_kind_of_clock_or_a_newer_release)
{
	static const char *const cases[][3] = {
		{ "monotonic", "1, clock manual", "this dump needs --clock manual" },
		{ "manual", "1, clock realtime", "this dump needs a real clock" },
		{ "manual", "2, clock manual", "'2': a dump of this version needs a newer" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct outcome outcome =
			run(text_printf("pipe --clock %s", cases[i][0]),
			    text_printf("# tickwheel dump version %s\nadvance 1s\nadd a @2s\n"
					LAST_LINE "add b never\nlist\n", cases[i][1]));

		assert_has(outcome.out, text_printf("error - EOPNOTSUPP line 1: %s", cases[i][2]));
		assert_has(outcome.out, "\ntimer b ");
		assert_int_equal(occurrences(outcome.out, "\n"), 2);
		assert_int_equal(outcome.status, 1);
	}
}

TEST(a_dump_of_version_1_is_a_state_file)
{
	static const char *const samples[][2] = {
		{ "realtime", "version-1" }, { "manual", "1.1.0-manual" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		const char *path = scratch_path(), *dump = sample(samples[i][1]);
		const char *arguments = text_printf("pipe --clock %s --state %s %s", samples[i][0],
						    path, file_of("dump quit\n"));

		file_put(path, dump);
		assert_success(run(arguments, ""), dump);
		assert_string_equal(file_read(path), dump);
	}
}

TEST(a_torn_dump_is_named_at_once_under_follow)
{
	const char *fifo = fifo_make();
	struct process pipe = process_start(NULL, "pipe --follow %s", fifo);
	const char *log = text_printf("/proc/self/fd/%d", pipe.err);

	fifo_visit(fifo, FIRST_LINE "monotonic\nadd kept never\nadd wipe @20", 0);
	assert_has(process_line(&pipe), "error - EINVAL line 3: 'add wipe @20': this dump is cut");
	assert_has(file_read(log), "line 3: 'add wipe @20'");
	fifo_visit(fifo, "dump quit", 0);
	assert_string_equal(process_finish(&pipe).out,
			    FIRST_LINE "monotonic\nadd kept never\n" LAST_LINE);
}

/* The state file shows which lines were run. */
TEST(a_dump_that_is_cut_at_any_byte_keeps_its_whole_lines_and_is_an_error)
{
	const char *dump = FIRST_LINE "manual\nadvance 25s\nadd p @90s every 1d2h\n" LAST_LINE;
	const char *add = strstr(dump, "add p"), *end = strstr(dump, LAST_LINE);

	for (const char *cut = dump + 1; cut < dump + strlen(dump); cut++) {
		const char *saved = scratch_path(), *text = strndup(dump, cut - dump);
		struct outcome outcome = run(text_printf("pipe --clock manual --state %s", saved),
					     text);
		bool whole = !cut[1];

		assert_int_equal(occurrences(outcome.out, "this dump is cut short"), !whole);
		assert_int_equal(outcome.status, !whole);
		assert_string_equal(file_read(saved),
				    text_printf("%.*s" LAST_LINE,
						(int)((cut >= end ? end : cut >= add ? add :
						       strstr(dump, "advance")) - dump), dump));
	}
}

TEST(a_torn_dump_is_found_though_another_follows_it)
{
	static const char *const ends[] = { "every 1", "every 1d\n" };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		struct outcome outcome =
			run("pipe", text_printf(FIRST_LINE "monotonic\nadd a never %s" FIRST_LINE
						"monotonic\nadd b never\n" LAST_LINE "list\n",
						ends[i]));

		assert_int_equal(occurrences(outcome.out, "this dump is cut short"), 1);
		assert_int_equal(occurrences(outcome.out, "timer a "), i);
		assert_has(outcome.out, "timer b ");
	}
}

TEST_MAIN()
