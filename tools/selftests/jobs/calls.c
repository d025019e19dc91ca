// SPDX-License-Identifier: GPL-2.0
// runs: local served kernels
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
	assert_int_equal(put(tw, name, .reserved[3] = 1), -EINVAL);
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

#define REFUSED(command, type, ...) \
	assert_errno(ioctl(tickwheel_fd(tw), TICKWHEEL_IOC_JOB_##command, \
			   &(struct tickwheel_job_##type) { __VA_ARGS__ }), EINVAL)

TEST(unknown_flags_and_reserved_fields_are_refused)
{
	uint64_t name = (uintptr_t)"a";
	struct tickwheel_job_put saved = { .name = name, .name_size = 1, .max_delay_ns = 1 };

	needs_guest("the library never sends these");
	tw = handle_open(.flags = TICKWHEEL_JOBS);
	REFUSED(TAKE, take, .flags = 1);
	REFUSED(TAKE, take, .reserved[2] = 1);
	REFUSED(DONE, run, .reserved[0] = 1);
	REFUSED(RETRY, run, .flags = TICKWHEEL_SNOOZE);
	REFUSED(END, end, .flags = TICKWHEEL_IF_NEW);
	REFUSED(END, end, .reserved[3] = 1ULL << 63);
	REFUSED(END, end, .flags = TICKWHEEL_SNOOZE, .reason = name, .reason_size = 1);
	REFUSED(END, end, .reason = name, .reason_size = 2);
	REFUSED(MOVE, move, .name = name, .name_size = 1, .flags = TICKWHEEL_IF_PARKED);
	REFUSED(RERUN, move, .name = name, .name_size = 1, .reserved[0] = 1);
	REFUSED(FAILURE, name, .name = name, .name_size = 1, .reserved = 1);
	REFUSED(CANCEL, name, .name = name, .name_size = 1, .flags = TICKWHEEL_REPLACE);
	REFUSED(GET, name, name, (uintptr_t)&job, .name_size = 1, .flags = TICKWHEEL_NO_SYNC);
	REFUSED(PUT, put, .name = name, .name_size = 1, .flags = TICKWHEEL_REPLACE);
	REFUSED(END, end, .flags = TICKWHEEL_NO_SYNC);
	REFUSED(RESTORE, restore, .jobs = (uintptr_t)&saved, .count = 3);
	REFUSED(RESTORE, restore, .jobs = (uintptr_t)&saved, .count = 1);
	assert_errno(ioctl(tickwheel_fd(tw), TICKWHEEL_IOC_JOB_END,
			   &(struct tickwheel_job_end) { .reason_size = 256 }), EMSGSIZE);
}

TEST(added_jobs_get_names_of_their_own)
{
	char first[TICKWHEEL_ADDED_NAME_SIZE], second[TICKWHEEL_ADDED_NAME_SIZE];
	struct tickwheel_put unnamed = { .data = "x", .data_size = 2 };

	tw = handle_open(.flags = TICKWHEEL_JOBS);
	assert_int_equal(tickwheel_job_add(tw, &unnamed, first), 0);
	assert_int_equal(tickwheel_job_add(tw, &unnamed, second), 0);
	take_text(tw, &job, "x");
	assert_string_equal(job.name, first);
	take_text(tw, &job, "x");
	assert_string_equal(job.name, second);
	unnamed.name = "named";
	assert_int_equal(tickwheel_job_add(tw, &unnamed, first), -EINVAL);
}

TEST(a_listed_name_is_restored_whole_and_only_where_it_is_missing)
{
	static struct tickwheel_job pair[2], copy[2];
	struct tickwheel_job_failure failure, failure_copy;
	uint64_t cursor = 0;

	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL);
	handle_advance(tw, SEC);
	put_text(tw, "a", "old");
	take_text(tw, &job, "old");
	put_text(tw, "a", "new", .when_ns = HOUR, .interval_ns = HOUR);
	tickwheel_job_fail(tw, &job, "why", NULL, NULL);
	assert_int_equal(tickwheel_job_list(tw, &cursor, pair, 2), 2);
	assert_int_equal(tickwheel_job_get_failure(tw, "a", &failure), 1);
	assert_int_equal(tickwheel_job_restore(tw, pair, 2, &failure, 0), 1);

	tickwheel_job_cancel(tw, "a");
	handle_advance(tw, MSEC);
	assert_int_equal(tickwheel_job_restore(tw, pair, 2, &failure, 0), 0);
	cursor = 0;
	assert_int_equal(tickwheel_job_list(tw, &cursor, copy, 2), 2);
	/* A restored job is a new put. */
	for (int i = 0; i < 2; i++)
		copy[i].stamp = pair[i].stamp;
	assert_memory_equal(copy, pair, sizeof(pair));
	assert_int_equal(tickwheel_job_get_failure(tw, "a", &failure_copy), 1);
	assert_memory_equal(&failure_copy, &failure, sizeof(failure));

	strcpy(pair[0].name, "b");
	assert_int_equal(tickwheel_job_restore(tw, pair, 2, NULL, 0), -EINVAL);
	failure.cause = TICKWHEEL_CAUSE_ASKED + 1;
	assert_int_equal(tickwheel_job_restore(tw, pair, 1, &failure, 0), -EINVAL);
}

TEST(a_restore_with_replace_leaves_nothing_of_the_name_but_spares_a_run)
{
	static const struct tickwheel_job saved = { .name = "a", .data = "saved", .data_size = 6 };
	struct tickwheel_job_failure failure;

	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL);
	assert_int_equal(tickwheel_job_restore(tw, &saved, 1, NULL, TICKWHEEL_REPLACE), 0);
	take_text(tw, &job, "saved");
	put_text(tw, "a", "new", .when_ns = HOUR, .interval_ns = HOUR);
	assert_int_equal(tickwheel_job_restore(tw, &saved, 1, NULL, TICKWHEEL_REPLACE), -EBUSY);
	assert_int_equal(tickwheel_job_fail(tw, &job, "why", NULL, NULL), TICKWHEEL_END_WAITS);
	assert_int_equal(job_info(tw).waiting, 2);

	assert_int_equal(tickwheel_job_restore(tw, &saved, 1, NULL, TICKWHEEL_REPLACE), 1);
	assert_int_equal(tickwheel_job_get_failure(tw, "a", &failure), 0);
	assert_int_equal(job_info(tw).bytes, strlen("a") + saved.data_size);
	take_text(tw, &job, "saved");
	assert_int_equal(job.attempts, 1);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	assert_int_equal(handle_info(tw).live, 0);
}

TEST(no_sync_and_a_sync_are_accepted_with_or_without_a_journal)
{
	struct tickwheel_journal_info info;

	tw = handle_open(.flags = TICKWHEEL_JOBS | TICKWHEEL_NO_SYNC);
	assert_int_equal(put(tw, "a", .when_ns = HOUR, .flags = TICKWHEEL_NO_SYNC), 0);
	assert_int_equal(tickwheel_job_move(tw, "a", TICKWHEEL_NEVER, TICKWHEEL_NO_SYNC), 0);
	assert_int_equal(tickwheel_job_rerun(tw, "a", 0, TICKWHEEL_NO_SYNC), 0);
	assert_int_equal(tickwheel_job_cancel(tw, "a"), 0);
	assert_int_equal(tickwheel_job_sync(tw), 0);
	assert_int_equal(tickwheel_job_get_journal(tw, &info), 0);
	assert_int_equal(info.state,
			 backend_is_served() ? TICKWHEEL_JOURNAL_OK : TICKWHEEL_JOURNAL_NONE);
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

TEST(the_counts_include_jobs_that_came_due_while_nobody_took_any)
{
	char name[16];

	tw = handle_open(.flags = TICKWHEEL_JOBS);
	for (int i = 0; i < 3000; i++) {
		snprintf(name, sizeof(name), "%04d", i);
		put(tw, name, .when_ns = 20 * MSEC);
	}
	sleep_ns(25 * MSEC);
	assert_int_equal(job_info(tw).due, 3000);
	assert_int_equal(job_info(tw).bytes, 4 * 3000);
	assert_at_least(job_info(tw).oldest_due_ns, 5 * MSEC);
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
	assert_int_equal(end_take(take_for_ever, by_put), 1);
	assert_int_equal(end_take(take_for_ever, by_interrupt), -ECANCELED);
	assert_int_equal(end_take(take_for_ever, pthread_cancel), (intptr_t)PTHREAD_CANCELED);

	signal(SIGALRM, ignore);
	assert_ok(setitimer(ITIMER_REAL, &often, NULL));
	assert_int_equal(tickwheel_job_take(tw, &job, 0, -1), -EINTR);
	assert_ok(setitimer(ITIMER_REAL, &never, NULL));
}

TEST_MAIN()
