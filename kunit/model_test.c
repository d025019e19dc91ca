// SPDX-License-Identifier: GPL-2.0
/* Runs the models with seeded random choices, each time on a new geometry. */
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

static void run_model(struct kunit *test, const struct model_kind *kind)
{
	unsigned int i;

	for (i = 0; i < runs; i++) {
		struct rnd_state state;
		const char *failure;

		prandom_seed_state(&state, seed + i);
		failure = tw_model_run(kind, draw, &state, 1000);
		if (failure)
			KUNIT_FAIL(test, "seed %u: %s", seed + i, failure);
	}
}

static void ids_agree_with_a_sorted_array(struct kunit *test)
{
	run_model(test, &tw_id_model);
}

static void keys_agree_with_an_array_of_deadlines(struct kunit *test)
{
	run_model(test, &tw_key_model);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(ids_agree_with_a_sorted_array),
	KUNIT_CASE(keys_agree_with_an_array_of_deadlines),
	{}
};

struct kunit_suite tw_model_suite = {
	.name = "tickwheel_model",
	.test_cases = cases,
};
