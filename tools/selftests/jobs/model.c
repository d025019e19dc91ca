// SPDX-License-Identifier: GPL-2.0
// runs: local served kernels
/*
 * Random calls on the manual clock, checked in two ways. A model of the contract predicts
 * each result. Apart from it, a record of each put checks the promises themselves:
 *
 *  - Its data is never taken before its deadline.
 *  - Its attempts equal its failures.
 *  - It is run to success, parked, cancelled, or replaced by a later put.
 */
#include "fixture.h"
#include "jobs.h"

#define NAMES	24
#define STEPS	8000
#define NEVER	TICKWHEEL_NEVER

/* A job's data is the number of its put in this array. */
static struct record {
	uint64_t not_before;
	uint32_t failures;
	uint32_t name;
	bool periodic;
	bool settled;
} records[STEPS + 1];
static uint32_t last_put;

struct model_job {
	bool exists;
	uint32_t data, attempts;
	uint64_t deadline, interval, count;
};

static struct model_name {
	struct model_job newest, older;
	bool running;		/* the older job is a run */
	bool joins;		/* the newest job is that run's next period */
	bool under_way;		/* the newest job is periodic, and has run */
	bool cancelled;
	uint64_t filed;		/* the last time at which the wheel looked at the deadlines */
	uint64_t since, next, lease, started, token, stale;
	uint64_t failed_at;
	uint32_t cause;
} names[NAMES];

static struct tickwheel *tw;
static struct tickwheel_job job;
static struct tickwheel_job_info counters;
static uint64_t now, tick, seed;

static uint64_t draw(uint64_t bound)
{
	return random_below(&seed, bound);
}

static uint64_t draw_wait(void)
{
	return draw(4) ? draw(tick << draw(8)) : 0;
}

static uint64_t draw_time(void)
{
	return draw(8) ? now + draw_wait() : NEVER;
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

static struct record *record_of(const struct tickwheel_job *of)
{
	uint32_t number;

	assert_int_equal(of->data_size, sizeof(number));
	memcpy(&number, of->data, sizeof(number));
	return &records[number];
}

static bool is_parked(const struct model_job *model)
{
	return model->exists && model->deadline == NEVER;
}

static bool has_come(const struct model_name *name, const struct model_job *model)
{
	return model->exists && !name->running &&
	       (model->deadline <= name->filed || tick_of(model->deadline) <= now / tick);
}

static struct model_job *first_job(struct model_name *name)
{
	return name->older.exists ? &name->older : &name->newest;
}

static void supersede(struct model_name *name)
{
	if (name->older.exists && has_come(name, &name->newest)) {
		name->older.exists = false;
		counters.superseded++;
	}
}

/* The jobs of a name have changed. */
static void refile(struct model_name *name)
{
	name->filed = now;
	supersede(name);
	if (!name->newest.exists && !name->older.exists)
		name->cause = 0;
}

/* All earlier puts of the name are cancelled, or may be replaced. */
static void settle_puts(const struct model_name *name)
{
	for (uint32_t i = 1; i <= last_put; i++)
		records[i].settled |= &names[records[i].name] == name;
}

static int return_run(struct model_name *name, uint64_t when, uint64_t ended)
{
	int outcome = when == NEVER ? TICKWHEEL_END_PARKED : TICKWHEEL_END_WAITS;
	struct model_job *newest = &name->newest, *run = &name->older;

	run->deadline = when;
	run->exists = false;
	if (name->cancelled) {
		outcome = TICKWHEEL_END_CANCELLED;
	} else if (name->joins && when == NEVER) {
		outcome = TICKWHEEL_END_SKIPPED;
		counters.skipped++;
	} else if (name->joins) {
		newest->deadline = least(newest->deadline, when);
		newest->attempts = run->attempts;
		newest->count = least(newest->count + run->count, UINT32_MAX);
	} else if (newest->exists) {
		*run = (struct model_job) { true, run->data, run->attempts, when, 0, 0 };
		outcome = newest->deadline <= now ? TICKWHEEL_END_SUPERSEDED : outcome;
	} else {
		*newest = (struct model_job) { true, run->data, run->attempts, when, 0, 0 };
		name->since = ended;
	}
	name->running = false;
	name->stale = name->token;
	refile(name);
	return outcome;
}

static int fail_run(struct model_name *name, uint64_t when, uint64_t ended, uint32_t cause)
{
	records[name->older.data].failures++;
	if (!name->cancelled) {
		name->cause = cause;
		name->failed_at = ended;
	}
	return return_run(name, when, ended);
}

/* A periodic job is often declared again as it is. */
static void draw_put(const struct model_name *name, struct tickwheel_put *arg)
{
	arg->when_ns = draw(8) ? draw_time() : now - least(now, draw_wait());
	arg->interval_ns = draw(4) ? 0 : 1 + draw_wait();
	arg->max_delay_ns = draw(3) ? 0 : draw_wait();
	arg->flags = TICKWHEEL_ABSOLUTE | (draw(5) ? 0 : TICKWHEEL_IF_NEW);
	if (name->newest.interval && (arg->flags & TICKWHEEL_IF_NEW) && draw(4)) {
		arg->interval_ns = name->newest.interval;
		if (name->next != NEVER && draw(4))
			arg->when_ns = name->next + draw(2) * arg->interval_ns;
	}
}

/* Returns how many whole periods pass before a job that is put for @time starts. */
static uint64_t periods_before(uint64_t time, uint64_t interval)
{
	return time > now ? (time - now - 1) / interval : 0;
}

static bool starts_same(const struct model_name *name, uint64_t start)
{
	uint64_t ahead = periods_before(name->next, name->newest.interval);
	uint64_t wanted = periods_before(start, name->newest.interval);
	uint64_t taken = name->newest.count ?: start <= now;

	return (start <= now && name->under_way) || (wanted <= ahead && ahead - wanted <= taken);
}

static bool declares_same(const struct model_name *name, const struct tickwheel_put *arg)
{
	return arg->interval_ns == name->newest.interval &&
	       (!arg->when_ns || arg->when_ns == NEVER ||
		(arg->when_ns % arg->interval_ns == name->next % arg->interval_ns &&
		 starts_same(name, arg->when_ns)));
}

static void step_put(struct model_name *name)
{
	uint32_t data = last_put + 1;
	struct tickwheel_put arg = { .name = title(name), .data = &data, .data_size = 4 };
	bool waits = name->newest.exists && !is_parked(&name->newest), keeps;
	uint64_t deadline;

	draw_put(name, &arg);
	assert_int_equal(tickwheel_job_put(tw, &arg), name->newest.exists);
	keeps = waits && (arg.flags & TICKWHEEL_IF_NEW);
	if (keeps && !arg.interval_ns)
		return;

	settle_puts(name);
	records[++last_put] = (struct record) { .name = name - names, .periodic = arg.interval_ns };
	if (keeps && declares_same(name, &arg)) {
		name->newest.data = data;
		return;
	}
	deadline = arg.when_ns;
	if (!waits)
		name->since = now;
	else if (arg.max_delay_ns)
		deadline = least(deadline, name->since + arg.max_delay_ns);
	records[data].not_before = deadline;
	name->newest = (struct model_job) { true, data, 0, deadline, arg.interval_ns, 0 };
	name->older.exists = name->running;
	name->next = deadline;
	name->under_way = false;
	name->joins = false;
	refile(name);
}

static void assert_job_is(const struct model_job *model)
{
	assert_int_equal(record_of(&job) - records, model->data);
	assert_int_equal(job.deadline_ns, model->deadline);
	assert_int_equal(job.interval_ns, model->interval);
	assert_int_equal(job.attempts, model->attempts);
}

/* The newest job begins to run, and if it is periodic leaves its next period behind. */
static void promote(struct model_name *name)
{
	struct model_job *run = &name->older;
	uint64_t periods;

	*run = name->newest;
	name->newest.exists = false;
	if (!run->interval)
		return;
	periods = name->next <= now ? 1 + (now - name->next) / run->interval : 0;
	name->next += periods * run->interval;
	run->count = run->count + periods ?: 1;
	name->newest = (struct model_job) { true, run->data, 0, name->next, run->interval, 0 };
	name->since = now;
	name->joins = true;
	name->under_way = true;
}

/* Returns the name that was taken, or NULL. */
static struct model_name *step_take(uint64_t lease)
{
	uint64_t earliest = UINT64_MAX;
	struct model_name *name;

	for (name = names; name < names + NAMES; name++)
		if (has_come(name, first_job(name)))
			earliest = least(earliest, tick_of(first_job(name)->deadline));
	if (!backend_flag())
		assert_int_equal(wheel_readable(tickwheel_fd(tw), 0), earliest != UINT64_MAX);
	assert_int_equal(tickwheel_job_take(tw, &job, lease, 0), earliest != UINT64_MAX);
	if (earliest == UINT64_MAX)
		return NULL;

	assert_at_least(now, record_of(&job)->not_before);
	if (!record_of(&job)->periodic)
		assert_int_equal(job.attempts, record_of(&job)->failures + 1);

	name = &names[atoi(job.name + 1)];
	assert_true(has_come(name, first_job(name)));
	assert_int_equal(tick_of(first_job(name)->deadline), earliest);
	name->joins = false;
	if (!name->older.exists)
		promote(name);
	name->older.attempts++;
	assert_job_is(&name->older);
	assert_int_equal(job.count, name->older.count ?: 1);
	name->older.count = least(name->older.count, UINT32_MAX);
	name->running = true;
	name->cancelled = false;
	name->started = now;
	name->lease = lease ? now + lease : NEVER;
	name->token = job.token;
	counters.takes++;
	return name;
}

static void finish_run(struct model_name *name)
{
	job.token = name->token;
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	records[name->older.data].settled = true;
	name->older.exists = false;
	name->running = false;
	name->stale = name->token;
	name->cause = 0;
	refile(name);
}

static void step_end(struct model_name *name)
{
	uint64_t when = draw_time(), lease = draw_wait(), how = draw(4);

	job.token = name->stale;
	assert_int_equal(tickwheel_job_done(tw, &job), -ESTALE);
	assert_int_equal(tickwheel_job_retry(tw, &job, 0, 0), -ESTALE);
	if (!name->running)
		return;

	job.token = name->token;
	if (how == 0) {
		finish_run(name);
	} else if (how == 1) {
		assert_int_equal(tickwheel_job_retry_for(tw, &job, "why", when, TICKWHEEL_ABSOLUTE),
				 fail_run(name, when, now, TICKWHEEL_CAUSE_ASKED));
		counters.retries_asked++;
	} else if (how == 2) {
		name->older.attempts--;
		assert_int_equal(tickwheel_job_snooze(tw, &job, when, TICKWHEEL_ABSOLUTE),
				 return_run(name, when, now));
		counters.snoozes++;
	} else {
		assert_int_equal(tickwheel_job_renew(tw, &job, lease), 0);
		name->lease = lease ? now + lease : NEVER;
	}
}

static void step_cancel(struct model_name *name)
{
	int expected = name->running ? 1 : name->newest.exists ? 0 : -ENOENT;

	assert_int_equal(tickwheel_job_cancel(tw, title(name)), expected);
	settle_puts(name);
	name->newest.exists = false;
	name->older.exists = name->running;
	name->cancelled = true;
	name->joins = false;
	refile(name);
}

/* An operator gives a job a time, and with that may make it earlier than its put said. */
static void set_deadline(struct model_name *name, struct model_job *model, uint64_t when)
{
	if (model == &name->newest && is_parked(model)) {
		name->since = now;
		name->next = name->next == NEVER ? when : name->next;
	}
	model->deadline = when;
	records[model->data].not_before = least(records[model->data].not_before, when);
	refile(name);
}

static void forget_attempts(struct model_job *model)
{
	model->attempts = 0;
	records[model->data].failures = 0;
}

static void step_move(struct model_name *name)
{
	struct model_job *model = &name->newest;
	uint64_t when = draw_time();

	assert_int_equal(tickwheel_job_move(tw, title(name), when, TICKWHEEL_ABSOLUTE),
			 model->exists ? 0 : name->running ? -EBUSY : -ENOENT);
	if (!model->exists)
		return;
	if (is_parked(model)) {
		forget_attempts(model);
	} else if (model->interval && !model->count && model->deadline == name->next &&
		   when != NEVER) {
		model->count = 1;
		name->next += model->interval;
	}
	name->joins = false;
	set_deadline(name, model, when);
}

static void step_rerun(struct model_name *name)
{
	struct model_job *model = name->running ? &name->newest : first_job(name);
	int expected = is_parked(model) || model->attempts ? 0 : model->interval ? 1 : -EALREADY;

	if (expected == 1 && model->count && model->deadline > now)
		expected = -EALREADY;
	if (name->running && !name->joins)
		expected = -EBUSY;
	else if (!model->exists)
		expected = -ENOENT;
	assert_int_equal(tickwheel_job_rerun(tw, title(name), 0, 0), expected);
	if (expected < 0)
		return;
	forget_attempts(model);
	set_deadline(name, model, least(model->deadline, now));
}

static void step_advance(uint64_t wait)
{
	now += wait;
	handle_advance_to(tw, now);
	for (struct model_name *name = names; name < names + NAMES; name++) {
		if (name->running && tick_of(name->lease) <= now / tick) {
			fail_run(name, name->lease, name->lease, TICKWHEEL_CAUSE_LEASE);
			counters.retries_lease++;
		}
		supersede(name);
	}
}

static void audit_failure(const struct model_name *name)
{
	bool exists = name->newest.exists || name->running;
	struct tickwheel_job_failure failure;

	assert_int_equal(tickwheel_job_get_failure(tw, title(name), &failure),
			 exists ? !!name->cause : -ENOENT);
	if (!name->cause)
		return;
	assert_int_equal(failure.cause, name->cause);
	assert_int_equal(failure.time_ns, name->failed_at);
	assert_string_equal(failure.reason,
			    name->cause == TICKWHEEL_CAUSE_ASKED ? "why" : "the lease ended");
}

static void step_audit(void)
{
	uint64_t cursor = 0, counts[TICKWHEEL_JOB_PARKED + 1] = {}, unlisted = 0;
	uint64_t failing = 0, oldest_run = now;
	struct tickwheel_job_info info = job_info(tw);

	for (struct model_name *name = names; name < names + NAMES; name++) {
		unlisted += name->newest.exists + name->older.exists;
		failing += !!name->cause;
		oldest_run = name->running ? least(oldest_run, name->started) : oldest_run;
		audit_failure(name);
	}
	for (; tickwheel_job_list(tw, &cursor, &job, 1) == 1; unlisted--) {
		struct model_name *name = &names[atoi(job.name + 1)];
		bool older = job.state == TICKWHEEL_JOB_RUNNING || job.flags & TICKWHEEL_JOB_OLDER;
		const struct model_job *model = older ? &name->older : &name->newest;

		assert_true(model->exists);
		assert_job_is(model);
		assert_int_equal(job.state == TICKWHEEL_JOB_DUE,
				 model == first_job(name) && has_come(name, model));
		counts[job.state]++;
	}
	assert_int_equal(unlisted, 0);
	assert_int_equal(info.waiting, counts[TICKWHEEL_JOB_WAITING]);
	assert_int_equal(info.due, counts[TICKWHEEL_JOB_DUE]);
	assert_int_equal(info.running, counts[TICKWHEEL_JOB_RUNNING]);
	assert_int_equal(info.parked, counts[TICKWHEEL_JOB_PARKED]);
	assert_int_equal(info.failing, failing);
	assert_int_equal(info.oldest_run_ns, now - oldest_run);
	assert_int_equal(info.retries_asked, counters.retries_asked);
	assert_int_equal(info.retries_lease, counters.retries_lease);
	assert_int_equal(info.snoozes, counters.snoozes);
	assert_int_equal(info.superseded, counters.superseded);
	assert_int_equal(info.skipped, counters.skipped);
}

/* Let every job that can run succeed. Each put that is then unaccounted for must be parked. */
static void assert_no_put_is_lost(void)
{
	struct model_name *name;
	uint64_t cursor = 0;

	for (name = names; name < names + NAMES; name++)
		if (name->running)
			finish_run(name);
	step_advance(tick << 9);
	while ((name = step_take(0)))
		finish_run(name);
	while (tickwheel_job_list(tw, &cursor, &job, 1) == 1)
		record_of(&job)->settled |= job.state == TICKWHEEL_JOB_PARKED;
	for (uint32_t i = 1; i <= last_put; i++)
		assert_true(records[i].settled);
}

static void step(void)
{
	struct model_name *name = &names[draw(NAMES)];
	uint64_t choice = draw(64);

	if (choice < 14)
		step_put(name);
	else if (choice < 28)
		step_take(draw(2) ? 1 + draw_wait() : 0);
	else if (choice < 48)
		step_end(name);
	else if (choice < 50)
		step_cancel(name);
	else if (choice < 53)
		step_move(name);
	else if (choice < 56)
		step_rerun(name);
	else if (choice < 63)
		step_advance(draw_wait());
	else
		step_audit();
}

static void run_model(uint64_t tick_ns, uint32_t slots, uint32_t levels)
{
	memset(names, 0, sizeof(names));
	memset(&counters, 0, sizeof(counters));
	now = 0;
	last_put = 0;
	tick = tick_ns;
	seed = random_seed() + tick_ns;
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL, .tick_ns = tick,
			 .slots = slots, .levels = levels);

	for (int i = 0; i < STEPS; i++)
		step();
	assert_at_least(counters.takes, STEPS / 20);
	assert_at_least(counters.snoozes, STEPS / 200);
	assert_at_least(counters.superseded, STEPS / 200);
	assert_no_put_is_lost();
	tickwheel_close(tw);
}

TEST(the_default_wheel_agrees_with_the_model_and_keeps_its_promises)
{
	run_model(MSEC, 0, 0);
}

TEST(a_hashed_wheel_and_one_that_cascades_often_agree_with_the_model)
{
	run_model(10007, 4, 1);
	run_model(SEC, 2, 5);
}

TEST_MAIN()
