/* SPDX-License-Identifier: GPL-2.0 */
/* Gives each test case a wheel, and short ways to drive it. */
#ifndef TW_FIXTURE_H
#define TW_FIXTURE_H

#include <kunit/test.h>
#include <linux/time64.h>

#include "core/ids/timer.h"
#include "core/jobs/jobs.h"
#include "core/keys/keys.h"

#define MS	((u64)NSEC_PER_MSEC)
#define SEC	((u64)NSEC_PER_SEC)
#define HOUR	(3600 * SEC)

/* On older kernels KUnit needs both sides of a comparison to have one type. */
#define EXPECT_EQ(a, b)	KUNIT_EXPECT_EQ(test, (s64)(a), (s64)(b))
#define ASSERT_EQ(a, b)	KUNIT_ASSERT_EQ(test, (s64)(a), (s64)(b))
#define ASSERT_LE(a, b)	KUNIT_ASSERT_LE(test, (u64)(a), (u64)(b))

extern struct kunit_suite tw_geometry_suite, tw_timer_suite, tw_cascade_suite, tw_keys_suite;
extern struct kunit_suite tw_jobs_suite, tw_feed_suite, tw_feed_model_suite;
extern struct kunit_suite tw_model_suite, tw_port_suite;

struct fixture {
	union {
		struct tw_wheel wheel;
		struct tw_ids ids;
		struct tw_keys keys;
		struct tw_jobs jobs;
	};
	struct tw_worker worker;
	struct tw_quota quota;
	bool in_use;
};

int fixture_init(struct kunit *test);
void fixture_exit(struct kunit *test);

/* Both replace the case's wheel with an empty one at time 0. Zero selects a default. */
struct tw_wheel *new_wheel_as(struct kunit *test, const struct tw_kind *kind,
			      struct tickwheel_setup setup);
struct tw_wheel *new_wheel(struct kunit *test, u64 tick_ns, u32 slots, u32 levels);

u64 add_full(struct kunit *test, u64 deadline, u64 interval, bool keep);
struct tickwheel_timer query(struct kunit *test, u64 id);

/* Sets the time and does all the work that brings. Returns the visits made. */
u32 advance_to(struct kunit *test, u64 now);

/* Takes and returns the next event, which must exist. */
struct tickwheel_event take(struct kunit *test);

/* Checks that nothing is due just before @when, and that @id is the first event at @when. */
void expect_fires_at(struct kunit *test, u64 id, u64 when);

static inline u64 add(struct kunit *test, u64 deadline)
{
	return add_full(test, deadline, 0, false);
}

#endif /* TW_FIXTURE_H */
