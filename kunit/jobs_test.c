// SPDX-License-Identifier: GPL-2.0
/* A job's states, the table of names, and what each costs in one hold of the lock. */
#include <linux/slab.h>

#include "fixture.h"

static struct tw_jobs *jobs_of(struct kunit *test)
{
	return &((struct fixture *)test->priv)->jobs;
}

static struct tw_taker *taker_of(struct kunit *test)
{
	return &((struct fixture *)test->priv)->taker;
}

static int jobs_init(struct kunit *test)
{
	int err = fixture_init(test);

	if (!err)
		new_wheel_as(test, &tw_jobs_kind, (struct tickwheel_setup) {});
	return err;
}

static u32 hash(struct kunit *test, const char *name)
{
	return tw_names_hash(&jobs_of(test)->names, name, strlen(name));
}

#define put(name, text, ...) put_as(test, name, text, (struct tickwheel_job_put) { __VA_ARGS__ })

static int put_as(struct kunit *test, const char *name, const char *data,
		  struct tickwheel_job_put put)
{
	struct tw_jobs *jobs = jobs_of(test);
	struct tw_body *body;
	int ret;

	put.name_size = strlen(name);
	put.data_size = strlen(data);
	ASSERT_EQ(tw_jobs_new_body(&put, &body), 0);
	memcpy(body->bytes, name, put.name_size);
	memcpy(body->bytes + put.name_size, data, put.data_size);
	if (tw_names_full(&jobs->names) && !tw_names_add_page(&jobs->names, NULL))
		jobs->names.capacity += TW_NAMES_PER_PAGE;
	ret = tw_jobs_put(jobs, &put, &body, hash(test, name), 0);
	kfree(body);
	return ret;
}

/* Returns the token, or 0 if nothing is due. The job is left in jobs->out. */
static u64 take_as(struct kunit *test, struct tw_taker *taker, u64 lease)
{
	struct tw_jobs *jobs = jobs_of(test);

	while (tw_slice_full(tw_wheel_run(&jobs->wheel, true)) && tw_jobs_unsorted(jobs))
		;
	if (!jobs->wheel.due)
		return 0;
	tw_jobs_offer(jobs, lease, 0);
	tw_jobs_take(jobs, taker, lease);
	return jobs->out.token;
}

static u64 take_job(struct kunit *test)
{
	return take_as(test, taker_of(test), 0);
}

#define RUN(number, time) (&(struct tickwheel_job_run) { .token = (number), .ns = (time) })
#define done(token)		tw_jobs_done(jobs_of(test), RUN(token, 0), 0)
#define retry(token, ns)	tw_jobs_retry(jobs_of(test), RUN(token, ns), 0)
#define renew(token, ns)	tw_jobs_renew(jobs_of(test), RUN(token, ns), 0)

static const struct tickwheel_job *get(struct kunit *test, const char *name)
{
	struct tw_taker *taker;

	ASSERT_EQ(tw_jobs_get(jobs_of(test), name, strlen(name), hash(test, name), 0, &taker), 0);
	return &jobs_of(test)->out;
}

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

static void put_debounces_up_to_the_longest_delay(struct kunit *test)
{
	put("a", "1", .when_ns = 3 * SEC);
	advance_to(test, 2 * SEC);
	EXPECT_EQ(put("a", "2", .when_ns = 3 * SEC, .max_delay_ns = 6 * SEC), 1);
	EXPECT_EQ(get(test, "a")->deadline_ns, 5 * SEC);
	advance_to(test, 4 * SEC);
	put("a", "3", .when_ns = 3 * SEC, .max_delay_ns = 6 * SEC);
	EXPECT_EQ(put("a", "4", .flags = TICKWHEEL_IF_NEW), 1);
	EXPECT_EQ(get(test, "a")->deadline_ns, 6 * SEC);
	EXPECT_EQ(get(test, "a")->data[0], '3');
}

static void put_during_a_run_is_run_after_it(struct kunit *test)
{
	u64 token;

	put("a", "old");
	token = take_job(test);
	EXPECT_EQ(put("a", "new"), 0);
	EXPECT_EQ(take_job(test), 0);
	done(token);
	KUNIT_EXPECT_TRUE(test, take_job(test));
	EXPECT_EQ(jobs_of(test)->out.data[0], 'n');
}

static void retry_joins_the_newer_job(struct kunit *test)
{
	u64 token;

	put("a", "old");
	token = take_job(test);
	put("a", "new", .when_ns = HOUR);
	EXPECT_EQ(retry(token, SEC), 0);
	EXPECT_EQ(get(test, "a")->data[0], 'n');
	EXPECT_EQ(get(test, "a")->deadline_ns, SEC);
	EXPECT_EQ(get(test, "a")->attempts, 1);
	EXPECT_EQ(jobs_of(test)->bytes, 4);
}

static void parked_job_comes_back_by_its_token_unless_it_has_changed(struct kunit *test)
{
	u64 token;

	put("a", "x");
	retry(take_job(test), TICKWHEEL_NEVER);
	EXPECT_EQ(get(test, "a")->state, TICKWHEEL_JOB_PARKED);
	token = get(test, "a")->token;
	EXPECT_EQ(done(token), -ESTALE);
	put("a", "y", .when_ns = TICKWHEEL_NEVER);
	EXPECT_EQ(retry(token, 0), -ESTALE);
	EXPECT_EQ(retry(get(test, "a")->token, 0), 0);
	KUNIT_EXPECT_TRUE(test, take_job(test));
}

static void periodic_job_keeps_its_phase_and_count_through_retries(struct kunit *test)
{
	const struct tickwheel_job *out = &jobs_of(test)->out;

	put("a", "x", .when_ns = SEC, .interval_ns = 10 * SEC);
	advance_to(test, 22 * SEC);
	retry(take_job(test), 2 * SEC);
	EXPECT_EQ(out->count, 3);
	advance_to(test, 24 * SEC);
	retry(take_job(test), TICKWHEEL_NEVER);
	EXPECT_EQ(out->count, 3);
	EXPECT_EQ(out->attempts, 2);
	EXPECT_EQ(get(test, "a")->deadline_ns, 31 * SEC);
	EXPECT_EQ(get(test, "a")->attempts, 0);
}

static void cancel_keeps_a_run_from_being_retried(struct kunit *test)
{
	u64 token;

	put("a", "x", .interval_ns = SEC);
	token = take_job(test);
	EXPECT_EQ(tw_jobs_cancel(jobs_of(test), "a", 1, hash(test, "a")), 1);
	EXPECT_EQ(retry(token, 0), 0);
	EXPECT_EQ(tw_jobs_cancel(jobs_of(test), "a", 1, hash(test, "a")), -ENOENT);
}

static void lease_ends_at_its_tick_even_if_no_visit_has_come(struct kunit *test)
{
	u64 token;

	put("a", "x");
	token = take_as(test, taker_of(test), SEC);
	tw_wheel_set_time(&jobs_of(test)->wheel, SEC - 1);
	EXPECT_EQ(renew(token, MS + 1), 0);
	tw_wheel_set_time(&jobs_of(test)->wheel, SEC + MS);
	EXPECT_EQ(renew(token, SEC), -ESTALE);
	EXPECT_EQ(get(test, "a")->state, TICKWHEEL_JOB_DUE);
	EXPECT_EQ(jobs_of(test)->retries[TW_LEASE], 1);
}

static void put_many(struct kunit *test, u32 count, u64 step)
{
	char name[16];

	while (count--) {
		snprintf(name, sizeof(name), "%u", count);
		ASSERT_EQ(put(name, "", .when_ns = count * step, .flags = TICKWHEEL_ABSOLUTE), 0);
	}
}

static void death_gives_runs_back_a_slice_at_a_time(struct kunit *test)
{
	struct tw_taker *taker = kzalloc(sizeof(*taker), GFP_KERNEL);
	struct tw_jobs *jobs = jobs_of(test);
	u64 token, first = 0;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, taker);
	put_many(test, 3 * TW_SLICE, 0);
	while ((token = take_as(test, taker, 0)))
		first = first ?: token;
	tw_jobs_abandon(jobs, taker, TW_DEATH);
	EXPECT_EQ(tw_wheel_run(&jobs->wheel, true).visits, TW_SLICE);
	EXPECT_EQ(jobs->wheel.due, TW_SLICE);
	EXPECT_EQ(done(first), -ESTALE);
	advance_to(test, 0);
	EXPECT_EQ(jobs->retries[TW_DEATH], 3 * TW_SLICE);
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

static void table_keeps_short_chains_and_shrinks_to_its_last_name(struct kunit *test)
{
	struct tw_names *names = &jobs_of(test)->names;
	u32 longest = 0, i;

	put("kept", "", .when_ns = HOUR);
	put_many(test, 5000, 0);
	for (i = 0; i < names->used; i++) {
		u32 length = 0, at;

		for (at = tw_name_at(names, i)->bucket; at; at = tw_name_at(names, at)->chain)
			length++;
		longest = max(longest, length);
	}
	ASSERT_LE(longest, 24);

	for (i = 0; i < 5000; i++)
		ASSERT_EQ(done(take_job(test)), 0);
	KUNIT_EXPECT_TRUE(test, tw_jobs_oversized(jobs_of(test)));
	while (tw_names_shrink(names))
		;
	tw_names_free_pages(names, NULL);
	EXPECT_EQ(names->pages, 1);
	EXPECT_EQ(get(test, "kept")->deadline_ns, HOUR);
}

static void listing_shows_a_job_once_although_it_is_taken_meanwhile(struct kunit *test)
{
	struct tw_jobs *jobs = jobs_of(test);
	struct tw_taker *taker;
	u64 cursor = 0, token;

	put("a", "x");
	token = take_job(test);
	put("a", "y");
	KUNIT_ASSERT_TRUE(test, tw_jobs_list(jobs, &cursor, 0, &taker));
	EXPECT_EQ(jobs->out.data[0], 'y');
	done(token);
	take_job(test);
	KUNIT_EXPECT_FALSE(test, tw_jobs_list(jobs, &cursor, 0, &taker));
}

static void full_quota_refuses_a_new_job_and_takes_a_debounce(struct kunit *test)
{
	struct tw_quota *quota = &((struct fixture *)test->priv)->quota;

	jobs_of(test)->wheel.quota = quota;
	put("a", "1");
	atomic64_set(&quota->limit, atomic64_read(&quota->used));
	EXPECT_EQ(put("b", "1"), -ENOSPC);
	EXPECT_EQ(put("a", "2"), 1);
	done(take_job(test));
	EXPECT_EQ(atomic64_read(&quota->used), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(job_waits_is_due_runs_and_is_gone),
	KUNIT_CASE(put_debounces_up_to_the_longest_delay),
	KUNIT_CASE(put_during_a_run_is_run_after_it),
	KUNIT_CASE(retry_joins_the_newer_job),
	KUNIT_CASE(parked_job_comes_back_by_its_token_unless_it_has_changed),
	KUNIT_CASE(periodic_job_keeps_its_phase_and_count_through_retries),
	KUNIT_CASE(cancel_keeps_a_run_from_being_retried),
	KUNIT_CASE(lease_ends_at_its_tick_even_if_no_visit_has_come),
	KUNIT_CASE(death_gives_runs_back_a_slice_at_a_time),
	KUNIT_CASE(take_goes_by_deadline_however_the_jobs_came_due),
	KUNIT_CASE(table_keeps_short_chains_and_shrinks_to_its_last_name),
	KUNIT_CASE(listing_shows_a_job_once_although_it_is_taken_meanwhile),
	KUNIT_CASE(full_quota_refuses_a_new_job_and_takes_a_debounce),
	{}
};

struct kunit_suite tw_jobs_suite = {
	.name = "tickwheel_jobs",
	.init = jobs_init,
	.exit = fixture_exit,
	.test_cases = cases,
};
