// SPDX-License-Identifier: GPL-2.0
// runs: host
/* What "tickwheel pipe --wheel" tells its client when the server is restarted or dies. */
#include <signal.h>
#include <sys/ioctl.h>

#include "files.h"
#include "instance.h"
#include "process.h"

static struct process start(const char *lines)
{
	server_begin();
	return pipe_start(NULL, " --wheel ./w", lines);
}

static struct process start_with_a_run(void)
{
	struct process pipe = start("put a 0\n");

	process_send(&pipe, "take\n");
	assert_has(process_line(&pipe), "job a attempt=1 ");
	return pipe;
}

static bool waits_for_reply(const struct process *pipe)
{
	int unread;

	assert_ok(ioctl(pipe->in, FIONREAD, &unread));
	return !unread && strstr(file_read(text_printf("/proc/%d/stat", pipe->pid)), ") S ");
}

/* Returns once the pipe has passed the first of @lines to a server that does not answer. */
static void send_to_frozen_server(struct process *pipe, const char *lines)
{
	server_freeze();
	process_send(pipe, lines);
	for (int ms = 0; ms < PATIENCE_MS && !waits_for_reply(pipe); ms++)
		sleep_ns(MSEC);
}

/* The server takes the first of @lines, a put of "next", and dies before the pipe can sync. */
static void crash_before_sync(struct process *pipe, const char *lines)
{
	struct tickwheel *wheel = file_open("./w", O_RDONLY, NULL);
	struct tickwheel_job job;

	send_to_frozen_server(pipe, lines);
	assert_ok(kill(pipe->pid, SIGSTOP));
	child_await_stop(pipe->pid);
	assert_ok(kill(server.pid, SIGCONT));
	for (int ms = 0; ms < PATIENCE_MS && tickwheel_job_get(wheel, "next", &job); ms++)
		sleep_ns(MSEC);
	server_restart(SIGKILL);
	assert_ok(kill(pipe->pid, SIGCONT));
}

TEST(a_waiting_take_goes_on_and_replies_come_while_the_server_is_away)
{
	struct process pipe = start("take\n");

	server_kill();
	process_sync(&pipe);
	server_start();
	server_restart(SIGTERM);
	assert_success(run("put ./w a now", ""), "");
	assert_has(process_line(&pipe), "job a attempt=1 ");
	process_send(&pipe, "done a\n");
	assert_success(process_finish(&pipe), "");
}

TEST(a_run_that_a_restart_ended_is_stale_and_comes_again)
{
	struct process pipe = start_with_a_run();

	server_kill();
	process_send(&pipe, "snooze a @2131-01-01\ntake\n");
	assert_has(process_line(&pipe), "error a ESTALE line 4: ");
	server_start();
	assert_has(process_line(&pipe), "job a attempt=1 ");
	assert_has(process_finish(&pipe).err, "1 job was taken and not finished");
}

TEST(a_done_finishes_a_job_that_was_taken_again_after_a_restart)
{
	struct process pipe = start_with_a_run();

	process_send(&pipe, "put next 1h\ntake\n");
	process_sync(&pipe);
	server_restart(SIGTERM);
	assert_has(process_line(&pipe), "job a attempt=1 ");
	process_send(&pipe, "done a\nlist match a\n");
	assert_success(process_finish(&pipe), "end list count=0\n");
}

TEST(a_lost_reply_is_an_error_that_names_the_job)
{
	struct process pipe = start("");
	struct outcome outcome;
	char name[64];

	send_to_frozen_server(&pipe, "add 1h\nput b 1h reply\n");
	server_restart(SIGKILL);
	outcome = process_finish(&pipe);
	assert_int_equal(sscanf(outcome.out, "error %63s", name), 1);
	assert_int_equal(strlen(name), TICKWHEEL_ADDED_NAME_SIZE - 1);
	assert_has(outcome.out, " ECONNRESET line 2: the server died during this line");
	assert_has(outcome.out, "\nput b result=made\n");
	assert_int_equal(occurrences(outcome.out, "\n"), 2);
	assert_int_equal(outcome.status, 1);
}

TEST(a_put_that_a_crash_may_have_lost_is_never_a_success)
{
	struct process pipe = start("");

	crash_before_sync(&pipe, "put next 1h reply\nsync t\n");
	assert_has(process_line(&pipe), "error - ECONNRESET line 2: the server died, and may have");
	assert_string_equal(process_line(&pipe), "put next result=unsure");
	assert_string_equal(process_line(&pipe), "sync t");
	process_send(&pipe, "put later 1h reply\n");
	assert_string_equal(process_line(&pipe), "put later result=made");
	assert_failure(process_finish(&pipe), "may have lost the changes of this line");
}

TEST(a_done_is_refused_if_a_crash_may_have_lost_the_work_that_it_handed_on)
{
	struct process pipe = start_with_a_run();
	struct outcome outcome;

	crash_before_sync(&pipe, "put next 1h\ntake\ndone a\nget a\n");
	outcome = process_finish(&pipe);
	assert_has(outcome.out, "error - ECONNRESET line 4: ");
	assert_has(outcome.out, "\njob a attempt=1 ");
	assert_has(outcome.out, "\nerror a ECANCELED line 6: ");
	assert_has(outcome.out, "\nfound a state=waiting attempts=0 ");
}

TEST(a_listing_that_a_restart_cuts_short_ends_with_an_error)
{
	struct process pipe = start(script(text_printf("put 000000 1h data %03000d\n", 0), 300));
	const char *out;

	process_send(&pipe, "list\n");
	assert_has(process_line(&pipe), "found ");
	server_restart(SIGTERM);
	out = process_finish(&pipe).out;
	assert_has(out, "\nerror - ECONNRESET line 302: the server was restarted during the list");
	assert_null(strstr(out, "end list"));
}

TEST_MAIN()
