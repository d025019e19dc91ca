// SPDX-License-Identifier: GPL-2.0
// runs: local served two-kernels
// needs: tzdata
/* tickwheel pipe --wheel: any program as a putter of jobs, or a worker. */
#include <signal.h>

#include <tickwheel.h>

#include "process.h"

#define PIPE	"pipe --wheel worker"

static void remove_wheel(void)
{
	if (!home_is_local())
		assert_ok(unlink(text_printf("%s/worker", tickwheel_directory())));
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

TEST(add_prints_a_new_name_for_each_job)
{
	const char *out = work("", "add 1s data one\nadd 2s every 1s\n"
			       "advance 2s\ntake\ntake\n").out;
	char first[64], second[64];

	assert_int_equal(sscanf(out, "added %63s added %63s", first, second), 2);
	assert_string_not_equal(first, second);
	assert_has(out, text_printf("job %s attempt=1 count=1 deadline=1s data=one\n", first));
	assert_has(out, text_printf("job %s attempt=1 count=1 deadline=2s data=\n", second));
	assert_has(work(" --json", "add 1s\n").out, "{\"event\":\"added\",\"name\":\"");
}

TEST(move_changes_the_next_time_and_keeps_the_data_and_the_phase)
{
	assert_success(work("", "put p 10s every 10s data x\nmove p 3s\ntake\nadvance 3s\ndone p\n"
			    "take\nadvance 17s\ndone p\n"),
		       "job p attempt=1 count=1 deadline=3s data=x\n"
		       "job p attempt=1 count=1 deadline=20s data=x\n");
}

TEST(a_snooze_uses_no_attempt)
{
	assert_success(work("", "put a 0\ntake\nsnooze a 2s\ntake\nsync early\n"
			    "advance 2s\ndone a\n"),
		       "job a attempt=1 count=1 deadline=0s data=\n"
		       "sync early\n"
		       "job a attempt=1 count=1 deadline=2s data=\n");
}

TEST(fail_backs_off_and_then_parks_until_a_retry_with_no_time)
{
	struct outcome outcome = work(" --backoff 10s --max-attempts 2",
				      "put a 0\ntake\nfail a\ntake\nadvance 9s\nsync early\n"
				      "advance 7s\nfail a\ntake\nadvance 1d\nsync parked\n"
				      "retry a\nretry a\ndone a\n");

	assert_has(outcome.out, "\nsync early\njob a attempt=2 ");
	assert_has(outcome.out, "\nsync parked\njob a attempt=1 count=1 deadline=86416s ");
	assert_has(outcome.out, "\nerror a EBUSY line 13: the job is running; to end its run");
	assert_int_equal(occurrences(outcome.out, "\n"), 6);
	assert_has(run("pipe --backoff 1s", "").err, "need --wheel");
}

TEST(a_job_whose_runs_are_lost_is_parked_after_its_last_attempt)
{
	struct outcome outcome = work(" --max-attempts 2",
				      "put a 0\nput b 1h\ntake lease 1s\nadvance 1s\n"
				      "take lease 1s\nadvance 1s\ntake\nadvance 1h\ndone b\n");

	assert_int_equal(occurrences(outcome.out, "job a "), 2);
	assert_has(outcome.out, "\njob b attempt=1 ");
	assert_has(outcome.err, "parked 'a': its last attempt of 2 was lost");
}

TEST(a_client_that_chooses_each_wait_is_not_held_to_max_attempts)
{
	assert_has(work(" --max-attempts 1", "put a 0\ntake\nretry a 0\ntake\ndone a\n").out,
		   "job a attempt=2 ");
}

TEST(a_lease_ends_unless_it_is_renewed)
{
	struct outcome outcome = work("", "put a 0\ntake lease 2s\nadvance 1s\nrenew a 2s\n"
				      "advance 1.5s\nrenew a 1s\nadvance 2s\ndone a\ntake\n");

	assert_has(outcome.out, "data=\nerror a ESTALE line 8: the lease has ended");
	assert_has(outcome.out, "\njob a attempt=2 ");
	assert_has(outcome.err, "1 job was taken and not finished");
}

TEST(a_late_done_does_not_finish_a_newer_job_of_the_name)
{
	struct outcome outcome = work("", "put a 0 data old\ntake lease 1s\nput a 0 data new\n"
				      "advance 1s\ntake\ndone a\nretry a 0\ntake\ndone a\n");

	assert_has(outcome.out, "data=new\nerror a ESTALE line 6");
	assert_has(outcome.out, "\njob a attempt=2 count=1 deadline=1s data=new\n");
}

TEST(a_done_finishes_a_job_that_was_taken_again_after_its_lease)
{
	assert_success(work("", "put a 0\ntake lease 1s\nadvance 1s\ntake\ndone a\n"),
		       "job a attempt=1 count=1 deadline=0s data=\n"
		       "job a attempt=2 count=1 deadline=1s data=\n");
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

TEST(a_put_that_asks_is_told_what_it_did)
{
	assert_success(work("", "put a 1s\nput b 1s reply\nput b 2s reply data x\n"
			    "put b 3s if-new reply\nput c never\nput c 1s reply if-new\n"
			    "put p 1s every 1m if-new reply\nput p 2s every 1m if-new reply\n"
			    "put p 1s every 2m if-new reply\n"
			    "put p 1s every 2m if-new reply data x\n"),
		       "put b result=made\nput b result=replaced\nput b result=kept\n"
		       "put c result=replaced\nput p result=made\nput p result=kept\n"
		       "put p result=replaced\nput p result=replaced\n");
	assert_success(work(" --json", "put a\\x20b 1s reply\n"),
		       "{\"event\":\"put\",\"name\":\"a b\",\"escaped_name\":\"a\\\\x20b\","
		       "\"result\":\"made\"}\n");
}

TEST(a_schedule_is_safe_to_repeat_however_its_rule_is_written)
{
	assert_success(work("", "schedule s 0 3 * * * zone Europe/Berlin reply data x\n"
			    "advance 3h\n"
			    "SCHEDULE s '0  3 * * *' reply ZONE Europe/Berlin data x\n"
			    "schedule s 0\\x203\\x20*\\x20*\\x20* zone Europe/Berlin reply data x\n"
			    "take\ndone s\nschedule s @daily zone UTC reply # at midnight\n"
			    "advance 2d\ntake\ndone s\n"),
		       "put s result=made\nput s result=kept\nput s result=kept\n"
		       "job s attempt=1 count=1 deadline=7200s data=x\n"
		       "put s result=replaced\n"
		       "job s attempt=1 count=2 deadline=86400s data=\n");
}

TEST(a_taken_job_shows_its_schedule_in_json_or_with_details)
{
	const char *lines = "schedule s 0 3 * * * zone UTC\nadvance 3h\ntake\nretry s 0 reason no\n"
			    "take lease 1m details\ndone s\n";

	assert_success(work("", lines),
		       "job s attempt=1 count=1 deadline=10800s data=\n"
		       "job s attempt=2 count=1 deadline=10800s schedule=0\\x203\\x20*\\x20*\\x20* "
		       "zone=UTC next=97200s lease=10860s failed=10800s cause=asked reason=no "
		       "data=\n");
	assert_has(work(" --json", lines).out, "\"attempt\":1,\"count\":1,"
		   "\"deadline_ns\":10800000000000,\"schedule\":\"0 3 * * *\",\"zone\":\"UTC\",");
}

TEST(a_schedule_needs_the_real_time_clock)
{
	assert_has(run(PIPE " --clock monotonic", "schedule s @daily zone UTC\n").out,
		   "error s EDOM line 1: a schedule needs a wheel on the real-time clock");
	remove_wheel();
}

TEST(a_take_waits_from_pause_until_resume)
{
	assert_success(work("", "put a 0\nput b never\npause\ntake\nstatus\n"
			    "resume\nstatus\ndone a\n"),
		       "status - waiting=0 due=1 running=0 parked=1 failing=0 paused=true\n"
		       "job a attempt=1 count=1 deadline=0s data=\n"
		       "status - waiting=0 due=0 running=1 parked=1 failing=0 paused=false\n");
}

TEST(get_describes_a_job)
{
	const char *lines = "put a 0 data x y\ntake\nadvance 1s\nretry a never reason no disk\n"
			    "put p 1m every 1h\nget a\nget p\n";

	assert_has(work("", lines).out,
		   "\nfound a state=parked attempts=1 deadline=never since=1s failed=1s "
		   "cause=asked reason=no\\x20disk data=x y\n"
		   "found p state=waiting attempts=0 deadline=61s since=1s every=1h data=\n");
	assert_has(work(" --json", lines).out,
		   "\n{\"event\":\"found\",\"name\":\"a\",\"escaped_name\":\"a\","
		   "\"state\":\"parked\",\"attempts\":1,\"deadline_ns\":9223372036854775807,"
		   "\"since_ns\":1000000000,\"failed_ns\":1000000000,\"cause\":\"asked\","
		   "\"reason\":\"no disk\",\"data\":\"x y\"}\n");
}

TEST(list_selects_jobs_and_ends_before_the_next_line)
{
	const char *puts = text_printf("%sput b1 never\nput b2 0\n",
				       script("put a000000 1h\n", 300));
	const char *out = work("", text_printf("%slist\nsync next\n", puts)).out;

	assert_int_equal(occurrences(out, "found "), 302);
	assert_has(out, "\nend list count=302\nsync next\n");
	assert_success(work("", text_printf("%slist state parked\nlist match 'b*' state due "
					    "state waiting\nlist match c*\n", puts)),
		       "found b1 state=parked attempts=0 deadline=never since=0s data=\n"
		       "end list count=1\n"
		       "found b2 state=due attempts=0 deadline=0s since=0s data=\n"
		       "end list count=1\nend list count=0\n");
	assert_success(work(" --json", "list\n"),
		       "{\"event\":\"end\",\"name\":\"list\",\"count\":0}\n");
}

TEST(a_bad_line_gets_its_cause)
{
	static const char *const cases[][2] = {
		{ "set a 1s", "- EINVAL line 1: 'set': unknown command for a job wheel" },
		{ "put a", "a EINVAL line 2: expected put NAME WHEN" },
		{ "put a 1s hello", "a EINVAL line 3: '1s hello': expected a duration" },
		{ "put a 1s every 0", "a EINVAL line 4: '0': a period must be above zero" },
		{ "put a 1s data \\n", "a EINVAL line 5: '\\n': in data, write a backslash as" },
		{ "put a\\x00 1s", "a\\x00 EINVAL line 6: " },
		{ "take a", "- EINVAL line 7: 'a': expected take [lease" },
		{ "done a", "a ENOENT line 8: this pipe has not taken" },
		{ "cancel a", "a ENOENT line 9: no such job" },
		{ "put a 1s\nput b 1s", "b ENOSPC line 11: the wheel is full" },
		{ "add b 1s", "- EINVAL line 12: 'b 1s': a job that is added has no name" },
		{ "add 1s if-new", "- EINVAL line 13: 'if-new': expected add WHEN" },
		{ "move b 1s", "b ENOENT line 14: no such job" },
		{ "retry a", "a EALREADY line 15: " },
		{ "retry a reason x", "a EINVAL line 16: expected retry NAME [WHEN" },
		{ "fail a oops", "a EINVAL line 17: 'oops': expected fail NAME [reason" },
		{ "snooze a 1s", "a ENOENT line 18: this pipe has not taken" },
		{ "schedule s zone UTC", "s EINVAL line 19: expected schedule NAME RULE" },
		{ "schedule s 0 24 * * * zone UTC", "s EINVAL line 20: " },
		{ "schedule s 0 0 * * 5#3 zone UTC", "s EINVAL line 21: " },
		{ "schedule s @daily zone Mars/Olympus", "s EINVAL line 22: " },
		{ "get b", "b ENOENT line 23: no such job" },
		{ "list state dead", "- EINVAL line 24: 'dead': expected waiting, due, running" },
		{ "pause a", "- EINVAL line 25: 'a': expected pause alone" },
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
	assert_at_most(deadline, clock_ns(CLOCK_REALTIME));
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
