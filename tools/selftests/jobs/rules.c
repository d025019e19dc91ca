// SPDX-License-Identifier: GPL-2.0
// runs: local served kernels
/* The rules of jobs as a user meets them, each as a short story on the manual clock. */
#include "fixture.h"
#include "jobs.h"

#define MINUTE	(60 * SEC)
#define DAY	(24 * HOUR)

static struct tickwheel *tw;
static struct tickwheel_job job;

static void begin(void)
{
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL);
}

static const struct tickwheel_job *get(const char *name)
{
	static struct tickwheel_job found;

	assert_int_equal(tickwheel_job_get(tw, name, &found), 0);
	return &found;
}

/* The job with this data is taken at @time and not before, and succeeds. */
static void assert_runs_at(uint64_t time, const char *text)
{
	handle_advance_to(tw, time - 1);
	assert_none_is_due(tw);
	handle_advance_to(tw, time);
	take_text(tw, &job, text);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
}

/* The job "a" is running with the data "old", and has been put again for 30 s with "new". */
static void put_during_a_run(uint64_t lease)
{
	begin();
	put_text(tw, "a", "old");
	assert_int_equal(tickwheel_job_take(tw, &job, lease, 0), 1);
	put_text(tw, "a", "new", .when_ns = 30 * SEC);
}

TEST(a_failed_run_is_retried_with_its_own_data_and_the_newer_job_keeps_its_time)
{
	put_during_a_run(0);
	assert_int_equal(tickwheel_job_retry(tw, &job, 100 * MSEC, 0), 0);
	assert_runs_at(100 * MSEC, "old");
	assert_int_equal(job.attempts, 2);
	assert_runs_at(30 * SEC, "new");
	assert_int_equal(job.attempts, 1);
}

TEST(a_job_that_is_put_during_a_last_attempt_runs_as_a_first)
{
	const struct tickwheel_policy once = { .max_attempts = 1 };
	struct tickwheel_job_failure failure;

	put_during_a_run(SEC);
	handle_advance(tw, SEC);
	take_text(tw, &job, "old");
	assert_int_equal(tickwheel_job_park_if_spent(tw, &job, &once), TICKWHEEL_END_PARKED);
	assert_int_equal(tickwheel_job_get_failure(tw, "a", &failure), 1);
	assert_int_equal(failure.cause, TICKWHEEL_CAUSE_LEASE);

	handle_advance_to(tw, 30 * SEC);
	take_text(tw, &job, "new");
	assert_int_equal(tickwheel_job_park_if_spent(tw, &job, &once), 0);
	assert_int_equal(job_info(tw).superseded, 1);
}

TEST(of_two_parked_jobs_each_comes_back_by_its_own_token_and_the_older_by_name)
{
	static struct tickwheel_job pair[2];
	uint64_t cursor = 0;

	put_during_a_run(0);
	tickwheel_job_retry(tw, &job, TICKWHEEL_NEVER, 0);
	assert_int_equal(tickwheel_job_move(tw, "a", TICKWHEEL_NEVER, 0), 0);
	assert_int_equal(tickwheel_job_list(tw, &cursor, pair, 2), 2);
	assert_int_equal(tickwheel_job_done(tw, &pair[1]), -ESTALE);
	assert_int_equal(tickwheel_job_retry(tw, &pair[1], SEC, 0), 0);
	assert_int_equal(tickwheel_job_retry(tw, &pair[0], 0, 0), -ESTALE);
	assert_int_equal(tickwheel_job_retry(tw, get("a"), HOUR, 0), 0);

	assert_int_equal(tickwheel_job_rerun(tw, "a", 0, TICKWHEEL_IF_PARKED), -EALREADY);
	handle_advance(tw, SEC);
	take_text(tw, &job, "old");
	tickwheel_job_retry(tw, &job, TICKWHEEL_NEVER, 0);
	assert_int_equal(tickwheel_job_rerun(tw, "a", SEC, TICKWHEEL_IF_PARKED), 0);
	assert_runs_at(2 * SEC, "old");
	assert_runs_at(HOUR, "new");
}

TEST(snoozes_use_no_attempts_however_many_there_are)
{
	begin();
	put_text(tw, "a", "x");
	for (int i = 0; i < 3 * TICKWHEEL_DEFAULT_ATTEMPTS; i++) {
		take_text(tw, &job, "x");
		assert_int_equal(job.attempts, 1);
		assert_int_equal(tickwheel_job_snooze(tw, &job, SEC, 0), TICKWHEEL_END_WAITS);
		handle_advance(tw, SEC);
	}
	assert_int_equal(job_info(tw).failing, 0);
}

TEST(failures_back_off_by_doubling_up_to_an_hour_and_then_park)
{
	const struct tickwheel_policy policy = { .backoff_ns = 20 * MINUTE, .max_attempts = 5 };
	uint64_t least[] = { 20 * MINUTE, 40 * MINUTE, HOUR, HOUR }, waits[4], wait;

	begin();
	put_text(tw, "a", "x");
	for (int i = 0; i < 4; i++) {
		take_text(tw, &job, "x");
		assert_int_equal(tickwheel_job_fail(tw, &job, NULL, &policy, &waits[i]),
				 TICKWHEEL_END_WAITS);
		assert_in_range(waits[i], least[i], least[i] * 3 / 2);
		assert_int_equal(get("a")->deadline_ns, tickwheel_now(tw) + waits[i]);
		handle_advance(tw, 2 * HOUR);
	}
	assert_int_not_equal(waits[2], waits[3]);
	take_text(tw, &job, "x");
	assert_int_equal(tickwheel_job_fail(tw, &job, NULL, &policy, &wait), TICKWHEEL_END_PARKED);
	assert_int_equal(wait, TICKWHEEL_NEVER);
	assert_int_equal(get("a")->attempts, 5);
}

TEST(a_policy_can_retry_at_once_or_park_at_once)
{
	struct tickwheel_policy policy = { .backoff_ns = TICKWHEEL_NO_BACKOFF };

	begin();
	put_text(tw, "a", "x");
	for (int i = 0; i < 3; i++) {
		take_text(tw, &job, "x");
		assert_int_equal(tickwheel_job_fail(tw, &job, NULL, &policy, NULL),
				 TICKWHEEL_END_WAITS);
		assert_int_equal(get("a")->deadline_ns, tickwheel_now(tw));
	}
	policy.backoff_ns = TICKWHEEL_NEVER;
	take_text(tw, &job, "x");
	assert_int_equal(tickwheel_job_fail(tw, &job, NULL, &policy, NULL), TICKWHEEL_END_PARKED);
}

TEST(a_long_reason_is_cut_between_characters_and_kept_until_a_success)
{
	struct tickwheel_job_failure failure;
	char reason[400] = "";

	for (int i = 0; i < 150; i++)
		strcat(reason, "\u00e9");
	begin();
	put_text(tw, "a", "x", .interval_ns = HOUR);
	take_text(tw, &job, "x");
	assert_int_equal(tickwheel_job_retry_for(tw, &job, reason, TICKWHEEL_NEVER, 0),
			 TICKWHEEL_END_SKIPPED);
	assert_int_equal(tickwheel_job_get_failure(tw, "a", &failure), 1);
	reason[254] = '\0';
	assert_string_equal(failure.reason, reason);
	assert_runs_at(HOUR, "x");
	assert_int_equal(tickwheel_job_get_failure(tw, "a", &failure), 0);
	assert_int_equal(job_info(tw).bytes, sizeof("ax"));
}

TEST(a_periodic_job_that_is_moved_runs_once_at_that_time_and_then_in_phase)
{
	begin();
	put_text(tw, "a", "x", .when_ns = 3 * HOUR, .interval_ns = DAY);
	assert_int_equal(tickwheel_job_move(tw, "a", HOUR, 0), 0);
	assert_runs_at(HOUR, "x");
	assert_int_equal(tickwheel_job_move(tw, "a", DAY + 5 * HOUR, TICKWHEEL_ABSOLUTE), 0);
	assert_runs_at(DAY + 5 * HOUR, "x");
	assert_int_equal(job.count, 1);
	assert_runs_at(2 * DAY + 3 * HOUR, "x");
}

TEST(a_rerun_gives_a_periodic_job_an_extra_run_and_keeps_its_period_and_data)
{
	begin();
	put_text(tw, "a", "x", .when_ns = 3 * HOUR, .interval_ns = DAY);
	assert_int_equal(tickwheel_job_rerun(tw, "a", SEC, 0), 1);
	assert_runs_at(SEC, "x");
	assert_runs_at(3 * HOUR, "x");
}

TEST(a_rerun_does_not_use_up_a_period_that_was_moved)
{
	begin();
	put_text(tw, "a", "x", .when_ns = HOUR, .interval_ns = DAY);
	assert_int_equal(tickwheel_job_move(tw, "a", 5 * HOUR, 0), 0);
	assert_int_equal(tickwheel_job_rerun(tw, "a", 0, 0), -EALREADY);
	assert_runs_at(5 * HOUR, "x");
}

#define declare(text, time, period, more) \
	put_text(tw, "a", text, .when_ns = (time), .interval_ns = (period), \
		 .flags = TICKWHEEL_IF_NEW | (more))

TEST(declaring_a_periodic_job_again_edits_its_data_and_a_new_period_replaces_it)
{
	begin();
	declare("one", DAY, DAY, 0);
	handle_advance(tw, HOUR);
	declare("two", DAY, DAY, 0);
	assert_runs_at(DAY, "two");
	declare("two", MINUTE, MINUTE, 0);
	assert_runs_at(DAY + MINUTE, "two");
}

TEST(a_weekly_job_keeps_its_day_if_only_a_time_of_day_is_declared)
{
	const uint32_t time_of_day = TICKWHEEL_ABSOLUTE | TICKWHEEL_ANY_DAY;

	begin();
	declare("x", 3 * HOUR, 7 * DAY, time_of_day);
	assert_runs_at(3 * HOUR, "x");
	declare("x", DAY + 3 * HOUR, 7 * DAY, time_of_day);
	assert_int_equal(get("a")->deadline_ns, 7 * DAY + 3 * HOUR);
	declare("x", 4 * HOUR, 7 * DAY, time_of_day);
	assert_int_equal(get("a")->deadline_ns, 4 * HOUR);
	declare("x", DAY + 4 * HOUR, 7 * DAY, TICKWHEEL_ABSOLUTE);
	assert_int_equal(get("a")->deadline_ns, DAY + 4 * HOUR);
}

TEST(declaring_another_start_moves_a_job_and_the_old_start_leaves_it_alone)
{
	begin();
	declare("x", 60 * DAY, DAY, TICKWHEEL_ABSOLUTE);
	declare("x", 90 * DAY, DAY, TICKWHEEL_ABSOLUTE);
	assert_int_equal(get("a")->deadline_ns, 90 * DAY);
	declare("x", 2 * DAY, DAY, TICKWHEEL_ABSOLUTE);
	assert_runs_at(2 * DAY, "x");

	assert_int_equal(tickwheel_job_move(tw, "a", HOUR, 0), 0);
	declare("x", 2 * DAY, DAY, TICKWHEEL_ABSOLUTE);
	assert_runs_at(2 * DAY + HOUR, "x");
	assert_int_equal(tickwheel_job_move(tw, "a", HOUR, 0), 0);
	declare("x", 2 * DAY, DAY, TICKWHEEL_ABSOLUTE);
	assert_runs_at(2 * DAY + 2 * HOUR, "x");
	declare("x", 2 * DAY, DAY, TICKWHEEL_ABSOLUTE);
	assert_runs_at(5 * DAY, "x");

	declare("x", 30 * DAY, DAY, TICKWHEEL_ABSOLUTE);
	assert_int_equal(get("a")->deadline_ns, 30 * DAY);
	declare("x", 2 * DAY, DAY, TICKWHEEL_ABSOLUTE);
	assert_int_equal(get("a")->state, TICKWHEEL_JOB_DUE);
}

TEST(a_put_if_new_replaces_a_parked_job)
{
	begin();
	put_text(tw, "a", "old", .when_ns = TICKWHEEL_NEVER);
	declare("new", SEC, 0, 0);
	assert_runs_at(SEC, "new");
}

TEST_MAIN()
