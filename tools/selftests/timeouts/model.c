// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/*
 * Tests timeouts against a model, which is a plain array. Objects on the heap start, stop and
 * free one another at random. A timeout is due at its tick, or as soon as one with a later
 * deadline is started overdue.
 */
#include "probe.h"

#define CROWD		1500
#define MODEL_STEPS	300

struct object {
	struct tickwheel_timeout timeout;
	int number;
};

static struct modelled {
	struct object *object;
	uint64_t deadline;
	uint64_t started;	/* the number of its start; 0 if it is not active */
} model[CROWD];
static uint64_t seed, starts, starts_before_call, callbacks, due_by, now;

static struct modelled *model_of(struct tickwheel_timeout *timeout)
{
	return &model[TICKWHEEL_OWNER(timeout, struct object, timeout)->number];
}

/*
 * Returns the timeout that must run next, of those that are due @by then and whose start is
 * numbered @latest or less.
 */
static struct modelled *model_next(uint64_t latest, uint64_t by)
{
	struct modelled *next = NULL;

	for (struct modelled *one = model; one < model + CROWD; one++) {
		if (!one->started || one->started > latest || one->deadline > by)
			continue;
		if (!next || one->deadline < next->deadline ||
		    (one->deadline == next->deadline && one->started < next->started))
			next = one;
	}
	return next;
}

static void object_free(struct modelled *one)
{
	if (one->object)
		tickwheel_timeout_release(rig.loop, &one->object->timeout);
	free(one->object);
	*one = (struct modelled) { 0 };
}

static void check_and_meddle(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout);

static void meddle(struct modelled *one)
{
	uint64_t choice = random_below(&seed, 8);

	if (!choice)
		return object_free(one);
	if (!one->object) {
		one->object = malloc(sizeof(*one->object));
		assert_non_null(one->object);
		one->object->number = one - model;
		assert_false(tickwheel_timeout_init(rig.loop, &one->object->timeout,
						    check_and_meddle));
	}
	assert_int_equal(tickwheel_timeout_deadline(rig.loop, &one->object->timeout),
			 one->started ? one->deadline : TICKWHEEL_NEVER);
	if (choice == 1) {
		tickwheel_timeout_stop(rig.loop, &one->object->timeout);
		one->started = 0;
		return;
	}
	/* Deadlines are coarse, so that many are equal. A tenth of them are already past. */
	one->deadline = now - 4 * MSEC + random_below(&seed, 160) * MSEC / 4;
	one->started = ++starts;
	if (one->deadline <= tickwheel_timeouts_now(rig.loop) && one->deadline > due_by)
		due_by = one->deadline;
	tickwheel_timeout_start_at(rig.loop, &one->object->timeout, one->deadline);
}

static void check_and_meddle(struct tickwheel_timeouts *loop UNUSED,
			     struct tickwheel_timeout *timeout)
{
	struct modelled *one = model_of(timeout);

	assert_ptr_equal(one, model_next(starts_before_call, due_by));
	one->started = 0;
	callbacks++;
	meddle(random_below(&seed, 2) ? one : &model[random_below(&seed, CROWD)]);
}

static void assert_walk_matches_model(void)
{
	struct tickwheel_timeout *timeout;
	size_t active = 0, walked = 0;
	uint32_t cursor = 0;

	for (int i = 0; i < CROWD; i++)
		active += !!model[i].started;
	for (; (timeout = tickwheel_timeouts_walk(rig.loop, &cursor)); walked++)
		assert_true(model_of(timeout)->started);
	assert_int_equal(walked, active);
	assert_int_equal(tickwheel_timeouts_count(rig.loop), active);
}

static void assert_next_is_in_time(void)
{
	struct modelled *first = model_next(UINT64_MAX, TICKWHEEL_NEVER);

	assert_non_null(first);
	assert_at_most(tickwheel_timeouts_next(rig.loop),
		       (first->deadline + MSEC - 1) / MSEC * MSEC);
}

/* A local wheel that is handed the time needs no manual clock. */
static int run_after(uint64_t ns, size_t most, unsigned int flags)
{
	now += ns;
	if (flags & TICKWHEEL_CLOCK_MANUAL)
		handle_advance(rig.tw, ns);
	if (flags & TICKWHEEL_DRIVEN)
		return tickwheel_timeouts_run_at(rig.loop, now, most);
	return tickwheel_timeouts_run(rig.loop, most, 0);
}

static void match_model(unsigned int flags)
{
	seed = random_seed();
	rig_open(.flags = flags, .slots = 4, .levels = 2);
	now = tickwheel_timeouts_now(rig.loop);
	due_by = 0;
	callbacks = 0;
	assert_int_equal(run_after(SEC - now % MSEC, 1, flags), 0);
	for (int i = 0; i < CROWD; i++)
		meddle(&model[i]);
	for (int step = 0; step < MODEL_STEPS; step++) {
		size_t most = step % 100 == 50 ? SIZE_MAX : random_below(&seed, 40);
		uint64_t ns = random_below(&seed, 5) * MSEC / 4, tick = (now + ns) / MSEC * MSEC;
		uint64_t before = callbacks;
		int more;

		due_by = due_by > tick ? due_by : tick;
		starts_before_call = starts;
		more = run_after(ns, most, flags);
		assert_int_equal(more, !!model_next(UINT64_MAX, more ? due_by : tick));
		assert_at_most(callbacks - before, most);
		assert_true(callbacks - before == most || !model_next(starts_before_call, tick));
		for (int i = 0; i < 3; i++)
			meddle(&model[random_below(&seed, CROWD)]);
		if (flags & TICKWHEEL_DRIVEN)
			assert_next_is_in_time();
		if (step % 20 == 0)
			assert_walk_matches_model();
	}
	assert_at_least(callbacks, CROWD);
	for (int i = 0; i < CROWD; i++)
		object_free(&model[i]);
}

TEST(callbacks_that_start_stop_and_free_at_random_match_a_model)
{
	match_model(TICKWHEEL_CLOCK_MANUAL);
}

TEST(random_callbacks_in_a_driven_loop_match_a_model)
{
	match_model(TICKWHEEL_CLOCK_MANUAL | TICKWHEEL_DRIVEN);
}

TEST(random_callbacks_match_a_model_when_a_real_clocks_time_is_handed_in)
{
	match_model(TICKWHEEL_LOCAL | TICKWHEEL_DRIVEN);
}

TEST_MAIN()
