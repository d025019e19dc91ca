// SPDX-License-Identifier: GPL-2.0
// runs: local
/* What becomes of a waiting schedule when its zone changes. The manual clock counts from 1970. */
#include <sys/resource.h>

#include "fixture.h"
#include "scratch.h"

#define DAY	(24 * HOUR)

static struct tickwheel *tw;
static struct tickwheel_job job;

/* The cache notices a new TZDIR at once. */
static void update_zone(const char *footer)
{
	scratch_end(NULL, 0);
	scratch_begin();
	write_zone(scratch_path("Town"), footer);
}

/* Puts the job at the time @now, when its zone is still at UTC. */
static void begin(const char *rule, uint64_t now)
{
	struct tickwheel_put put = { .name = "a", .schedule = rule, .zone = "Town" };

	scratch_begin();
	write_zone(scratch_path("Town"), "AAA0");
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL);
	handle_advance_to(tw, now);
	assert_int_equal(tickwheel_job_put(tw, &put), 0);
}

static void assert_runs_once(uint64_t now, uint64_t next)
{
	handle_advance_to(tw, now);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(job.count, 1);
	assert_int_equal(job.next_ns, next);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
}

TEST(times_that_have_run_are_not_counted_again)
{
	begin("0 9-17 * * *", DAY + 15 * HOUR);
	assert_runs_once(DAY + 16 * HOUR, DAY + 17 * HOUR);
	update_zone("AAA-1");
	assert_runs_once(DAY + 17 * HOUR, 2 * DAY + 8 * HOUR);
}

TEST(a_rerun_keeps_a_time_that_has_become_earlier)
{
	begin("0 3 1 * *", DAY);
	update_zone("AAA-1");
	assert_int_equal(tickwheel_job_rerun(tw, "a", HOUR, 0), 1);
	assert_runs_once(DAY + HOUR, 31 * DAY + 2 * HOUR);
}

TEST(a_move_takes_along_a_time_that_has_become_later)
{
	begin("0 3 * * *", DAY);
	assert_int_equal(tickwheel_job_move(tw, "a", HOUR, 0), 0);
	update_zone("AAA1");
	assert_runs_once(DAY + HOUR, 2 * DAY + 4 * HOUR);
}

TEST(a_zone_that_cannot_be_read_parks_the_schedule_with_that_reason)
{
	struct tickwheel_job_failure failure;

	begin("0 3 * * *", DAY);
	update_zone("AAA0");
	assert_ok(unlink(scratch_path("Town")));
	assert_ok(symlink("Town", scratch_path("Town")));
	handle_advance_to(tw, DAY + 3 * HOUR);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 0);
	assert_int_equal(tickwheel_job_get(tw, "a", &job), 0);
	assert_int_equal(job.state, TICKWHEEL_JOB_PARKED);
	assert_int_equal(tickwheel_job_get_failure(tw, "a", &failure), 1);
	assert_non_null(strstr(failure.reason, strerror(ELOOP)));
}

TEST(a_shortage_of_descriptors_only_delays_the_run)
{
	struct rlimit limit;
	int taken;

	begin("0 3 * * *", DAY);
	update_zone("AAA0");
	handle_advance_to(tw, DAY + 3 * HOUR);
	assert_ok(getrlimit(RLIMIT_NOFILE, &limit));
	assert_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max }));
	taken = tickwheel_job_take(tw, &job, 0, 0);
	assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
	assert_int_equal(taken, 0);
	assert_runs_once(DAY + 3 * HOUR + SEC, 2 * DAY + 3 * HOUR);
}

TEST_MAIN()
