// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* The workers that lease jobs. */
#include "selftest.h"

#define JOBS	200

static void run_with(int workers)
{
	int worker, job, dead = 0, finisher[JOBS] = { 0 };
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	char line[64];
	FILE *output;

	snprintf(line, sizeof(line), "/examples/workers %d %d", workers, JOBS);
	output = popen(line, "r");
	assert_non_null(output);
	while (fgets(line, sizeof(line), output)) {
		if (sscanf(line, "worker %d dies with job %d", &worker, &job) == 2) {
			assert_int_equal(job, JOBS / 2);
			assert_false(dead);
			dead = worker;
			continue;
		}
		assert_int_equal(sscanf(line, "worker %d finished job %d", &worker, &job), 2);
		assert_in_range(job, 0, JOBS - 1);
		assert_false(finisher[job]);
		finisher[job] = worker;
		if (job == JOBS / 2)
			assert_at_least(clock_ns(CLOCK_MONOTONIC) - start, 500 * MSEC);
	}
	assert_int_equal(pclose(output), 0);
	assert_true(dead);
	assert_int_not_equal(finisher[JOBS / 2], dead);
	for (job = 0; job < JOBS; job++)
		assert_true(finisher[job]);
}

TEST(each_job_is_finished_once_and_that_of_the_dead_only_after_its_lease)
{
	run_with(4);
}

TEST(the_only_worker_is_replaced_and_its_unclaimed_tickets_come_back)
{
	run_with(1);
}

TEST_MAIN()
