// SPDX-License-Identifier: GPL-2.0
/* Gives each KUnit case a wheel, and drives it. See fixture.h. */
#include <linux/random.h>
#include <linux/sched.h>

#include "fixture.h"
#include "model.h"

static struct tw_wheel *wheel_of(struct kunit *test)
{
	return &((struct fixture *)test->priv)->wheel;
}

int fixture_init(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct fixture), GFP_KERNEL);
	return test->priv ? 0 : -ENOMEM;
}

void fixture_exit(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	if (fixture && fixture->in_use) {
		tw_wheel_destroy(&fixture->wheel);
		fixture->in_use = false;
	}
}

struct tw_wheel *new_wheel_as(struct kunit *test, const struct tw_kind *kind,
			      struct tickwheel_setup setup)
{
	struct fixture *fixture = test->priv;
	static const struct tw_label label;
	struct tw_seed seed;

	fixture_exit(test);
	memset(fixture, 0, sizeof(*fixture));
	get_random_bytes(&seed, sizeof(seed));
	setup.flags |= kind->flag;
	ASSERT_EQ(tw_setup_resolve(&setup, kind, TICKWHEEL_MIN_TICK_NS, TICKWHEEL_MAX_TIMERS), 0);
	ASSERT_EQ(tw_wheel_init(&fixture->wheel, kind, &setup, &label, &seed), 0);
	fixture->in_use = true;
	return &fixture->wheel;
}

struct tw_wheel *new_wheel(struct kunit *test, u64 tick_ns, u32 slots, u32 levels)
{
	struct tickwheel_setup setup = { .tick_ns = tick_ns, .slots = slots, .levels = levels };

	return new_wheel_as(test, &tw_ids_kind, setup);
}

u64 add_full(struct kunit *test, u64 deadline, u64 interval, bool keep)
{
	u64 id = 0;

	ASSERT_EQ(tw_ids_add_growing(wheel_of(test), deadline, interval, deadline, keep, &id), 0);
	return id;
}

struct tickwheel_timer query(struct kunit *test, u64 id)
{
	struct tickwheel_timer timer = {};

	ASSERT_EQ(tw_ids_query(wheel_of(test), id, &timer), 0);
	return timer;
}

u32 advance_to(struct kunit *test, u64 now)
{
	u32 visits = 0, slice;

	ASSERT_EQ(tw_wheel_set_time(wheel_of(test), now), true);
	do {
		slice = tw_wheel_run(wheel_of(test), true).visits;
		visits += slice;
		cond_resched();
	} while (slice == TW_SLICE);
	return visits;
}

struct tickwheel_event take(struct kunit *test)
{
	struct tickwheel_event event = {};

	ASSERT_EQ(tw_ids_peek(wheel_of(test), &event, 1), 1);
	tw_ids_take(wheel_of(test), 1);
	return event;
}

void expect_fires_at(struct kunit *test, u64 id, u64 when)
{
	advance_to(test, when - 1);
	EXPECT_EQ(wheel_of(test)->due, 0);
	advance_to(test, when);
	EXPECT_EQ(take(test).id, id);
}
