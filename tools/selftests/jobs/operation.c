// SPDX-License-Identifier: GPL-2.0
// runs: local served kernels
/* What an operator does to a wheel: pausing it, and cancelling or retrying what was listed. */
#include <poll.h>

#include "fixture.h"
#include "jobs.h"

static struct tickwheel *tw;
static struct tickwheel_job job, listed[2];

static void begin(void)
{
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL);
}

static void list(int count)
{
	uint64_t cursor = 0;

	assert_int_equal(tickwheel_job_list(tw, &cursor, listed, 2), count);
}

static bool polls_readable(int timeout_ms)
{
	return poll(&(struct pollfd) { .fd = tickwheel_fd(tw), .events = POLLIN }, 1, timeout_ms);
}

TEST(a_paused_wheel_takes_puts_and_ends_runs_but_gives_no_job)
{
	struct tickwheel_job run;

	begin();
	put_text(tw, "a", "first");
	put_text(tw, "b", "second");
	take_text(tw, &run, "first");
	assert_int_equal(tickwheel_job_pause(tw, true, 0), 0);
	assert_int_equal(tickwheel_job_pause(tw, true, 0), 1);
	put_text(tw, "c", "third", .when_ns = SEC);
	handle_advance(tw, SEC);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, MSEC), 0);
	assert_false(polls_readable(0));
	assert_int_equal(tickwheel_job_done(tw, &run), 0);
	assert_int_equal(job_info(tw).due, 2);
	assert_int_equal(job_info(tw).paused, 1);

	assert_int_equal(tickwheel_job_pause(tw, false, 0), 1);
	assert_true(polls_readable(PATIENCE_MS));
	take_text(tw, &job, "second");
	take_text(tw, &job, "third");
}

static void *resume_or_take(void *number)
{
	if (number) {
		sleep_ns(20 * MSEC);
		assert_int_equal(job_info(tw).takes, 0);
		assert_int_equal(tickwheel_job_pause(tw, false, 0), 1);
	} else {
		assert_int_equal(tickwheel_job_take(tw, &job, 0, PATIENCE_NS), 1);
	}
	return NULL;
}

TEST(resuming_wakes_a_take_that_waits)
{
	begin();
	tickwheel_job_pause(tw, true, 0);
	put(tw, "a");
	in_threads(2, resume_or_take);
}

TEST(a_job_that_was_put_again_after_its_listing_is_left_alone)
{
	begin();
	put_text(tw, "a", "same", .when_ns = TICKWHEEL_NEVER);
	list(1);
	put_text(tw, "a", "same", .when_ns = TICKWHEEL_NEVER);
	assert_int_equal(tickwheel_job_rerun_listed(tw, listed, 0, 0), -ENOENT);
	assert_int_equal(tickwheel_job_cancel_listed(tw, listed, 0), -ENOENT);
	assert_int_equal(job_info(tw).parked, 1);

	list(1);
	assert_int_equal(tickwheel_job_rerun_listed(tw, listed, 0, 0), 0);
	assert_int_equal(tickwheel_job_cancel_listed(tw, listed, TICKWHEEL_IF_PARKED), -ENOENT);
	take_text(tw, &job, "same");
	assert_int_equal(tickwheel_job_rerun_listed(tw, listed, 0, 0), -EBUSY);
	assert_int_equal(tickwheel_job_cancel_listed(tw, listed, 0), 1);
	assert_int_equal(tickwheel_job_retry_for(tw, &job, NULL, 0, 0), TICKWHEEL_END_CANCELLED);
}

TEST(a_listed_job_that_is_well_gets_no_extra_run)
{
	begin();
	put(tw, "a", .when_ns = HOUR, .interval_ns = HOUR);
	list(1);
	assert_int_equal(tickwheel_job_rerun_listed(tw, listed, 0, 0), -EALREADY);
	assert_none_is_due(tw);
}

/* The name's older job was periodic and is parked, and its newer one waits for an hour. */
static void make_pair(void)
{
	begin();
	put_text(tw, "a", "old", .interval_ns = SEC);
	take_text(tw, &job, "old");
	put_text(tw, "a", "new", .when_ns = HOUR);
	assert_int_equal(tickwheel_job_retry(tw, &job, TICKWHEEL_NEVER, 0), 0);
	list(2);
}

TEST(cancelling_the_older_job_of_a_name_keeps_the_newer)
{
	make_pair();
	assert_int_equal(tickwheel_job_cancel_listed(tw, &listed[1], TICKWHEEL_IF_PARKED), 0);
	list(1);
	handle_advance(tw, HOUR);
	take_text(tw, &job, "new");
}

TEST(cancelling_the_newer_job_of_a_name_keeps_the_older_as_a_one_shot)
{
	make_pair();
	assert_int_equal(tickwheel_job_cancel_listed(tw, &listed[0], 0), 0);
	assert_int_equal(tickwheel_job_rerun_listed(tw, &listed[1], 0, 0), 0);
	take_text(tw, &job, "old");
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	list(0);
}

TEST(cancelling_a_listed_run_keeps_the_job_that_was_put_meanwhile)
{
	begin();
	put_text(tw, "a", "old");
	take_text(tw, &job, "old");
	list(1);
	put_text(tw, "a", "new");
	assert_int_equal(tickwheel_job_cancel_listed(tw, listed, 0), 1);
	assert_int_equal(tickwheel_job_cancel_listed(tw, listed, 0), -ENOENT);
	assert_int_equal(tickwheel_job_retry_for(tw, &job, NULL, 0, 0), TICKWHEEL_END_CANCELLED);
	take_text(tw, &job, "new");
}

TEST(cancelling_a_periodic_jobs_listed_period_ends_the_whole_job)
{
	begin();
	put_text(tw, "a", "tick", .interval_ns = SEC);
	take_text(tw, &job, "tick");
	list(2);
	assert_int_equal(tickwheel_job_cancel_listed(tw, &listed[0], 0), 1);
	assert_int_equal(tickwheel_job_retry_for(tw, &job, NULL, 0, 0), TICKWHEEL_END_CANCELLED);
	list(0);
}

TEST(a_running_periodic_job_that_is_declared_again_after_its_listing_is_spared)
{
	begin();
	put_text(tw, "a", "tick", .interval_ns = SEC);
	take_text(tw, &job, "tick");
	list(2);
	put_text(tw, "a", "tock", .interval_ns = SEC, .flags = TICKWHEEL_IF_NEW);
	assert_int_equal(tickwheel_job_cancel_listed(tw, &listed[0], 0), -ENOENT);
	assert_int_equal(tickwheel_job_cancel_listed(tw, &listed[1], 0), -ENOENT);
	list(2);
}

TEST_MAIN()
