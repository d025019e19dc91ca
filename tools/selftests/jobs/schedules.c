// SPDX-License-Identifier: GPL-2.0
// runs: local served kernels
/* Jobs on a schedule, each as a short story on the manual clock, which then counts from 1970. */
#include <sys/ioctl.h>

#include "calendar/scratch.h"
#include "fixture.h"
#include "jobs.h"

#define MINUTE	(60 * SEC)
#define DAY	(24 * HOUR)

static struct tickwheel *tw;
static struct tickwheel_job job;

static int declare(const char *rule, const char *zone, const char *text)
{
	return put(tw, "a", .schedule = rule, .zone = zone, .data = text,
		   .data_size = strlen(text) + 1, .flags = TICKWHEEL_IF_NEW);
}

static void begin(void)
{
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL);
}

static void begin_nightly(void)
{
	begin();
	assert_int_equal(declare("0 3 * * *", "UTC", "report"), 0);
}

static const struct tickwheel_job *get(void)
{
	static struct tickwheel_job found;

	assert_int_equal(tickwheel_job_get(tw, "a", &found), 0);
	return &found;
}

/* The job is taken at @time and not before, and stands for @count times. */
static void take_at(uint64_t time, uint64_t count)
{
	handle_advance_to(tw, time - 1);
	assert_none_is_due(tw);
	handle_advance_to(tw, time);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(job.count, count);
}

static void run_at(uint64_t time)
{
	take_at(time, 1);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
}

TEST(a_schedule_runs_once_at_each_of_its_times)
{
	begin_nightly();
	for (uint64_t day = 0; day < 3; day++) {
		run_at(day * DAY + 3 * HOUR);
		assert_string_equal((char *)job.data, "report");
		assert_string_equal(tickwheel_job_schedule(&job), "0 3 * * * UTC");
		assert_int_equal(job.next_ns, (day + 1) * DAY + 3 * HOUR);
	}
}

TEST(times_that_were_missed_become_one_run_with_a_count)
{
	begin_nightly();
	handle_advance_to(tw, 2 * DAY + 4 * HOUR);
	take_text(tw, &job, "report");
	assert_int_equal(job.count, 3);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	run_at(3 * DAY + 3 * HOUR);
}

TEST(a_schedule_never_overlaps_itself)
{
	begin_nightly();
	take_at(3 * HOUR, 1);
	handle_advance_to(tw, 2 * DAY + 4 * HOUR);
	assert_none_is_due(tw);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	take_text(tw, &job, "report");
	assert_int_equal(job.count, 2);
}

TEST(a_failed_run_is_retried_and_one_that_gives_up_leaves_the_schedule)
{
	begin_nightly();
	take_at(3 * HOUR, 1);
	assert_int_equal(tickwheel_job_retry_for(tw, &job, "no", MINUTE, 0), TICKWHEEL_END_WAITS);
	take_at(3 * HOUR + MINUTE, 1);
	assert_int_equal(job.attempts, 2);
	assert_int_equal(tickwheel_job_retry_for(tw, &job, "no", TICKWHEEL_NEVER, 0),
			 TICKWHEEL_END_SKIPPED);
	take_at(DAY + 3 * HOUR, 1);
	assert_int_equal(job.attempts, 1);
}

TEST(declaring_again_edits_the_data_and_another_rule_or_zone_replaces_the_job)
{
	scratch_begin();
	write_zone(scratch_path("Area/West"), "AAA1");
	begin_nightly();
	handle_advance_to(tw, 4 * HOUR);
	assert_int_equal(declare(" 0  3 * * * ", "utc", "edited"), 1);
	take_text(tw, &job, "edited");
	assert_int_equal(declare("0 3 * * *", "UTC", "edited"), 1);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	assert_int_equal(get()->deadline_ns, DAY + 3 * HOUR);

	assert_int_equal(declare("0 5 * * *", "UTC", "edited"), 1);
	assert_int_equal(get()->deadline_ns, 5 * HOUR);
	assert_int_equal(declare("0 5 * * *", "Area/West", "edited"), 1);
	assert_int_equal(get()->deadline_ns, 6 * HOUR);
	assert_int_equal(put(tw, "a", .interval_ns = DAY, .flags = TICKWHEEL_IF_NEW), 1);
	assert_null(tickwheel_job_schedule(get()));
}

TEST(a_move_takes_one_time_along_and_a_rerun_adds_a_run)
{
	begin_nightly();
	assert_int_equal(tickwheel_job_move(tw, "a", HOUR, 0), 0);
	run_at(HOUR);
	assert_int_equal(tickwheel_job_rerun(tw, "a", HOUR, 0), 1);
	run_at(2 * HOUR);
	run_at(DAY + 3 * HOUR);
	assert_int_equal(tickwheel_job_move(tw, "a", 2 * DAY + 5 * HOUR, TICKWHEEL_ABSOLUTE), 0);
	run_at(2 * DAY + 5 * HOUR);
	run_at(3 * DAY + 3 * HOUR);
}

TEST(a_listed_schedule_is_restored_as_it_was)
{
	struct tickwheel_job saved;

	begin_nightly();
	saved = *get();
	begin();
	handle_advance_to(tw, DAY + 4 * HOUR);
	assert_int_equal(tickwheel_job_restore(tw, &saved, 1, NULL, 0), 0);
	take_text(tw, &job, "report");
	assert_int_equal(job.count, 2);
	assert_int_equal(get()->deadline_ns, 2 * DAY + 3 * HOUR);
}

TEST(a_put_that_makes_no_sense_is_refused)
{
	static const char data[TICKWHEEL_SCHEDULE_DATA_MAX + 1];

	begin();
	assert_int_equal(declare("0 3 31 2 *", "UTC", ""), -EINVAL);
	assert_int_equal(declare("0 3 * * *", "No/Where", ""), -ENOENT);
	assert_int_equal(put(tw, "a", .zone = "UTC"), -EINVAL);
	assert_int_equal(put(tw, "a", .schedule = "@daily", .when_ns = 1), -EINVAL);
	assert_int_equal(put(tw, "a", .schedule = "@daily", .interval_ns = 1), -EINVAL);
	assert_int_equal(put(tw, "a", .schedule = "@daily", .zone = "UTC", .data = data,
			     .data_size = sizeof(data)), -EMSGSIZE);
	assert_int_equal(put(tw, "a", .schedule = "@daily", .zone = "UTC", .data = data,
			     .data_size = sizeof(data) - 1), 0);
	assert_string_equal(tickwheel_job_schedule(get()), "@daily UTC");
	tw = handle_open(.flags = TICKWHEEL_JOBS);
	assert_int_equal(declare("@daily", "UTC", ""), -EDOM);
}

/* The same name has other contents under a new TZDIR, which the cache notices at once. */
static void use_zone(const char *footer)
{
	if (getenv("TZDIR"))
		scratch_end(NULL, 0);
	scratch_begin();
	if (footer)
		write_zone(scratch_path("Area/Town"), footer);
}

TEST(a_waiting_schedule_follows_an_update_of_its_zone)
{
	use_zone("AAA0");
	begin();
	declare("0 12 * * *", "Area/Town", "");
	use_zone("AAA1");
	handle_advance_to(tw, 12 * HOUR);
	assert_none_is_due(tw);
	run_at(13 * HOUR);

	/* Nobody looks before the old time, so this run is late. But it is not left out. */
	use_zone("AAA-2");
	run_at(DAY + 13 * HOUR);
	run_at(2 * DAY + 10 * HOUR);
}

TEST(a_worker_that_lacks_the_zone_parks_the_schedule_with_that_reason)
{
	struct tickwheel_job_failure failure;

	use_zone("AAA0");
	begin();
	declare("0 3 * * *", "Area/Town", "");
	use_zone(NULL);
	handle_advance_to(tw, 3 * HOUR);
	assert_none_is_due(tw);
	assert_int_equal(get()->state, TICKWHEEL_JOB_PARKED);
	assert_int_equal(tickwheel_job_get_failure(tw, "a", &failure), 1);
	assert_non_null(strstr(failure.reason, "Area/Town"));

	use_zone("AAA0");
	assert_int_equal(tickwheel_job_rerun(tw, "a", HOUR, 0), 0);
	run_at(4 * HOUR);
	run_at(DAY + 3 * HOUR);
}

/* Takes the job as a worker does that dies before it has given the next time, or knows no rules. */
static void take_without_a_plan(uint64_t lease_ns)
{
	struct tickwheel_job_take take = { .job = (uintptr_t)&job, .lease_ns = lease_ns };

	handle_advance_to(tw, 3 * HOUR);
	assert_int_equal(ioctl(tickwheel_fd(tw), TICKWHEEL_IOC_JOB_TAKE, &take), 1);
}

TEST(a_run_that_is_lost_before_its_plan_leaves_the_schedule_whole)
{
	needs_guest("only there can a take be made without the library");
	begin_nightly();
	take_without_a_plan(MINUTE);
	assert_int_equal(declare("0 3 * * *", "UTC", "report"), 1);
	run_at(3 * HOUR + MINUTE);
	assert_int_equal(job.attempts, 2);
	run_at(DAY + 3 * HOUR);
}

TEST(a_run_that_is_done_without_a_plan_parks_the_schedule_as_failed)
{
	needs_guest("only there can a take be made without the library");
	begin_nightly();
	take_without_a_plan(0);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	assert_int_equal(get()->state, TICKWHEEL_JOB_PARKED);
	assert_true(get()->flags & TICKWHEEL_JOB_FAILED);
}

/* TW_FULL_SIZE=1 makes it a million. */
TEST(many_schedules_in_many_zones_each_run_once_a_day_in_linear_memory)
{
	const uint32_t count = getenv("TW_FULL_SIZE") ? 1000000 : 2000, zones = 200;
	char name[16], rule[32], zone[16];

	scratch_begin();
	for (uint32_t i = 0; i < zones; i++) {
		snprintf(zone, sizeof(zone), "Z%u", i);
		snprintf(rule, sizeof(rule), "AAA%u:%02u", i % 12, i % 60);
		write_zone(scratch_path(zone), rule);
	}
	begin();
	for (uint32_t i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%u", i);
		snprintf(rule, sizeof(rule), "%u %u * * *", i % 60, i / 60 % 24);
		snprintf(zone, sizeof(zone), "Z%u", i % zones);
		assert_int_equal(put(tw, name, .schedule = rule, .zone = zone,
				     .flags = TICKWHEEL_NO_SYNC), 0);
	}
	assert_at_most(handle_info(tw).memory_bytes, 240ULL * count + 200000);
	handle_advance_to(tw, DAY);
	for (uint32_t i = 0; i < count; i++) {
		assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
		assert_int_equal(job.count, 1);
		assert_int_equal(job.next_ns, job.deadline_ns + DAY);
		assert_int_equal(tickwheel_job_done(tw, &job), 0);
	}
	assert_none_is_due(tw);
}

TEST_MAIN()
