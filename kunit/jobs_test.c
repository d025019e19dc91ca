// SPDX-License-Identifier: GPL-2.0
/*
 * What the ioctls cannot show of job wheels: a wheel that is behind with its visits, steps
 * of the clock, the table's shape, and the work in one hold of the lock.
 */
#include "job_client.h"

static void job_waits_is_due_runs_and_is_gone(struct kunit *test)
{
	u64 token;

	EXPECT_EQ(put("a", "x", .when_ns = 5 * MS - 1), 0);
	advance_to(test, 5 * MS - 1);
	EXPECT_EQ(get(test, "a")->state, TICKWHEEL_JOB_WAITING);
	EXPECT_EQ(take_job(test), 0);
	advance_to(test, 5 * MS);
	EXPECT_EQ(get(test, "a")->state, TICKWHEEL_JOB_DUE);
	token = take_job(test);
	EXPECT_EQ(get(test, "a")->state, TICKWHEEL_JOB_RUNNING);
	EXPECT_EQ(get(test, "a")->attempts, 1);
	EXPECT_EQ(done(token), 0);
	EXPECT_EQ(done(token), -ESTALE);
	EXPECT_EQ(jobs_of(test)->wheel.live + jobs_of(test)->allocated, 0);
}

static void older_job_is_superseded_even_if_no_visit_has_come(struct kunit *test)
{
	u64 token;

	put("a", "old");
	token = take_job(test);
	put("a", "new", .when_ns = HOUR);
	retry(token, 0);
	tw_wheel_set_time(&jobs_of(test)->wheel, HOUR);
	EXPECT_EQ(get(test, "a")->state, TICKWHEEL_JOB_DUE);
	EXPECT_EQ(jobs_of(test)->superseded, 1);
	EXPECT_EQ(jobs_of(test)->wheel.due, 1);
	EXPECT_EQ(jobs_of(test)->bytes, strlen("anew"));
}

static void step_of_the_date_neither_ends_nor_prolongs_a_lease(struct kunit *test)
{
	struct tw_wheel *wheel = &jobs_of(test)->wheel;
	u64 token;

	put("a", "x");
	token = take_as(test, worker_of(test), SEC);
	wheel->epoch = HOUR;
	advance_to(test, HOUR + SEC - 1);
	EXPECT_EQ(get(test, "a")->lease_ns, HOUR + SEC);
	EXPECT_EQ(renew(token, SEC + 1), 0);

	wheel->epoch = 0;
	advance_to(test, 2 * SEC);
	EXPECT_EQ(done(token), -ESTALE);
}

static void lease_ends_at_its_tick_even_if_no_visit_has_come(struct kunit *test)
{
	u64 token;

	put("a", "x");
	token = take_as(test, worker_of(test), SEC);
	tw_wheel_set_time(&jobs_of(test)->wheel, SEC - 1);
	EXPECT_EQ(renew(token, MS + 1), 0);
	tw_wheel_set_time(&jobs_of(test)->wheel, SEC + MS);
	EXPECT_EQ(renew(token, SEC), -ESTALE);
	EXPECT_EQ(get(test, "a")->state, TICKWHEEL_JOB_DUE);
	EXPECT_EQ(jobs_of(test)->failures[TICKWHEEL_CAUSE_LEASE], 1);
}

static void death_gives_runs_back_a_slice_at_a_time(struct kunit *test)
{
	struct tw_worker *worker = kzalloc(sizeof(*worker), GFP_KERNEL);
	struct tw_jobs *jobs = jobs_of(test);
	u64 token, first = 0;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, worker);
	put_many(test, 3 * TW_SLICE, 0);
	while ((token = take_as(test, worker, 0)))
		first = first ?: token;
	tw_jobs_abandon(jobs, worker, TICKWHEEL_CAUSE_DEATH, 0);
	EXPECT_EQ(tw_wheel_run(&jobs->wheel, true).visits, TW_SLICE);
	EXPECT_EQ(jobs->wheel.due, TW_SLICE);
	EXPECT_EQ(done(first), -ESTALE);
	advance_to(test, 0);
	EXPECT_EQ(jobs->failures[TICKWHEEL_CAUSE_DEATH], 3 * TW_SLICE);
	KUNIT_EXPECT_FALSE(test, jobs->gone || jobs->wheel.pending);
}

static void take_goes_by_deadline_however_the_jobs_came_due(struct kunit *test)
{
	u32 count = 3 * TW_SLICE, i;

	/* Half are due when they are put, in falling order. The rest have had no visit. */
	advance_to(test, count / 2 * MS);
	put_many(test, count, MS);
	tw_wheel_set_time(&jobs_of(test)->wheel, HOUR);
	put("late", "");
	for (i = 0; i < count; i++) {
		ASSERT_EQ(done(take_job(test)), 0);
		ASSERT_EQ(jobs_of(test)->out.deadline_ns, i * MS);
	}
}

static void table_keeps_its_chains_short(struct kunit *test)
{
	struct tw_jobs *jobs = jobs_of(test);
	u32 longest = 0, i;

	put_many(test, 5000, 0);
	for (i = 0; i < jobs->table.used; i++) {
		u32 length = 0, at;

		for (at = tw_job_at(jobs, i)->bucket; at; at = tw_job_at(jobs, at)->chain)
			length++;
		longest = max(longest, length);
	}
	ASSERT_LE(longest, 24);
}

static void table_shrinks_in_slices_to_the_names_that_are_left(struct kunit *test)
{
	struct tw_jobs *jobs = jobs_of(test);
	u32 used, i;
	char name[16];

	put_many(test, 5000, HOUR);
	for (i = 0; i < 5000; i++) {
		snprintf(name, sizeof(name), "%u", i);
		if (i % 100)
			ASSERT_EQ(cancel(name), 0);
	}
	KUNIT_EXPECT_TRUE(test, tw_jobs_oversized(jobs));
	for (used = jobs->table.used; tw_jobs_shrink(jobs); used = jobs->table.used)
		ASSERT_LE(used - jobs->table.used, TW_SLICE);
	tw_job_table_free_pages(&jobs->table, NULL);
	EXPECT_EQ(jobs->table.pages, DIV_ROUND_UP(51, TW_JOBS_PER_PAGE));
	EXPECT_EQ(get(test, "100")->deadline_ns, 100 * HOUR);

	/* As the table grows again, each displaced entry goes back to the index of its id. */
	for (i = 0; i < 5000; i++) {
		snprintf(name, sizeof(name), "new %u", i);
		ASSERT_EQ(put(name, ""), 0);
	}
	EXPECT_EQ(jobs->table.displaced, 0);
	for (i = 1; i < jobs->table.used; i++)
		ASSERT_EQ(tw_job_at(jobs, i)->id, i);
}

static void listing_shows_an_older_job_although_its_run_fails_meanwhile(struct kunit *test)
{
	struct tw_jobs *jobs = jobs_of(test);
	struct tw_worker *worker;
	u64 cursor = 0, token;

	put("a", "x");
	token = take_job(test);
	put("a", "y", .when_ns = HOUR);
	KUNIT_ASSERT_TRUE(test, tw_jobs_list(jobs, &cursor, 0, &worker));
	retry(token, SEC);
	KUNIT_ASSERT_TRUE(test, tw_jobs_list(jobs, &cursor, 0, &worker));
	EXPECT_EQ(jobs->out.data[0], 'x');
}

static void listing_shows_a_job_once_although_it_is_taken_meanwhile(struct kunit *test)
{
	struct tw_jobs *jobs = jobs_of(test);
	struct tw_worker *worker;
	u64 cursor = 0, token;

	put("a", "x");
	token = take_job(test);
	put("a", "y");
	KUNIT_ASSERT_TRUE(test, tw_jobs_list(jobs, &cursor, 0, &worker));
	EXPECT_EQ(jobs->out.data[0], 'y');
	done(token);
	take_job(test);
	KUNIT_EXPECT_FALSE(test, tw_jobs_list(jobs, &cursor, 0, &worker));
}

static void full_quota_takes_a_debounce_and_a_failure_but_no_new_job(struct kunit *test)
{
	struct tickwheel_job_end end = { .reason = (uintptr_t)"why", .reason_size = 3 };
	struct tw_quota *quota = &((struct fixture *)test->priv)->quota;
	struct tw_reason *reason;

	jobs_of(test)->wheel.quota = quota;
	put("a", "1");
	atomic64_set(&quota->limit, atomic64_read(&quota->used));
	EXPECT_EQ(put("b", "1"), -ENOSPC);
	EXPECT_EQ(put("a", "2"), 1);

	end.token = take_job(test);
	ASSERT_EQ(tw_jobs_fetch_end(&end, &reason, fetch), 0);
	EXPECT_EQ(tw_jobs_end(jobs_of(test), &end, &reason, 0), TICKWHEEL_END_WAITS);
	kfree(reason);
	EXPECT_EQ(jobs_of(test)->failing, 1);
	done(take_job(test));
	EXPECT_EQ(atomic64_read(&quota->used), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(job_waits_is_due_runs_and_is_gone),
	KUNIT_CASE(older_job_is_superseded_even_if_no_visit_has_come),
	KUNIT_CASE(step_of_the_date_neither_ends_nor_prolongs_a_lease),
	KUNIT_CASE(lease_ends_at_its_tick_even_if_no_visit_has_come),
	KUNIT_CASE(death_gives_runs_back_a_slice_at_a_time),
	KUNIT_CASE(take_goes_by_deadline_however_the_jobs_came_due),
	KUNIT_CASE(table_keeps_its_chains_short),
	KUNIT_CASE(table_shrinks_in_slices_to_the_names_that_are_left),
	KUNIT_CASE(listing_shows_an_older_job_although_its_run_fails_meanwhile),
	KUNIT_CASE(listing_shows_a_job_once_although_it_is_taken_meanwhile),
	KUNIT_CASE(full_quota_takes_a_debounce_and_a_failure_but_no_new_job),
	{}
};

struct kunit_suite tw_jobs_suite = {
	.name = "tickwheel_jobs",
	.init = jobs_init,
	.exit = fixture_exit,
	.test_cases = cases,
};
