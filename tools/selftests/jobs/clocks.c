// SPDX-License-Identifier: GPL-2.0
// runs: local served kernels
/* Jobs on real clocks: times that are meant for another clock, and steps of the date. */
#include "fixture.h"
#include "jobs.h"

#define YEAR	(365 * 24 * HOUR)

static struct tickwheel *tw;
static struct tickwheel_job job;

/* No call takes this time for a job, but a restore does. */
static void assert_of_another_clock(uint64_t ns, unsigned int flags)
{
	static struct tickwheel_job saved = { .name = "saved" };

	assert_int_equal(put(tw, "new", .when_ns = ns, .flags = flags), -ERANGE);
	put(tw, "a");
	assert_int_equal(tickwheel_job_move(tw, "a", ns, flags), -ERANGE);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(tickwheel_job_snooze(tw, &job, ns, flags), -ERANGE);
	assert_int_equal(tickwheel_job_retry(tw, &job, ns, flags), -ERANGE);
	assert_int_equal(tickwheel_job_retry(tw, &job, TICKWHEEL_NEVER, 0), 0);
	assert_int_equal(tickwheel_job_get(tw, "a", &job), 0);
	assert_int_equal(tickwheel_job_retry(tw, &job, ns, flags), -ERANGE);

	saved.deadline_ns = ns;
	assert_int_equal(tickwheel_job_restore(tw, &saved, 1, NULL, 0), 0);
	assert_int_equal(put(tw, "saved", .when_ns = ns, .flags = flags, .attempts = 1), 1);
	assert_int_equal(tickwheel_job_cancel(tw, "saved"), 0);
}

TEST(a_real_time_wheel_refuses_a_time_since_boot_and_a_date_as_a_delay)
{
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_REALTIME);
	assert_of_another_clock(clock_ns(CLOCK_MONOTONIC) + HOUR, TICKWHEEL_ABSOLUTE);
	assert_of_another_clock(clock_ns(CLOCK_REALTIME), 0);
	assert_int_equal(put(tw, "at once", .flags = TICKWHEEL_ABSOLUTE), 0);
	assert_int_equal(put(tw, "far", .when_ns = 200 * YEAR, .flags = TICKWHEEL_ABSOLUTE), 0);
}

TEST(a_wheel_that_counts_from_boot_refuses_a_date)
{
	tw = handle_open(.flags = TICKWHEEL_JOBS);
	assert_of_another_clock(clock_ns(CLOCK_REALTIME), TICKWHEEL_ABSOLUTE);
	assert_int_equal(put(tw, "far", .when_ns = 29 * YEAR), 0);
}

TEST(a_job_from_before_the_date_was_set_can_be_put_and_snoozed_in_its_place)
{
	uint64_t then;

	needs_guest("it steps the clock");
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_REALTIME);
	step_wall_clock(-40 * (int64_t)YEAR);
	then = tickwheel_now(tw);
	assert_int_equal(put(tw, "a", .when_ns = then, .flags = TICKWHEEL_ABSOLUTE), 0);
	restore_wall_clock();
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(tickwheel_job_snooze(tw, &job, job.deadline_ns, TICKWHEEL_ABSOLUTE),
			 TICKWHEEL_END_WAITS);
}

static void assert_step_ends_no_lease(unsigned int backend)
{
	uint64_t began = clock_ns(CLOCK_MONOTONIC);

	needs_guest("it steps the clock");
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_REALTIME | backend);
	put(tw, "a");
	assert_int_equal(tickwheel_job_take(tw, &job, HOUR, 0), 1);
	step_wall_clock(2 * HOUR);
	assert_none_is_due(tw);
	assert_at_most(job_info(tw).oldest_run_ns, clock_ns(CLOCK_MONOTONIC) - began);

	assert_int_equal(tickwheel_job_renew(tw, &job, 50 * MSEC), 0);
	step_wall_clock(HOUR);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, PATIENCE_NS), 1);
	assert_at_least(clock_ns(CLOCK_MONOTONIC) - began, 50 * MSEC);
}

TEST(a_step_of_the_date_ends_no_lease_early_in_the_kernel)
{
	assert_step_ends_no_lease(0);
}

TEST(a_step_of_the_date_ends_no_lease_early_on_a_local_wheel)
{
	assert_step_ends_no_lease(TICKWHEEL_LOCAL);
}

TEST(a_step_back_does_not_run_a_period_twice)
{
	uint64_t first;

	needs_guest("it steps the clock");
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_REALTIME);
	put(tw, "a", .interval_ns = 24 * HOUR);
	assert_int_equal(job_info(tw).due, 1);
	step_wall_clock(-(int64_t)HOUR);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	first = job.deadline_ns;
	assert_int_equal(job.next_ns, first + 24 * HOUR);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	assert_int_equal(tickwheel_job_get(tw, "a", &job), 0);
	assert_int_equal(job.deadline_ns, first + 24 * HOUR);
}

TEST_MAIN()
