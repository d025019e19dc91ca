// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/*
 * A program that knows only 1.0.0's tickwheel.h, and calls each of its functions
 * in the shared library. The structs that it lends end at an inaccessible page.
 */
#include <tickwheel.h>

#include "selftest.h"

#ifdef TICKWHEEL_LOCAL
#error "this must be compiled against the headers of 1.0.0"
#endif

static struct tickwheel *open_manual(uint32_t flags)
{
	struct tickwheel_config *config = guarded_alloc(sizeof(*config));
	struct tickwheel *tw;

	*config = (struct tickwheel_config) {
		.size = sizeof(*config),
		.flags = TICKWHEEL_CLOCK_MANUAL | flags,
		.tick_ns = MSEC,
		.max_timers = 3,
		.slots = 8,
		.levels = 2,
	};
	assert_int_equal(tickwheel_open(config, &tw), 0);
	return tw;
}

static struct tickwheel_info *info_of(struct tickwheel *tw)
{
	struct tickwheel_info *info = guarded_alloc(sizeof(*info));

	assert_int_equal(tickwheel_get_info(tw, info), 0);
	return info;
}

TEST(the_first_program_gets_its_event)
{
	struct tickwheel_event *event = guarded_alloc(sizeof(*event));
	struct tickwheel *tw;
	uint64_t id, start;

	assert_memory_equal(tickwheel_version(), "1.", 2);
	assert_int_equal(tickwheel_open(NULL, &tw), 0);
	start = tickwheel_now(tw);
	assert_int_equal(tickwheel_add(tw, HOUR, 0, 42, 0, &id), 0);
	assert_int_equal(tickwheel_interrupt(tw), 0);
	assert_int_equal(tickwheel_wait(tw, event, 1, -1), -ECANCELED);
	assert_int_equal(tickwheel_reset(tw, id, 25 * MSEC, 0, 0), 0);
	assert_int_equal(tickwheel_wait(tw, event, 1, -1), 1);
	assert_int_equal(event->user_data, 42);
	assert_at_least(tickwheel_now(tw), start + 25 * MSEC);
	tickwheel_close(tw);
}

TEST(the_short_config_is_taken_whole)
{
	struct tickwheel *tw = open_manual(0);
	struct tickwheel_info *info = info_of(tw);

	assert_int_equal(info->flags, TICKWHEEL_CLOCK_MANUAL);
	assert_int_equal(info->max_timers, 3);
	assert_int_equal(info->slots, 8);
	assert_int_equal(info->levels, 2);
	tickwheel_close(tw);
}

static void schedule(uint32_t flags, uint64_t ops_for_postpone)
{
	struct tickwheel_timer *timer = guarded_alloc(sizeof(*timer));
	struct tickwheel_op *ops = guarded_alloc(4 * sizeof(*ops));
	struct tickwheel *tw = open_manual(flags);
	uint64_t cursor = 0, id;

	for (int i = 0; i < 4; i++)
		tickwheel_prep_add(&ops[i], MSEC, 0, i, 0);
	assert_int_equal(tickwheel_submit(tw, ops, 4), 4);
	assert_int_equal(ops[3].result, -ENOSPC);

	id = ops[0].id;
	assert_int_equal(tickwheel_postpone(tw, &id, 1, SEC, TICKWHEEL_ABSOLUTE), 1);
	assert_int_equal(info_of(tw)->ops, 4 + ops_for_postpone);
	assert_int_equal(tickwheel_query(tw, id, timer), 0);
	assert_int_equal(timer->deadline_ns, SEC);

	assert_int_equal(tickwheel_cancel(tw, id), 0);
	assert_int_equal(tickwheel_cancel(tw, id), -ENOENT);
	tickwheel_prep_cancel(&ops[0], ops[1].id);
	assert_int_equal(tickwheel_submit(tw, ops, 1), 1);
	assert_int_equal(tickwheel_list(tw, &cursor, timer, 1), 1);
	assert_int_equal(timer->user_data, 2);
	assert_int_equal(tickwheel_list(tw, &cursor, timer, 1), 0);
	tickwheel_close(tw);
}

TEST(timers_are_scheduled_through_the_mapping)
{
	schedule(0, 0);
}

TEST(timers_are_scheduled_without_the_mapping)
{
	schedule(TICKWHEEL_NO_MAP, 1);
}

TEST(an_adopted_wheel_keeps_its_timers)
{
	struct tickwheel *tw = open_manual(0);
	struct tickwheel_event event;
	int fd = tickwheel_fd(tw);
	uint64_t id;

	assert_int_equal(tickwheel_add(tw, SEC, 0, 0, TICKWHEEL_KEEP, &id), 0);
	assert_int_equal(tickwheel_detach(tw), fd);
	assert_int_equal(tickwheel_adopt(fd, 0, &tw), 0);
	assert_int_equal(tickwheel_advance(tw, SEC, 0), 0);
	assert_int_equal(tickwheel_wait(tw, &event, 1, 0), 1);
	assert_int_equal(event.id, id);
	assert_int_equal(info_of(tw)->live, 1);
	tickwheel_close(tw);
}

static void count(struct tickwheel_loop *loop __attribute__((unused)),
		  const struct tickwheel_event *event, void *total)
{
	*(uint64_t *)total += event->count;
}

TEST(the_loop_runs_callbacks_and_hands_out_other_events)
{
	struct tickwheel *tw = open_manual(0);
	uint64_t called, attached, plain, total = 0;
	struct tickwheel_event event;
	struct tickwheel_loop *loop;

	assert_int_equal(tickwheel_loop_new(tw, &loop), 0);
	assert_int_equal(tickwheel_loop_call(loop, MSEC, MSEC, count, &total, 0, &called), 0);
	assert_int_equal(tickwheel_add(tw, MSEC, 0, 0, 0, &attached), 0);
	assert_int_equal(tickwheel_loop_attach(loop, attached, count, &total), 0);
	assert_int_equal(tickwheel_add(tw, MSEC, 0, 0, 0, &plain), 0);
	assert_int_equal(tickwheel_loop_reset(loop, &plain, SEC, 0, 0), 0);

	assert_int_equal(tickwheel_advance(tw, 3 * MSEC, 0), 0);
	assert_int_equal(tickwheel_loop_dispatch(loop, 0), 2);
	assert_int_equal(total, 4);

	assert_int_equal(tickwheel_loop_cancel(loop, called), 0);
	assert_int_equal(tickwheel_advance(tw, SEC, 0), 0);
	assert_int_equal(tickwheel_loop_next(loop, &event, 0), 1);
	assert_int_equal(event.id, plain);
	assert_int_equal(tickwheel_loop_next(loop, &event, 0), 0);
	tickwheel_loop_free(loop);
	tickwheel_close(tw);
}

TEST_MAIN()
