// SPDX-License-Identifier: GPL-2.0
// runs: local two-kernels
/* tickwheel pipe: what its lines do. */
#include "process.h"

#define TEXTBOOK	"pipe --clock manual --tick 1s --slots 8 --levels 1"

TEST(json_has_the_documented_keys)
{
	struct outcome outcome = run(TEXTBOOK " --json",
				     "add a 3s\nadd d 10s every 1m\nquery d\nadvance 3s\nsync t1\n"
				     "\ncancel b\nwhat\n");
	const char *out = outcome.out;

	assert_has(out, "{\"event\":\"timer\",\"name\":\"d\",\"deadline_ns\":10000000000,");
	assert_has(out, ",\"level\":0,\"slot\":2,\"rounds\":1,\"interval_ns\":60000000000,");
	assert_has(out, ",\"left_ns\":10000000000}\n");
	assert_has(out, "{\"event\":\"fired\",\"name\":\"a\",\"deadline_ns\":3000000000,");
	assert_has(out, ",\"now_ns\":3000000000,\"count\":1,\"late_ns\":0}\n");
	assert_has(out, "{\"event\":\"sync\",\"name\":\"t1\"}\n");
	assert_has(out, "{\"event\":\"error\",\"line\":7,\"name\":\"b\",");
	assert_has(out, ",\"code\":\"ENOENT\",\"message\":\"no such timer\"}\n");
	assert_has(out, "{\"event\":\"error\",\"line\":8,\"code\":\"EINVAL\",");
	assert_int_equal(occurrences(out, "\n"), 5);
	assert_has(outcome.err, "line 7: no such timer");
	assert_failure(outcome, "2 lines failed");
}

TEST(manual_clock_prints_what_is_due_sorted_and_before_the_next_line)
{
	assert_success(run(TEXTBOOK,
			   "add z 2s\nadd b 2s\nadd y 1.5s\nadd p 1s every 1s\nlist\nadvance 2s\n"
			   "add z 0\nadd z @1s\nreset p @2s\nadd late 1s\nsync end\n"),
		       "timer p deadline=1s level=0 slot=1 rounds=0 every=1s\n"
		       "timer y deadline=1.5s level=0 slot=2 rounds=0\n"
		       "timer b deadline=2s level=0 slot=2 rounds=0\n"
		       "timer z deadline=2s level=0 slot=2 rounds=0\n"
		       "fired p deadline=1s now=2s count=2 late=1s\n"
		       "fired y deadline=1.5s now=2s count=1 late=500ms\n"
		       "fired b deadline=2s now=2s count=1 late=0s\n"
		       "fired z deadline=2s now=2s count=1 late=0s\n"
		       "fired z deadline=2s now=2s count=1 late=0s\n"
		       "fired z deadline=1s now=2s count=1 late=1s\n"
		       "fired p deadline=2s now=2s count=1 late=0s\n"
		       "sync end\n");
}

TEST(lines_see_the_effect_of_earlier_ones_in_their_batch)
{
	assert_string_equal(run(TEXTBOOK " --max-timers 2",
				"add a 1\ncancel a\nreset a 1\nadd a 2\nadd a 3\nset a 4\nset b 5\n"
				"add c 1\ncancel c\nquery b\ncancel b\ncancel b\nadd c 6\n"
				"advance 9\nadvance 106751d\nadvance 1d\n").out,
			    "error a ENOENT line 3: no such timer\n"
			    "error a EEXIST line 5: the timer exists; use set or reset\n"
			    "error c ENOSPC line 8: the wheel is full; raise --max-timers\n"
			    "error c ENOENT line 9: no such timer\n"
			    "timer b deadline=5s level=0 slot=5 rounds=0 left=5s\n"
			    "error b ENOENT line 12: no such timer\n"
			    "fired a deadline=4s now=9s count=1 late=5s\n"
			    "fired c deadline=6s now=9s count=1 late=3s\n"
			    "error - EOVERFLOW line 16: the clock cannot pass 292 years\n");
}

TEST(query_gives_the_time_left_and_never_is_never)
{
	assert_success(run(TEXTBOOK,
			   "add a 1.5s\nadd n never\nadd z now\nadvance 1s\nquery a\nquery n\n"
			   "advance 0.7s\nquery a\nreset a infinity\nreset n 1s\nadvance 1000d\n"),
		       "fired z deadline=0s now=0s count=1 late=0s\n"
		       "timer a deadline=1.5s level=0 slot=2 rounds=0 left=500ms\n"
		       "timer n deadline=never level=0 slot=0 rounds=0 left=never\n"
		       "timer a deadline=1.5s level=0 slot=2 rounds=0 left=0s\n"
		       "fired n deadline=2.7s now=86400001.7s count=1 late=999d23h59m59s\n");
}

TEST(timers_that_never_fire_do_not_outlive_the_input)
{
	const char *out = run("pipe", "add a never\nadd b never\nset b 5ms\nadd c 1h\n"
			      "set c never\n").out;

	assert_has(out, "fired b ");
	assert_int_equal(occurrences(out, "\n"), 1);
}

/* Returns random lines, with @filler after each. */
static char *run_random(const char *options, const char *filler)
{
	static const char *const forms[] = {
		"add n%d %d\n", "add n%d %d every 3\n", "set n%d @%d\n", "set n%d 2%d\n",
		"reset n%d %d\n", "cancel n%d\n", "query n%d\n",
	};
	uint64_t random = random_seed();
	char *input;
	size_t size;
	FILE *stream = open_memstream(&input, &size);

	for (int i = 0; i < 1000; i++) {
		const char *form = forms[random_below(&random, ARRAY_SIZE(forms))];
		int name = random_below(&random, 40), when = random_below(&random, 30);

		fprintf(stream, i % 50 == 49 ? "advance 2\n" : form, name, when);
		fputs(filler, stream);
	}
	fclose(stream);
	return run(text_printf(TEXTBOOK " --max-timers 25%s", options), input).out;
}

TEST(batching_does_not_change_the_output)
{
	char *batched = run_random("", "#\n"), *stepped = run_random("", "sync s\n"), *line;

	assert_at_least(occurrences(batched, "fired"), 10);
	while ((line = strsep(&stepped, "\n")))
		if (strcmp(line, "sync s"))
			assert_string_equal(strsep(&batched, "\n"), line);
	assert_null(batched);
}

MODULE_TEST(both_backends_print_the_same)
{
	assert_string_equal(run_random(" --local", "dump\n"), run_random("", "dump\n"));
}

TEST(a_cancel_either_wins_or_follows_the_event)
{
	enum { TIMERS = 60 };
	struct process pipe = process_start(NULL, "pipe --tick 100us");
	char text[64], *out;

	process_send(&pipe, "add n0 0\nadd n1 1h\n");
	child_await_sleep(pipe.pid);
	for (int i = 2; i < TIMERS + 2; i++) {
		sprintf(text, "add n%d %dus\ncancel n%d\n", i, i * 30, i - 2);
		process_send(&pipe, text);
		sleep_ns(500 * USEC);
	}
	out = process_finish(&pipe).out;

	for (int i = 0; i < TIMERS; i++) {
		const char *fired, *missed;

		sprintf(text, "fired n%d ", i);
		fired = strstr(out, text);
		assert_at_most(occurrences(out, text), 1);
		sprintf(text, "error n%d ENOENT", i);
		missed = strstr(out, text);
		assert_true(fired ? missed && missed > fired : !missed);
	}
}

TEST(real_clock_runs_on_until_no_timer_is_left)
{
	struct outcome outcome = run("pipe --json", "add b 90ms\nadd a 0\nadd c 1h\ncancel c\n"
				     "advance 1s\n");
	const char *last = strstr(outcome.out, "\"name\":\"b\"");

	assert_int_equal(occurrences(outcome.out, "fired"), 2);
	assert_has(outcome.out, "\"line\":5,\"code\":\"EOPNOTSUPP\"");
	assert_non_null(last);
	assert_at_least(json_number(last, "now_ns"), json_number(last, "deadline_ns"));
	assert_int_equal(outcome.status, 1);
}

TEST(quit_ends_pipe_with_timers_left_and_the_input_open)
{
	struct process pipe = process_start(NULL, "pipe");
	int input = dup(pipe.in);

	process_send(&pipe, "add a 1h\nsync before\nquit\nsync after\n");
	assert_success(process_finish(&pipe), "sync before\n");
	close(input);
}

TEST_MAIN()
