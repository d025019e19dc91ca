// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Random calls on the manual clock, against the contract written out on a plain array. */
#include "fixture.h"
#include "jobs.h"

#define NAMES	24
#define STEPS	6000
#define NEVER	TICKWHEEL_NEVER

struct model_job {
	bool exists;
	uint32_t data, attempts;
	uint64_t deadline, interval, count;
};

static struct model_name {
	struct model_job waiting, run;
	bool at_once;		/* the deadline had passed when the job was last free to be taken */
	bool cancelled;
	uint64_t since, next, lease, token, stale;
} names[NAMES];

static struct tickwheel *tw;
static struct tickwheel_job job;
static uint64_t now, tick, seed, retries, takes;

static uint64_t draw(uint64_t bound)
{
	return random_below(&seed, bound);
}

static uint64_t draw_wait(void)
{
	return draw(4) ? draw(tick << draw(8)) : 0;
}

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t tick_of(uint64_t time)
{
	return time == NEVER ? UINT64_MAX : (time + tick - 1) / tick;
}

static const char *title(const struct model_name *name)
{
	static char text[8];

	snprintf(text, sizeof(text), "n%d", (int)(name - names));
	return text;
}

static bool is_due(const struct model_name *name)
{
	return name->waiting.exists && !name->run.exists &&
	       (name->at_once || tick_of(name->waiting.deadline) <= now / tick);
}

static void end_run(struct model_name *name)
{
	name->run.exists = false;
	name->stale = name->token;
	name->at_once = name->waiting.deadline <= now;
}

static void retry_run(struct model_name *name, uint64_t when, uint64_t since)
{
	struct model_job *waiting = &name->waiting;

	if (!name->cancelled && !waiting->exists) {
		*waiting = name->run;
		waiting->deadline = when;
		name->since = since;
	} else if (!name->cancelled && when != NEVER) {
		waiting->deadline = least(waiting->deadline, when);
		waiting->attempts = name->run.attempts;
		if (waiting->interval && name->run.interval)
			waiting->count += name->run.count;
	}
	retries++;
	end_run(name);
}

static void step_put(struct model_name *name)
{
	uint32_t data = draw(UINT32_MAX);
	uint64_t deadline = draw(8) ? now + draw_wait() : now - least(now, draw_wait());
	struct tickwheel_put arg = {
		.name = title(name),
		.data = &data,
		.data_size = sizeof(data),
		.when_ns = deadline,
		.interval_ns = draw(4) ? 0 : 1 + draw_wait(),
		.max_delay_ns = draw(3) ? 0 : draw_wait(),
		.flags = TICKWHEEL_ABSOLUTE | (draw(6) ? 0 : TICKWHEEL_IF_NEW),
	};

	assert_int_equal(tickwheel_job_put(tw, &arg), name->waiting.exists);
	if (name->waiting.exists && (arg.flags & TICKWHEEL_IF_NEW))
		return;
	if (!name->waiting.exists || name->waiting.deadline == NEVER)
		name->since = now;
	else if (arg.max_delay_ns)
		deadline = least(deadline, name->since + arg.max_delay_ns);
	name->waiting = (struct model_job) { true, data, 0, deadline, arg.interval_ns, 0 };
	name->next = deadline;
	name->at_once = deadline <= now;
}

static void assert_job_is(const struct model_job *model)
{
	assert_int_equal(job.data_size, sizeof(model->data));
	assert_memory_equal(job.data, &model->data, sizeof(model->data));
	assert_int_equal(job.deadline_ns, model->deadline);
	assert_int_equal(job.interval_ns, model->interval);
	assert_int_equal(job.attempts, model->attempts);
}

static void step_take(void)
{
	uint64_t lease = draw(2) ? 1 + draw_wait() : 0, earliest = UINT64_MAX;
	struct model_name *name;

	for (name = names; name < names + NAMES; name++)
		if (is_due(name))
			earliest = least(earliest, tick_of(name->waiting.deadline));
	if (!backend_flag())
		assert_int_equal(wheel_readable(tickwheel_fd(tw), 0), earliest != UINT64_MAX);
	assert_int_equal(tickwheel_job_take(tw, &job, lease, 0), earliest != UINT64_MAX);
	if (earliest == UINT64_MAX)
		return;

	name = &names[atoi(job.name + 1)];
	assert_true(is_due(name));
	assert_int_equal(tick_of(name->waiting.deadline), earliest);
	name->run = name->waiting;
	name->run.attempts++;
	for (; name->run.interval && name->next <= now; name->next += name->run.interval) {
		uint64_t skipped = (now - name->next) / name->run.interval;

		name->run.count += 1 + skipped;
		name->next += skipped * name->run.interval;
	}
	name->run.count = name->run.interval && name->run.count ? name->run.count : 1;
	assert_job_is(&name->run);
	assert_int_equal(job.count, name->run.count);
	name->run.count = least(name->run.count, UINT32_MAX);

	name->waiting = (struct model_job) {
		!!name->run.interval, name->run.data, 0, name->next, name->run.interval, 0
	};
	name->since = now;
	name->cancelled = false;
	name->lease = lease ? now + lease : NEVER;
	name->token = job.token;
	takes++;
}

static void step_end(struct model_name *name, uint64_t how)
{
	bool fresh = name->run.exists && draw(8);
	uint64_t wait = draw(8) ? draw_wait() : NEVER;
	int expected = fresh ? 0 : -ESTALE;

	job.token = fresh ? name->token : name->stale;
	if (how == 0) {
		assert_int_equal(tickwheel_job_done(tw, &job), expected);
		if (fresh)
			end_run(name);
	} else if (how == 1) {
		assert_int_equal(tickwheel_job_retry(tw, &job, wait, 0), expected);
		if (fresh)
			retry_run(name, wait == NEVER ? NEVER : now + wait, now);
	} else {
		assert_int_equal(tickwheel_job_renew(tw, &job, wait), expected);
		if (fresh)
			name->lease = wait && wait != NEVER ? now + wait : NEVER;
	}
	name->waiting.count = least(name->waiting.count, UINT32_MAX);
}

static void step_cancel(struct model_name *name)
{
	int expected = name->run.exists ? 1 : name->waiting.exists ? 0 : -ENOENT;

	assert_int_equal(tickwheel_job_cancel(tw, title(name)), expected);
	name->waiting.exists = false;
	name->cancelled = true;
}

static void step_advance(void)
{
	now += draw_wait();
	handle_advance_to(tw, now);
	for (struct model_name *name = names; name < names + NAMES; name++) {
		if (name->run.exists && tick_of(name->lease) <= now / tick)
			retry_run(name, name->lease, name->lease);
		name->waiting.count = least(name->waiting.count, UINT32_MAX);
	}
}

static void step_audit(void)
{
	uint64_t cursor = 0, counts[TICKWHEEL_JOB_PARKED + 1] = {}, unlisted = 0;
	struct tickwheel_job_info info = job_info(tw);

	for (int i = 0; i < NAMES; i++)
		unlisted += names[i].waiting.exists + names[i].run.exists;
	for (; tickwheel_job_list(tw, &cursor, &job, 1) == 1; unlisted--) {
		const struct model_name *name = &names[atoi(job.name + 1)];
		bool run = job.state == TICKWHEEL_JOB_RUNNING;

		assert_true(run ? name->run.exists : name->waiting.exists);
		assert_job_is(run ? &name->run : &name->waiting);
		assert_int_equal(job.state == TICKWHEEL_JOB_DUE, !run && is_due(name));
		counts[job.state]++;
	}
	assert_int_equal(unlisted, 0);
	assert_int_equal(info.waiting, counts[TICKWHEEL_JOB_WAITING]);
	assert_int_equal(info.due, counts[TICKWHEEL_JOB_DUE]);
	assert_int_equal(info.running, counts[TICKWHEEL_JOB_RUNNING]);
	assert_int_equal(info.parked, counts[TICKWHEEL_JOB_PARKED]);
	assert_int_equal(info.retries_asked + info.retries_lease, retries);
}

static void run_model(uint64_t tick_ns, uint32_t slots, uint32_t levels)
{
	memset(names, 0, sizeof(names));
	now = 0;
	retries = 0;
	takes = 0;
	tick = tick_ns;
	seed = random_seed() + tick_ns;
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL, .tick_ns = tick,
			 .slots = slots, .levels = levels);

	for (int step = 0; step < STEPS; step++) {
		struct model_name *name = &names[draw(NAMES)];
		uint64_t choice = draw(64);

		if (choice < 16)
			step_put(name);
		else if (choice < 30)
			step_take();
		else if (choice < 52)
			step_end(name, choice % 3);
		else if (choice < 55)
			step_cancel(name);
		else if (choice < 63)
			step_advance();
		else
			step_audit();
	}
	assert_at_least(takes, STEPS / 20);
	assert_at_least(retries, STEPS / 50);
	tickwheel_close(tw);
}

TEST(the_default_wheel_agrees_with_the_model)
{
	run_model(MSEC, 0, 0);
}

TEST(so_do_a_hashed_wheel_and_one_that_cascades_often)
{
	run_model(10007, 4, 1);
	run_model(SEC, 2, 5);
}

TEST_MAIN()
