// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of the library's tickwheel_loop calls, which buffer events and run callbacks for ids. */
#include "fixture.h"

#define MODEL_TIMERS	1100
#define MODEL_STEPS	12

static struct tickwheel *tw;
static struct tickwheel_loop *loop;

static void free_loop(void *object, size_t size UNUSED)
{
	tickwheel_loop_free(object);
}

static void start(uint64_t max_timers)
{
	tw = handle_open_manual(.max_timers = max_timers);
	assert_int_equal(tickwheel_loop_new(tw, &loop), 0);
	release_at_end(free_loop, loop, 0);
}

#define CALLBACK(name)								\
	static void name(struct tickwheel_loop *from UNUSED,	\
			 const struct tickwheel_event *event UNUSED, void *arg)

CALLBACK(count)
{
	assert_ptr_equal(from, loop);
	*(int *)arg += event->count;
}

static uint64_t call(uint64_t delay, uint64_t interval, tickwheel_callback fn, void *arg,
		     unsigned int flags)
{
	uint64_t id;

	assert_int_equal(tickwheel_loop_call(loop, delay, interval, fn, arg, flags, &id), 0);
	return id;
}

static int dispatch_after(uint64_t ns)
{
	handle_advance(tw, ns);
	return tickwheel_loop_dispatch(loop, 0);
}

/* Read all that is due within a second into the buffer, and leave it there. */
static void buffer_all(void)
{
	uint64_t first = handle_add(tw, MSEC);
	struct tickwheel_event event;

	handle_advance(tw, SEC);
	assert_int_equal(tickwheel_loop_next(loop, &event, 0), 1);
	assert_int_equal(event.id, first);
	assert_no_event(tw);
}

TEST(next_hands_out_several_buffers_in_order)
{
	struct tickwheel_event event;

	start(0);
	handle_fill(tw, 600, MSEC, MSEC, NULL);
	handle_advance(tw, SEC);
	for (int i = 0; i < 600; i++) {
		assert_int_equal(tickwheel_loop_next(loop, &event, -1), 1);
		assert_int_equal(event.user_data, i);
	}
	assert_int_equal(tickwheel_loop_next(loop, &event, MSEC), 0);
	tickwheel_interrupt(tw);
	assert_int_equal(tickwheel_loop_dispatch(loop, -1), -ECANCELED);
}

TEST(a_callback_runs_for_each_event_of_its_timer)
{
	int once = 0, periodic = 0, kept = 0;
	uint64_t id;

	start(0);
	call(SEC, 0, count, &once, 0);
	call(SEC, SEC, count, &periodic, 0);
	id = call(SEC, 0, count, &kept, TICKWHEEL_KEEP);
	assert_int_equal(dispatch_after(SEC - 1), 0);
	assert_int_equal(dispatch_after(1), 3);
	assert_int_equal(tickwheel_loop_reset(loop, &id, SEC, 0, 0), 0);
	assert_int_equal(dispatch_after(3 * SEC), 2);
	assert_int_equal(once, 1);
	assert_int_equal(periodic, 4);
	assert_int_equal(kept, 2);
}

CALLBACK(cancel_other)
{
	assert_int_equal(tickwheel_loop_cancel(loop, event->id), -ENOENT);
	assert_int_equal(tickwheel_loop_cancel(loop, *(uint64_t *)arg), 0);
}

TEST(a_callback_can_cancel_a_timer_that_is_due_with_it)
{
	uint64_t a, b;

	start(0);
	a = call(SEC, 0, cancel_other, &b, 0);
	b = call(SEC, 0, cancel_other, &a, 0);
	assert_int_equal(dispatch_after(SEC), 1);
	assert_int_equal(dispatch_after(HOUR), 0);
	assert_int_equal(tickwheel_loop_cancel(loop, 0), -ENOENT);
}

TEST(reset_adds_a_buffered_one_shot_again_with_its_user_data)
{
	struct tickwheel_event event;
	uint64_t id, old;

	start(0);
	old = handle_add_data(tw, SEC, 42);
	id = old;
	buffer_all();
	assert_int_equal(tickwheel_loop_reset(loop, &id, SEC, 0, 0), 0);
	assert_int_not_equal(id, old);
	assert_int_equal(tickwheel_loop_reset(loop, &old, SEC, 0, 0), -ENOENT);
	assert_int_equal(tickwheel_loop_next(loop, &event, 0), 0);
	assert_int_equal(handle_expect_at(tw, id, 2 * SEC).user_data, 42);
}

TEST(a_failed_reset_leaves_the_buffered_event)
{
	uint64_t id, kept;
	int runs = 0;

	start(3);
	id = call(SEC, 0, count, &runs, 0);
	kept = call(SEC, 0, count, &runs, TICKWHEEL_KEEP);
	buffer_all();
	assert_int_equal(tickwheel_loop_reset(loop, &id, SEC, 0, TICKWHEEL_KEEP), -EINVAL);
	assert_int_equal(tickwheel_loop_reset(loop, &kept, SEC, 0, TICKWHEEL_KEEP), -EINVAL);
	handle_add(tw, HOUR);
	handle_add(tw, HOUR);
	assert_int_equal(tickwheel_loop_reset(loop, &id, SEC, 0, 0), -ENOSPC);
	assert_int_equal(dispatch_after(0), 2);
}

TEST(a_reused_cell_does_not_mix_up_callbacks)
{
	int before = 0, after = 0;
	uint64_t old, id;

	start(0);
	old = call(SEC, 0, count, &before, 0);
	buffer_all();
	do
		id = call(SEC, 0, count, &after, 0);
	while (TICKWHEEL_ID_CELL(id) != TICKWHEEL_ID_CELL(old));
	assert_int_equal(dispatch_after(0), 1);
	assert_int_equal(before, 1);

	assert_int_equal(tickwheel_loop_cancel(loop, id), 0);
	assert_int_equal(TICKWHEEL_ID_CELL(handle_add(tw, 0)), TICKWHEEL_ID_CELL(old));
	assert_int_equal(dispatch_after(0), -ENOMSG);
	assert_int_equal(after, 0);
}

TEST(an_event_without_a_callback_waits_for_next_or_attach)
{
	struct tickwheel_event event;
	uint64_t first, second, third;
	int runs = 0;

	start(0);
	first = handle_add_data(tw, MSEC, (uintptr_t)abort);
	second = handle_add(tw, SEC);
	third = handle_add(tw, HOUR);
	assert_int_equal(dispatch_after(SEC), -ENOMSG);
	assert_int_equal(tickwheel_loop_next(loop, &event, 0), 1);
	assert_int_equal(event.id, first);

	assert_int_equal(tickwheel_loop_attach(loop, first, count, &runs), -ENOENT);
	assert_int_equal(tickwheel_loop_attach(loop, UINT64_MAX, count, &runs), -ENOENT);
	assert_int_equal(tickwheel_loop_attach(loop, second, NULL, NULL), -EINVAL);
	assert_int_equal(tickwheel_loop_attach(loop, second, count, &runs), 0);
	assert_int_equal(tickwheel_loop_attach(loop, third, count, &runs), 0);
	assert_int_equal(dispatch_after(0), 1);
	assert_int_equal(dispatch_after(HOUR), 1);
	assert_int_equal(runs, 2);
}

TEST(a_failed_call_leaves_no_timer)
{
	uint64_t id = 1;
	int err;

	start(0);
	assert_int_equal(tickwheel_loop_call(loop, SEC, 0, NULL, NULL, 0, NULL), -EINVAL);
	sabotage.no_memory = true;
	err = tickwheel_loop_call(loop, SEC, 0, count, NULL, 0, &id);
	sabotage.no_memory = false;
	assert_int_equal(err, -ENOMEM);
	assert_int_equal(id, 0);
	assert_int_equal(handle_info(tw).live, 0);
}

CALLBACK(dispatch_again)
{
	uint64_t id = event->id;

	call(0, 0, count, arg, 0);
	while (tickwheel_loop_dispatch(loop, 0) > 0)
		;
	assert_int_equal(event->id, id);
}

TEST(a_callback_may_dispatch)
{
	int runs = 0;

	start(0);
	call(MSEC, 0, dispatch_again, &runs, 0);
	call(SEC, 0, count, &runs, 0);
	assert_int_equal(dispatch_after(SEC), 1);
	assert_int_equal(runs, 2);
}

/* A deadline of 0 means that no event is owed. */
static struct modelled {
	uint64_t id, deadline, interval;
	bool kept;
} model[MODEL_TIMERS];
static uint64_t seed, withdrawn;

static void meddle(struct modelled *timer);

CALLBACK(check_and_meddle)
{
	struct modelled *timer = arg;

	assert_int_equal(event->id, timer->id);
	assert_int_equal(event->deadline_ns, timer->deadline);
	timer->deadline = timer->interval ? timer->deadline + event->count * timer->interval : 0;
	if (!timer->interval && !timer->kept)
		timer->id = 0;
	meddle(&model[random_below(&seed, MODEL_TIMERS)]);
}

static void meddle(struct modelled *timer)
{
	uint64_t now = tickwheel_now(tw), delay = (1 + random_below(&seed, 3)) * SEC;

	withdrawn += timer->deadline && timer->deadline <= now;
	if (timer->id && !random_below(&seed, 3)) {
		assert_int_equal(tickwheel_loop_cancel(loop, timer->id), 0);
		*timer = (struct modelled) { 0 };
		return;
	}
	timer->deadline = now + delay;
	timer->interval = random_below(&seed, 4) ? 0 : SEC;
	if (timer->id) {
		assert_false(tickwheel_loop_reset(loop, &timer->id, delay, timer->interval, 0));
		return;
	}
	timer->kept = random_below(&seed, 2);
	timer->id = call(delay, timer->interval, check_and_meddle, timer,
			 timer->kept ? TICKWHEEL_KEEP : 0);
}

TEST(callbacks_that_cancel_and_reset_at_random_match_a_model)
{
	seed = random_seed();
	start(0);
	for (int i = 0; i < MODEL_TIMERS; i++)
		meddle(&model[i]);
	for (int step = 1; step <= MODEL_STEPS; step++) {
		int ran = dispatch_after(SEC);

		while (ran > 0)
			ran = dispatch_after(0);
		assert_int_equal(ran, 0);
		for (int i = 0; i < MODEL_TIMERS; i++)
			assert_true(!model[i].deadline || model[i].deadline > step * SEC);
	}
	assert_at_least(withdrawn, 100);
}

TEST_MAIN()
