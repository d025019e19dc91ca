// SPDX-License-Identifier: GPL-2.0
// runs: served two-kernels
/* What "tickwheel pipe --wheel" leaves on a wheel file, and how it follows one that is removed. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

#include <tickwheel.h>

#include "process.h"

#define WHEEL	"worker-file"

static const char *wheel_path(void)
{
	return text_printf("%s/" WHEEL, tickwheel_directory());
}

static struct process start(const char *options, const char *lines)
{
	struct process pipe;

	unlink(wheel_path());
	pipe = process_start(NULL, "pipe --wheel " WHEEL "%s", options);
	process_send(&pipe, lines);
	return pipe;
}

/* Returns a pipe that holds the job "a", whose deadline is 1 s and long past. */
static struct process start_with_a_run(void)
{
	struct process pipe = start(" --clock manual", "put a 1s\nadvance 1m\ntake\n");

	assert_has(process_line(&pipe), "job a attempt=1 ");
	return pipe;
}

static struct tickwheel *open_wheel(void)
{
	struct tickwheel *wheel;

	assert_int_equal(tickwheel_open_path(WHEEL, O_RDWR, 0, NULL, &wheel), 0);
	return wheel;
}

static struct tickwheel_job job_named(const char *name)
{
	struct tickwheel *wheel = open_wheel();
	struct tickwheel_job job;

	assert_int_equal(tickwheel_job_get(wheel, name, &job), 0);
	tickwheel_close(wheel);
	return job;
}

static void assert_snoozed(const char *name)
{
	struct tickwheel_job job = job_named(name);

	assert_int_equal(job.state, TICKWHEEL_JOB_DUE);
	assert_int_equal(job.attempts, 0);
	assert_int_equal(job.deadline_ns, SEC);
	assert_int_equal(job.flags, 0);
}

static void assert_reason(const char *name, const char *reason)
{
	struct tickwheel *wheel = open_wheel();
	struct tickwheel_job_failure failure;

	assert_int_equal(tickwheel_job_get_failure(wheel, name, &failure), 1);
	assert_string_equal(failure.reason, reason);
	tickwheel_close(wheel);
}

TEST(fail_and_retry_keep_their_reason_however_it_is_written)
{
	struct process pipe = start("", text_printf("put a 0\ntake\nfail a reason no\\x20 #1\n"
						    "put b 0\ntake\nretry b 1h reason C:\\dir\n"
						    "put c 0\ntake\nfail c reason %05000d\n", 0));

	assert_int_equal(process_finish(&pipe).status, 0);
	assert_reason("a", "no  #1");
	assert_reason("b", "C:\\dir");
	assert_reason("c", text_printf("%0255d", 0));
}

TEST(quit_snoozes_an_open_run_with_its_own_deadline)
{
	struct process pipe = start_with_a_run();

	process_send(&pipe, "quit\n");
	assert_int_equal(process_finish(&pipe).status, 0);
	assert_snoozed("a");
}

TEST(a_stop_signal_snoozes_an_open_run)
{
	struct process pipe = start_with_a_run();

	process_kill(&pipe, SIGTERM);
	assert_snoozed("a");
}

TEST(pipe_snoozes_an_open_run_when_it_runs_out_of_memory)
{
	struct process pipe = start_with_a_run();
	const char *takes = script("take #000000\n", 1000);

	assert_ok(prlimit(pipe.pid, RLIMIT_AS, &(struct rlimit){ 0, 0 }, NULL));
	/* Each take that waits needs a little memory. */
	assert_ok(fcntl(pipe.in, F_SETFL, 0));
	for (int i = 0; i < 10000 && write(pipe.in, takes, strlen(takes)) > 0; i++)
		;
	assert_failure(process_finish(&pipe), "out of memory");
	assert_snoozed("a");
}

TEST(pipe_snoozes_a_job_whose_event_it_cannot_write)
{
	unlink(wheel_path());
	assert_failure(run_prepared(output_to_full_disk,
				    text_printf("pipe --clock manual --wheel " WHEEL " %s",
						file_of("put a 1s\nadvance 1m\ntake\n"))),
		       "cannot write the output");
	assert_snoozed("a");
}

TEST(a_client_that_vanishes_fails_only_the_runs_that_it_was_told_of)
{
	struct process pipe = start_with_a_run();

	process_send(&pipe, "put b @1s\ntake\n");
	assert_int_equal(poll(&(struct pollfd){ pipe.out, POLLIN, 0 }, 1, PATIENCE_MS), 1);
	process_hang_up(&pipe);
	process_finish(&pipe);
	assert_int_equal(job_named("a").attempts, 1);
	assert_true(job_named("a").flags & TICKWHEEL_JOB_LOST);
	assert_snoozed("b");
}

TEST(a_job_that_kills_each_client_is_parked)
{
	struct process pipe = start_with_a_run();

	process_finish(&pipe);
	assert_has(run("pipe --max-attempts 1 --wheel " WHEEL, "take\n").err, "parked 'a'");
	assert_int_equal(job_named("a").state, TICKWHEEL_JOB_PARKED);
}

TEST(a_put_makes_a_removed_wheel_again_and_gives_its_date_on_the_new_clock)
{
	struct process pipe;

	unlink(wheel_path());
	assert_int_equal(run("create " WHEEL " --clock monotonic", "").status, 0);
	pipe = pipe_start(NULL, " --wheel " WHEEL, "");
	assert_ok(unlink(wheel_path()));
	process_send(&pipe, "put a @2131-01-01T00:00Z\n");
	assert_success(process_finish(&pipe), "");
	assert_int_equal(job_named("a").deadline_ns, 5080665600 * SEC);
}

TEST(a_waiting_take_is_answered_from_a_new_wheel_on_another_clock)
{
	struct process pipe = start("", "take\n");

	process_sync(&pipe);
	assert_ok(unlink(wheel_path()));
	process_sync(&pipe);
	assert_int_equal(access(wheel_path(), F_OK), -1);
	assert_success(run("pipe --clock manual --wheel " WHEEL, "put a 1s\nadvance 1s\n"), "");
	assert_string_equal(process_line(&pipe), "job a attempt=1 count=1 deadline=1s data=");
	process_send(&pipe, "snooze a @9\n");
	assert_success(process_finish(&pipe), "");
	assert_int_equal(job_named("a").deadline_ns, 9 * SEC);
}

static unsigned long sleeps_of(pid_t pid)
{
	const char *status = file_read(text_printf("/proc/%d/status", pid));

	return strtoul(strchr(strstr(status, "\nvoluntary_ctxt_switches"), ':') + 1, NULL, 10);
}

/* A process that polled the removed wheel would never sleep. */
TEST(a_waiting_take_sleeps_between_its_tries_while_the_wheel_is_missing)
{
	struct process pipe = start("", "take\n");
	unsigned long before;

	process_sync(&pipe);
	assert_ok(unlink(wheel_path()));
	process_sync(&pipe);
	before = sleeps_of(pipe.pid);
	for (int ms = 0; ms < PATIENCE_MS && sleeps_of(pipe.pid) < before + 3; ms += 50)
		sleep_ns(50 * MSEC);
	assert_at_least(sleeps_of(pipe.pid), before + 3);
	assert_success(process_finish(&pipe), "");
}

TEST(a_run_from_a_removed_wheel_is_ended_before_a_new_one_of_the_same_name)
{
	struct process pipe = start("", "put a 0 data old\ntake\n");

	assert_has(process_line(&pipe), "data=old");
	assert_ok(unlink(wheel_path()));
	process_send(&pipe, "put a 0 data new\ntake\n");
	assert_has(process_line(&pipe), "data=new");
	process_send(&pipe, "done a\n");
	process_sync(&pipe);
	assert_int_equal(job_named("a").state, TICKWHEEL_JOB_RUNNING);
	process_send(&pipe, "retry a never\n");
	assert_success(process_finish(&pipe), "");
	assert_int_equal(job_named("a").state, TICKWHEEL_JOB_PARKED);
}

TEST(a_long_listing_waits_for_its_reader_in_little_memory)
{
	struct process pipe = start("", "");
	const char *status = text_printf("/proc/%d/status", pipe.pid);
	uint64_t before_kb;

	/* Another pipe puts them, so that this one has no spare memory from its input. */
	assert_success(run("pipe --wheel " WHEEL,
			   script(text_printf("put 000000 1h data %04000d\n", 0), 500)), "");
	process_sync(&pipe);
	before_kb = file_number(status, "RssAnon:");
	process_send(&pipe, "list\n");
	assert_int_equal(poll(&(struct pollfd){ pipe.out, POLLIN, 0 }, 1, PATIENCE_MS), 1);
	sleep_ns(200 * MSEC);
	assert_at_most(file_number(status, "RssAnon:"), before_kb + 1024);
	assert_has(process_finish(&pipe).out, "\nend list count=500\n");
}

TEST_MAIN()
