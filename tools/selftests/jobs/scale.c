// SPDX-License-Identifier: GPL-2.0
// runs: stock
/* The service, whole: jobs outlive their putter and every worker that is killed. */
#include <signal.h>

#include "files.h"
#include "jobs.h"

#define JOBS	100000
#define WORKERS	4

static _Atomic uint8_t *finished;

static void put_all(void *arg UNUSED)
{
	struct tickwheel *tw = file_create("./w", .flags = TICKWHEEL_JOBS);
	char name[16];

	for (uint32_t i = 0; i < JOBS; i++) {
		snprintf(name, sizeof(name), "job-%u", i);
		assert_int_equal(put(tw, name, .data = &i, .data_size = sizeof(i),
				     .when_ns = i % 1000 * MSEC), 0);
	}
}

static void work(void *arg UNUSED)
{
	struct tickwheel *tw = file_open("./w", O_RDWR, NULL);
	struct tickwheel_job job;
	uint32_t number;

	while (tickwheel_job_take(tw, &job, 0, -1) == 1) {
		memcpy(&number, job.data, sizeof(number));
		finished[number] = true;
		assert_int_equal(tickwheel_job_done(tw, &job), 0);
	}
}

TEST(workers_that_are_killed_at_random_finish_all_that_a_dead_process_put)
{
	uint64_t seed = random_seed(), kills = 0;
	struct tickwheel_job_info info;
	pid_t workers[WORKERS];
	struct tickwheel *tw;

	finished = guarded_alloc(JOBS);
	files_mount("");
	in_child(put_all, NULL);
	sleep_ns(1500 * MSEC);

	tw = file_open("./w", O_RDONLY, NULL);
	assert_int_equal(job_info(tw).due, JOBS);
	for (int i = 0; i < WORKERS; i++)
		workers[i] = child_start(work, NULL);
	for (; handle_info(tw).live; kills++) {
		sleep_ns(random_below(&seed, 20 * MSEC));
		child_kill(workers[kills % WORKERS]);
		workers[kills % WORKERS] = child_start(work, NULL);
	}
	for (int i = 0; i < WORKERS; i++)
		child_kill(workers[i]);

	info = job_info(tw);
	note("%llu kills, %llu runs retried", (unsigned long long)kills, info.retries_death);
	for (int i = 0; i < JOBS; i++)
		assert_true(finished[i]);
	assert_int_equal(info.done, JOBS);
	assert_int_equal(info.takes, JOBS + info.retries_death);
}

TEST_MAIN()
