// SPDX-License-Identifier: GPL-2.0
// runs: host
/* What a client sees when its server stops or crashes at a chosen moment. */
#include <signal.h>
#include <sys/time.h>

#include "files.h"
#include "instance.h"

static struct tickwheel *tw;
static struct tickwheel_job job;

static void begin(void)
{
	server_begin();
	tw = jobs_open("./w");
}

static void assert_run_ends_with_no_attempt_used(int signal)
{
	struct tickwheel_job_failure failure;

	begin();
	put_text(tw, "a", "x");
	take_text(tw, &job, "x");
	assert_int_equal(tickwheel_job_retry_for(tw, &job, "why", 0, 0), TICKWHEEL_END_WAITS);
	take_text(tw, &job, "x");
	assert_int_equal(tickwheel_job_sync(tw), 0);
	server_restart(signal);

	assert_int_equal(tickwheel_job_renew(tw, &job, HOUR), -ESTALE);
	assert_int_equal(tickwheel_job_done(tw, &job), -ESTALE);
	take_text(tw, &job, "x");
	assert_int_equal(job.attempts, 2);
	assert_int_equal(tickwheel_job_get_failure(tw, "a", &failure), 1);
	assert_string_equal(failure.reason, "why");
}

TEST(a_stop_ends_a_run_with_no_attempt_used)
{
	assert_run_ends_with_no_attempt_used(SIGTERM);
}

TEST(a_crash_ends_a_run_with_no_attempt_used)
{
	assert_run_ends_with_no_attempt_used(SIGKILL);
}

static void take_one(void *arg UNUSED)
{
	assert_int_equal(tickwheel_job_take(tw, &job, 0, -1), 1);
}

static void ignore(int signal UNUSED)
{
}

/* A profiler's signals must not shorten the wait. */
static void put_one(void *arg UNUSED)
{
	signal(SIGALRM, ignore);
	assert_ok(setitimer(ITIMER_REAL, &(struct itimerval) { { 0, 500 }, { 0, 500 } }, NULL));
	assert_int_equal(put(tw, "a"), 0);
}

TEST(a_take_and_a_put_wait_for_the_next_server)
{
	pid_t taker, putter;

	begin();
	taker = child_start(take_one, NULL);
	child_await_sleep(taker);
	server_kill();
	putter = child_start(put_one, NULL);
	sleep_ns(300 * MSEC);
	server_start();
	child_join(putter);
	child_join(taker);
}

static void put_after_a_pause(void *result)
{
	job_info(tw);
	raise(SIGSTOP);
	assert_int_equal(put(tw, "a"), (intptr_t)result);
}

static void count_after_a_pause(void *arg UNUSED)
{
	job_info(tw);
	raise(SIGSTOP);
	job_info(tw);
}

/* The child's request is in the socket of a frozen server when that gets the signal. */
static void restart_during(void (*call)(void *arg), intptr_t result, int signal)
{
	pid_t caller = child_start(call, (void *)result);

	child_await_stop(caller);
	server_freeze();
	assert_ok(kill(caller, SIGCONT));
	child_await_sleep(caller);
	server_restart(signal);
	child_join(caller);
}

TEST(a_change_whose_reply_is_lost_says_so_and_is_not_sent_again)
{
	begin();
	restart_during(put_after_a_pause, -ECONNRESET, SIGKILL);
	assert_int_equal(handle_info(tw).live, 0);
}

TEST(a_question_whose_reply_is_lost_is_asked_again)
{
	begin();
	restart_during(count_after_a_pause, 0, SIGKILL);
}

TEST(a_change_during_a_stop_is_made_once)
{
	begin();
	restart_during(put_after_a_pause, 0, SIGTERM);
	assert_has_job("./w", "a");
}

static void open_after_a_pause(void *arg UNUSED)
{
	raise(SIGSTOP);
	jobs_open("./w");
}

TEST(an_open_outlasts_a_restart)
{
	begin();
	restart_during(open_after_a_pause, 0, SIGTERM);
	restart_during(open_after_a_pause, 0, SIGKILL);
}

TEST(a_sync_after_a_crash_reports_changes_that_did_not_wait_and_does_so_once)
{
	begin();
	put(tw, "a", .flags = TICKWHEEL_NO_SYNC);
	server_restart(SIGKILL);
	put(tw, "b", .flags = TICKWHEEL_NO_SYNC);
	server_restart(SIGTERM);
	assert_int_equal(tickwheel_job_sync(tw), -ECONNRESET);
	assert_int_equal(tickwheel_job_sync(tw), 0);

	put(tw, "c", .flags = TICKWHEEL_NO_SYNC);
	server_kill();
	assert_int_equal(tickwheel_job_sync(tw), -ECONNRESET);
}

TEST(a_sync_reports_no_loss_after_stops_or_for_what_was_synced)
{
	begin();
	put(tw, "a", .flags = TICKWHEEL_NO_SYNC);
	for (int i = 0; i < 2; i++) {
		server_restart(SIGTERM);
		assert_int_equal(tickwheel_job_get(tw, "a", &job), 0);
	}
	assert_int_equal(tickwheel_job_sync(tw), 0);

	put(tw, "b", .flags = TICKWHEEL_NO_SYNC);
	assert_int_equal(tickwheel_job_sync(tw), 0);
	server_restart(SIGKILL);
	assert_int_equal(tickwheel_job_sync(tw), 0);
	assert_has_job("./w", "b");
}

TEST(a_listing_that_a_restart_cuts_says_so)
{
	uint64_t cursor = 0;

	begin();
	put_many(tw, 3);
	assert_int_equal(tickwheel_job_list(tw, &cursor, &job, 1), 1);
	server_restart(SIGTERM);
	assert_int_equal(tickwheel_job_list(tw, &cursor, &job, 1), -ECONNRESET);
	assert_int_equal(any_count(tw), 3);
}

TEST(a_wheel_that_was_made_just_before_a_crash_is_there_for_all)
{
	struct tickwheel *reader;

	server_begin();
	file_create("./w", .flags = TICKWHEEL_JOBS, .max_timers = 77);
	reader = file_open("./w", O_RDONLY, NULL);
	server_restart(SIGKILL);
	assert_int_equal(any_count(reader), 0);
	assert_int_equal(handle_info(file_open("./w", O_RDWR, NULL)).max_timers, 77);
}

TEST_MAIN()
