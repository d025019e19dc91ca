// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* What the calls on jobs take and refuse, and how a take waits. */
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

#include "fixture.h"
#include "jobs.h"

static struct tickwheel *tw;
static struct tickwheel_job job;

TEST(names_and_data_are_any_bytes_up_to_their_limits)
{
	static char name[TICKWHEEL_JOB_NAME_MAX + 2], data[TICKWHEEL_JOB_DATA_MAX + 1];

	tw = handle_open(.flags = TICKWHEEL_JOBS);
	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = i * 7;
	for (int i = 0; i <= TICKWHEEL_JOB_NAME_MAX; i++)
		name[i] = i % 255 + 1;
	assert_int_equal(put(tw, name), -ENAMETOOLONG);
	assert_int_equal(tickwheel_job_cancel(tw, name), -ENAMETOOLONG);
	name[TICKWHEEL_JOB_NAME_MAX] = '\0';
	assert_int_equal(put(tw, name, .data = data, .data_size = sizeof(data) - 1), 0);

	assert_int_equal(put(tw, name, .data = data, .data_size = sizeof(data)), -EMSGSIZE);
	assert_int_equal(put(tw, name, .flags = TICKWHEEL_KEEP), -EINVAL);
	assert_int_equal(put(tw, name, .reserved[5] = 1), -EINVAL);
	assert_int_equal(put(tw, ""), -EINVAL);
	assert_int_equal(put(tw, NULL), -EINVAL);

	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_string_equal(job.name, name);
	assert_int_equal(job.data_size, TICKWHEEL_JOB_DATA_MAX);
	assert_memory_equal(job.data, data, job.data_size);
	assert_int_equal(job.pid, getpid());
}

TEST(the_cap_counts_names_and_leaves_room_to_replace)
{
	tw = handle_open(.flags = TICKWHEEL_JOBS, .max_timers = 100);
	put_many(tw, 100);
	assert_int_equal(put(tw, "more"), -ENOSPC);
	assert_int_equal(put(tw, "7"), 1);
	assert_int_equal(tickwheel_job_cancel(tw, "7"), 0);
	assert_int_equal(put(tw, "more"), 0);
}

TEST(calls_for_other_kinds_are_refused_both_ways)
{
	struct tickwheel *ids = handle_open();
	struct tickwheel_timer timer;
	struct tickwheel_event event;
	uint64_t cursor = 0;

	tw = handle_open(.flags = TICKWHEEL_JOBS);
	assert_int_equal(put(ids, "a"), -EOPNOTSUPP);
	assert_int_equal(tickwheel_job_take(ids, &job, 0, -1), -EOPNOTSUPP);
	assert_int_equal(tickwheel_add(tw, 0, 0, 0, 0, NULL), -EOPNOTSUPP);
	assert_int_equal(tickwheel_wait(tw, &event, 1, -1), -EOPNOTSUPP);
	assert_int_equal(tickwheel_list(tw, &cursor, &timer, 1), -EOPNOTSUPP);
	assert_int_equal(tickwheel_key_set(tw, 0, 0), -EOPNOTSUPP);
	assert_refused(&CONFIG(.flags = TICKWHEEL_JOBS | TICKWHEEL_KEYED), EINVAL);
}

TEST(a_saved_periodic_job_goes_on_as_it_was)
{
	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL);
	put(tw, "a", .when_ns = SEC, .interval_ns = HOUR, .attempts = 2, .count = 5,
	    .next_ns = 7 * SEC);
	handle_advance(tw, SEC);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(job.attempts, 3);
	assert_int_equal(job.count, 5);
	assert_int_equal(tickwheel_job_get(tw, "a", &job), 0);
	assert_int_equal(job.deadline_ns, 7 * SEC);
	assert_int_equal(job.flags, TICKWHEEL_JOB_BLOCKED);
}

TEST(the_counts_see_past_backpressure_and_memory_comes_back)
{
	uint64_t empty, count = 0;
	char name[16];

	tw = handle_open(.flags = TICKWHEEL_JOBS);
	empty = handle_info(tw).memory_bytes;
	for (int i = 0; i < 3000; i++) {
		snprintf(name, sizeof(name), "%04d", i);
		put(tw, name, .when_ns = 20 * MSEC);
	}
	sleep_ns(25 * MSEC);
	assert_int_equal(job_info(tw).due, 3000);
	assert_int_equal(job_info(tw).bytes, 4 * 3000);
	assert_at_least(job_info(tw).oldest_due_ns, 5 * MSEC);
	for (; tickwheel_job_take(tw, &job, 0, 0) == 1; count++)
		assert_int_equal(tickwheel_job_done(tw, &job), 0);
	assert_int_equal(count, 3000);
	assert_int_equal(tickwheel_trim(tw), 0);
	assert_int_equal(handle_info(tw).memory_bytes, empty);
}

TEST(a_take_waits_for_a_deadline_and_for_a_lease_and_is_never_early)
{
	uint64_t lease;

	tw = handle_open(.flags = TICKWHEEL_JOBS);
	put(tw, "later", .when_ns = HOUR);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 5 * MSEC), 0);
	put(tw, "a", .when_ns = 20 * MSEC);
	assert_int_equal(tickwheel_job_take(tw, &job, 20 * MSEC, -1), 1);
	assert_at_least(tickwheel_now(tw), job.deadline_ns);
	lease = job.lease_ns;
	assert_int_equal(tickwheel_job_take(tw, &job, 0, PATIENCE_NS), 1);
	assert_at_least(tickwheel_now(tw), lease);
	assert_int_equal(job.attempts, 2);
	assert_false(wheel_readable(tickwheel_fd(tw), 0));
}

static void *take_for_ever(void *arg UNUSED)
{
	return (void *)(intptr_t)tickwheel_job_take(tw, &job, 0, -1);
}

static intptr_t end_take(int (*end)(pthread_t thread))
{
	pthread_t thread;
	void *result;

	assert_int_equal(pthread_create(&thread, NULL, take_for_ever, NULL), 0);
	sleep_ns(20 * MSEC);
	assert_int_equal(end(thread), 0);
	assert_int_equal(pthread_join(thread, &result), 0);
	return (intptr_t)result;
}

static int by_put(pthread_t thread UNUSED)
{
	return put(tw, "a");
}

static int by_interrupt(pthread_t thread UNUSED)
{
	return tickwheel_interrupt(tw);
}

static void ignore(int signal UNUSED)
{
}

TEST(a_take_is_ended_by_a_put_an_interrupt_a_cancellation_or_a_handler)
{
	struct itimerval often = { { 0, 10000 }, { 0, 10000 } }, never = {};

	tw = handle_open(.flags = TICKWHEEL_JOBS);
	assert_int_equal(end_take(by_put), 1);
	assert_int_equal(end_take(by_interrupt), -ECANCELED);
	assert_int_equal(end_take(pthread_cancel), (intptr_t)PTHREAD_CANCELED);

	signal(SIGALRM, ignore);
	assert_ok(setitimer(ITIMER_REAL, &often, NULL));
	assert_int_equal(tickwheel_job_take(tw, &job, 0, -1), -EINTR);
	assert_ok(setitimer(ITIMER_REAL, &never, NULL));
}

TEST_MAIN()
