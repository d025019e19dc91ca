// SPDX-License-Identifier: GPL-2.0
/*
 * Random calls on a job wheel, mixed with the steps of a reader that applies each change to an
 * array. Whenever the reader has caught up, the array must hold what a listing shows.
 */
#include <linux/prandom.h>

#include "job_client.h"

#define NAMES	12
#define CAP	8
#define SEEDS	16
#define STEPS	600

/* A name is one letter, and so is each job's data. */
struct copy {
	bool present;
	struct tickwheel_name_change change;
	char data, older_data;
};

static struct model {
	struct rnd_state random;
	struct copy read[NAMES];
	struct copy written[NAMES];
	struct {
		u64 token;
		u64 deadline;
	} runs[NAMES];
	bool in_round;
	bool notified;
} model;

static u32 draw(u32 bound)
{
	return prandom_u32_state(&model.random) % bound;
}

static void note_notice(struct tw_jobs *jobs)
{
	model.notified = true;
}

static void apply(struct kunit *test, const struct tickwheel_name_change *change)
{
	struct copy *copy = &model.read[change->bytes[0] - 'a'];
	u32 known = 0, i;

	copy->present = change->head.type == TICKWHEEL_CHANGE_NAME;
	memcpy(&copy->change, change, sizeof(*change));
	copy->data = change->bytes[1];
	copy->older_data = change->bytes[2];
	for (i = 0; i < NAMES; i++)
		known += model.read[i].present;
	ASSERT_LE(known, CAP);
}

/* Like the real reader, this one begins a round only if it was notified. */
static void step_reader(struct kunit *test)
{
	static u64 buffer[TICKWHEEL_CHANGE_MAX / sizeof(u64)];
	struct tw_jobs *jobs = jobs_of(test);
	u32 size;

	if (!model.in_round) {
		model.in_round = model.notified;
		model.notified = false;
		if (model.in_round)
			tw_feed_begin_round(jobs);
		return;
	}
	tw_feed_read(jobs, buffer, sizeof(buffer), 0, &size);
	if (size) {
		apply(test, (void *)buffer);
		return;
	}
	tw_feed_acknowledge(jobs);
	memcpy(model.written, model.read, sizeof(model.read));
	model.in_round = false;
}

/* What was read in a round that fails may or may not be on the disk. */
static void fail_round(struct kunit *test)
{
	tw_feed_rewind(jobs_of(test));
	if (draw(2))
		memcpy(model.read, model.written, sizeof(model.read));
	model.notified |= model.in_round;
	model.in_round = false;
}

static int end_run(struct kunit *test, u32 number, u64 when, u32 flags)
{
	struct tickwheel_job_end end = { model.runs[number].token, when, .flags = flags };

	return tw_jobs_end(jobs_of(test), &end, NULL, 0);
}

static void step_wheel(struct kunit *test)
{
	u32 number = draw(NAMES);
	char name[] = { 'a' + number, '\0' }, data[] = { 'A' + draw(26), '\0' };
	struct tickwheel_job_move move = { .when_ns = draw(4) * SEC };
	struct tw_jobs *jobs = jobs_of(test);

	switch (draw(12)) {
	case 0 ... 2:
		put(name, data, .when_ns = move.when_ns, .interval_ns = draw(4) ? 0 : 2 * SEC,
		    .flags = draw(4) ? 0 : TICKWHEEL_IF_NEW);
		break;
	case 3:
		cancel(name);
		break;
	case 4:
		tw_jobs_move(jobs, key_of(test, name), &move, 0);
		break;
	case 5 ... 6:
		if (!take_as(test, worker_of(test), draw(2) * 3 * SEC))
			break;
		model.runs[jobs->out.name[0] - 'a'].token = jobs->out.token;
		model.runs[jobs->out.name[0] - 'a'].deadline = jobs->out.deadline_ns;
		break;
	case 7 ... 8:
		done(model.runs[number].token);
		break;
	case 9:
		end_run(test, number, draw(4) ? move.when_ns : TICKWHEEL_NEVER, 0);
		break;
	case 10:
		tw_jobs_shrink(jobs);
		break;
	default:
		advance_to(test, jobs->wheel.now + SEC);
	}
}

static void check_newest(struct kunit *test, const struct copy *copy,
			 const struct tickwheel_job *job)
{
	const struct tickwheel_name_change *change = &copy->change;
	u64 now = jobs_of(test)->wheel.now, next = change->next_ns, count = change->count;

	ASSERT_EQ(copy->present, true);
	ASSERT_EQ(copy->data, job->data[0]);
	ASSERT_EQ(change->deadline_ns, job->deadline_ns);
	ASSERT_EQ(change->attempts, job->attempts);
	ASSERT_EQ(change->interval_ns, job->interval_ns);
	ASSERT_EQ(!change->cause, !(job->flags & TICKWHEEL_JOB_FAILED));
	/* A pair whose newer job is due loses its older one, here as in a replay. */
	ASSERT_EQ((change->flags & TICKWHEEL_CHANGE_HAS_OLDER) && change->deadline_ns > now,
		  !!(job->flags & TICKWHEEL_JOB_NEWER));
	if (!job->interval_ns)
		return;
	for (; next <= now; next += job->interval_ns)
		count++;
	ASSERT_EQ(next, job->next_ns);
	ASSERT_EQ(count, job->count);
}

static void check_older(struct kunit *test, const struct copy *copy,
			const struct tickwheel_job *job)
{
	ASSERT_EQ(copy->older_data, job->data[0]);
	ASSERT_EQ(copy->change.older_deadline_ns, job->deadline_ns);
	ASSERT_EQ(copy->change.older_attempts, job->attempts);
}

/* The feed shows a run as if it were snoozed, so we snooze all runs after the last read. */
static void check(struct kunit *test)
{
	struct tw_jobs *jobs = jobs_of(test);
	const struct tickwheel_job *job = &jobs->out;
	struct tw_worker *worker;
	u32 known = 0, i;
	u64 cursor = 0;

	while (model.in_round || model.notified)
		step_reader(test);
	for (i = 0; i < NAMES; i++) {
		end_run(test, i, model.runs[i].deadline, TICKWHEEL_SNOOZE | TICKWHEEL_ABSOLUTE);
		known += model.written[i].present;
	}
	ASSERT_EQ(known, jobs->wheel.live);
	while (tw_jobs_list(jobs, &cursor, 0, &worker)) {
		if (job->flags & TICKWHEEL_JOB_OLDER)
			check_older(test, &model.written[job->name[0] - 'a'], job);
		else
			check_newest(test, &model.written[job->name[0] - 'a'], job);
	}
}

static void applying_the_changes_gives_the_wheels_state(struct kunit *test)
{
	u32 seed, step;

	for (seed = 1; seed <= SEEDS; seed++) {
		memset(&model, 0, sizeof(model));
		prandom_seed_state(&model.random, seed);
		new_wheel_as(test, &tw_jobs_kind, (struct tickwheel_setup) { .max_timers = CAP });
		jobs_of(test)->feed.notify = note_notice;
		for (step = 1; step <= STEPS; step++) {
			step_wheel(test);
			if (draw(2))
				step_reader(test);
			if (!draw(20))
				fail_round(test);
			if (step % 60 == 0)
				check(test);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(applying_the_changes_gives_the_wheels_state),
	{}
};

struct kunit_suite tw_feed_model_suite = {
	.name = "tickwheel_feed_model",
	.init = fixture_init,
	.exit = fixture_exit,
	.test_cases = cases,
};
