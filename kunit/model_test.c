// SPDX-License-Identifier: GPL-2.0
/* Seeded random runs against the model, each on a geometry of its own. */
#include <linux/moduleparam.h>
#include <linux/prandom.h>

#include "fixture.h"
#include "model.h"

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Seed of the first random run");

static unsigned int runs = 60;
module_param(runs, uint, 0444);
MODULE_PARM_DESC(runs, "Number of random runs");

static u32 draw(void *state)
{
	return prandom_u32_state(state);
}

static void wheel_agrees_with_a_sorted_array(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < runs; i++) {
		struct rnd_state state;
		const char *failure;

		prandom_seed_state(&state, seed + i);
		failure = tw_model_run(draw, &state, 1000);
		if (failure)
			KUNIT_FAIL(test, "seed %u: %s", seed + i, failure);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(wheel_agrees_with_a_sorted_array),
	{}
};

struct kunit_suite tw_model_suite = {
	.name = "tickwheel_model",
	.test_cases = cases,
};
