// SPDX-License-Identifier: GPL-2.0
// runs: local x86-kernels
/* tickwheel pipe --wheel: any program as a putter of jobs, or a worker. */
#include <signal.h>

#include "process.h"

#define PIPE	"pipe --wheel /run/tickwheel/worker"

static void remove_wheel(void)
{
	if (!home_is_local())
		assert_ok(unlink(strchr(PIPE, '/')));
}

static struct outcome work(const char *options, const char *lines)
{
	struct outcome outcome = run(text_printf(PIPE " --clock manual%s", options), lines);

	remove_wheel();
	return outcome;
}

TEST(a_take_is_answered_when_a_job_is_due_and_its_end_decides_what_follows)
{
	assert_success(work("", "take\nput a 2s data one # two\t\nsync early\nadvance 2s\n"
			    "retry a 1s\ntake\nadvance 1s\ndone a\n"
			    "put b now\ntake\nretry b never\nput c 1s\ncancel c\n"
			    "take\nadvance 1d\nsync end\n"),
		       "sync early\n"
		       "job a attempt=1 count=1 deadline=2s data=one # two\n"
		       "job a attempt=2 count=1 deadline=3s data=one # two\n"
		       "job b attempt=1 count=1 deadline=3s data=\n"
		       "sync end\n");
}

TEST(a_put_can_debounce_throttle_and_repeat)
{
	assert_success(work("", "put d 3s max-delay 4s data old\nput t 5s if-new data first\n"
			    "advance 2s\nPUT d 3 seconds MAX-DELAY 4s DATA new\n"
			    "put t 0 if-new data second\nput p @6s every 1s\nadvance 6s\n"
			    "take\ndone d\ntake\ndone t\ntake\ndone p\n"),
		       "job d attempt=1 count=1 deadline=4s data=new\n"
		       "job t attempt=1 count=1 deadline=5s data=first\n"
		       "job p attempt=1 count=3 deadline=6s data=\n");
}

TEST(a_lease_ends_unless_it_is_renewed)
{
	struct outcome outcome = work("", "put a 0\ntake lease 2s\nadvance 1s\nrenew a 2s\n"
				      "advance 1.5s\nrenew a 1s\nadvance 2s\ndone a\ntake\n");

	assert_has(outcome.out, "data=\nerror a ESTALE line 8: the lease has ended");
	assert_has(outcome.out, "\njob a attempt=2 ");
	assert_has(outcome.err, "1 job was taken and not finished");
}

TEST(any_bytes_come_back_in_a_form_that_can_be_sent_again)
{
	const char *name = "\\x23a\\x20\\x5c\\x0a\\xff\\xc2\\xa0\u00e9",
		*data = "\\x20a \\x00\\x1b\\x5c\\x20";
	const char *lines = text_printf("put %s 0 data %s\ntake\ndone %s\n", name, data, name);
	char *most = calloc(4096, 4 + 1);

	assert_success(work("", lines),
		       text_printf("job %s attempt=1 count=1 deadline=0s data=%s\n", name, data));
	assert_success(work(" --json", "put a\\x20b 0 data \"\\x00\ntake\ndone a\\x20b\n"
			    "put c 0 data \\xff!\ntake\ndone c\n"),
		       "{\"event\":\"job\",\"name\":\"a b\",\"escaped_name\":\"a\\\\x20b\","
		       "\"attempt\":1,\"count\":1,\"deadline_ns\":0,\"data\":\"\\\"\\u0000\"}\n"
		       "{\"event\":\"job\",\"name\":\"c\",\"escaped_name\":\"c\","
		       "\"attempt\":1,\"count\":1,\"deadline_ns\":0,\"data_hex\":\"ff21\"}\n");

	for (char *end = most; end < most + 4 * 4096;)
		end = stpcpy(end, "\\x01");
	assert_has(work("", text_printf("put a 0 data %s\ntake\n", most)).out, most);
	assert_has(work("", text_printf("put a 0 data %s!\n", most)).out,
		   "error a E2BIG line 1: the data is over 4096 bytes");
}

TEST(a_bad_line_gets_its_cause)
{
	static const char *const cases[][2] = {
		{ "add a 1s", "- EINVAL line 1: 'add': unknown command for a job wheel" },
		{ "put a", "a EINVAL line 2: expected put NAME WHEN" },
		{ "put a 1s hello", "a EINVAL line 3: '1s hello': expected a duration" },
		{ "put a 1s every 0", "a EINVAL line 4: '0': a period must be above zero" },
		{ "put a 1s data \\n", "a EINVAL line 5: '\\n': in data, write a backslash as" },
		{ "put a\\x00 1s", "a\\x00 EINVAL line 6: " },
		{ "take a", "- EINVAL line 7: 'a': expected take [lease" },
		{ "done a", "a ENOENT line 8: this pipe has not taken" },
		{ "cancel a", "a ENOENT line 9: no such job" },
		{ "put a 1s\nput b 1s", "b ENOSPC line 11: the wheel is full" },
	};
	const char *lines = "";
	struct outcome outcome;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		lines = text_printf("%s%s\n", lines, cases[i][0]);
	outcome = work(" --max-timers 1", lines);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_has(outcome.out, cases[i][1]);
	assert_int_equal(occurrences(outcome.out, "\n"), ARRAY_SIZE(cases));
	assert_int_equal(outcome.status, 1);
}

TEST(on_a_real_clock_a_take_waits_for_its_job)
{
	struct process pipe = process_start(NULL, PIPE " --json");
	uint64_t deadline;

	process_send(&pipe, "put a 30ms\ntake\ntake\n");
	deadline = json_number(process_line(&pipe), "deadline_ns");
	assert_at_most(deadline, clock_ns(CLOCK_MONOTONIC));
	process_send(&pipe, "done a\n");
	assert_success(process_finish(&pipe), "");
	remove_wheel();
}

MODULE_TEST(the_job_of_a_killed_pipe_goes_to_another)
{
	struct process first = process_start(NULL, PIPE), second;

	process_send(&first, "put a 0 data x\ntake\n");
	assert_has(process_line(&first), "job a attempt=1 ");
	second = process_start(NULL, PIPE);
	process_send(&second, "take\n");
	process_sync(&second);
	process_kill(&first, SIGKILL);
	assert_has(process_line(&second), "job a attempt=2 ");
	process_send(&second, "done a\n");
	assert_success(process_finish(&second), "");
	remove_wheel();
}

TEST_MAIN()
