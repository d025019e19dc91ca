// SPDX-License-Identifier: GPL-2.0
// runs: served kernels
/* Several processes on one job wheel: whose run it is, when it comes back, and who is woken. */
#include <pthread.h>
#include <signal.h>

#include "files.h"
#include "jobs.h"

#define WORKERS	16
#define ROUNDS	40

static struct tickwheel *tw;
static struct tickwheel_job job;

static void begin(uint32_t jobs)
{
	files_mount("");
	tw = file_create("./w", .flags = TICKWHEEL_JOBS);
	put_many(tw, jobs);
}

static void take_all(struct tickwheel *from)
{
	while (tickwheel_job_take(from, &job, 0, 0) == 1)
		;
}

static void take_and_stop(void *close_it)
{
	take_all(tw);
	if (close_it)
		tickwheel_close(tw);
	raise(SIGSTOP);
}

static void assert_death_returns(uint32_t count, void *close_it)
{
	pid_t worker = child_start(take_and_stop, close_it);
	struct tickwheel_job_failure failure;

	child_await_stop(worker);
	assert_int_equal(job_info(tw).running, count);
	assert_int_equal(tickwheel_job_get(tw, "0", &job), 0);
	assert_int_equal(job.pid, worker);
	assert_false(wheel_readable(tickwheel_fd(tw), 0));

	child_kill(worker);
	assert_true(wheel_readable(tickwheel_fd(tw), backend_is_served() ? PATIENCE_MS : 0));
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(job.attempts, 2);
	assert_int_equal(job.flags, TICKWHEEL_JOB_FAILED | TICKWHEEL_JOB_LOST |
			 (count > 1 ? TICKWHEEL_JOB_LOST_TOGETHER : 0));
	assert_int_equal(tickwheel_job_get_failure(tw, job.name, &failure), 1);
	assert_string_equal(failure.reason, "the worker died");
	assert_int_equal(job_info(tw).retries_death, count);
	assert_at_most(handle_info(tw).max_slice, SLICE);
}

static void take_with_a_lease_and_stop(void *arg UNUSED)
{
	assert_int_equal(tickwheel_job_take(tw, &job, HOUR, 0), 1);
	raise(SIGSTOP);
}

TEST(a_death_is_dated_when_it_happened_and_not_at_the_next_call)
{
	struct tickwheel_job_failure failure;
	uint64_t before, after;
	pid_t worker;

	begin(1);
	worker = child_start(take_with_a_lease_and_stop, NULL);
	child_await_stop(worker);
	before = clock_ns(CLOCK_MONOTONIC);
	child_kill(worker);
	/* A server hears of the death a moment later, and needs no call for that. */
	if (backend_is_served())
		assert_true(wheel_readable(tickwheel_fd(tw), PATIENCE_MS));
	after = clock_ns(CLOCK_MONOTONIC);
	assert_int_equal(tickwheel_job_get_failure(tw, "0", &failure), 1);
	assert_in_range(failure.time_ns, before, after);
	assert_int_equal(tickwheel_job_get(tw, "0", &job), 0);
	assert_int_equal(job.deadline_ns, failure.time_ns);
}

TEST(runs_come_back_in_slices_when_a_worker_on_a_shared_descriptor_dies)
{
	begin(5 * SLICE);
	assert_death_returns(5 * SLICE, NULL);
}

TEST(a_worker_that_closed_its_copy_keeps_its_run_until_it_dies)
{
	needs_guest("to a server, a child's copy of a handle is the child's alone");
	begin(1);
	assert_death_returns(1, "close");
}

TEST(a_dead_workers_jobs_come_back_on_the_device)
{
	tw = handle_open(.flags = TICKWHEEL_JOBS);
	put_many(tw, 1);
	assert_death_returns(1, NULL);
}

static void hold_until_closed(void *pipe_fds)
{
	char byte;

	close(((int *)pipe_fds)[1]);
	assert_int_equal(read(((int *)pipe_fds)[0], &byte, 1), 0);
}

static void take_until_close(void *pipe_fds)
{
	assert_int_equal(tickwheel_adopt(open("w", O_RDWR), TICKWHEEL_UNTIL_CLOSE, &tw), 0);
	take_all(tw);
	if (!fork())
		hold_until_closed(pipe_fds);
}

TEST(a_run_that_is_held_until_close_outlasts_its_process)
{
	int pipe_fds[2];

	begin(1);
	assert_ok(pipe(pipe_fds));
	in_child(take_until_close, pipe_fds);
	assert_int_equal(job_info(tw).running, 1);
	assert_ok(close(pipe_fds[1]));
	assert_eventually(job_info(tw).retries_death == 1);
	assert_int_equal(job_info(tw).due, 1);
}

static void nothing(void *arg UNUSED)
{
}

static void *take_in_thread(void *arg UNUSED)
{
	take_all(tw);
	return NULL;
}

TEST(a_run_outlasts_its_thread_a_child_and_a_closed_duplicate)
{
	begin(1);
	in_threads(1, take_in_thread);
	in_child(nothing, NULL);
	assert_ok(close(dup(tickwheel_fd(tw))));
	assert_int_equal(job_info(tw).running, 1);
}

static void *outlive_the_leader(void *arg UNUSED)
{
	sleep_ns(50 * MSEC);
	_exit(tickwheel_job_done(tw, &job) != 0);
}

static void take_and_leave_it_to_a_thread(void *arg UNUSED)
{
	pthread_t thread;

	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(pthread_create(&thread, NULL, outlive_the_leader, NULL), 0);
	pthread_exit(NULL);
}

TEST(a_run_outlasts_the_main_thread_of_its_process)
{
	begin(1);
	in_child(take_and_leave_it_to_a_thread, NULL);
	assert_int_equal(job_info(tw).done, 1);
}

static void only_pause(void *arg UNUSED)
{
	pause();
}

TEST(the_last_close_gives_back_only_that_descriptors_runs)
{
	struct tickwheel_job kept;
	struct tickwheel *other;
	pid_t copy;

	begin(2);
	assert_int_equal(tickwheel_job_take(tw, &kept, 0, 0), 1);
	other = file_open("./w", O_RDWR, NULL);
	assert_int_equal(tickwheel_job_take(other, &job, 0, 0), 1);
	copy = child_start(only_pause, NULL);
	tickwheel_close(other);
	assert_int_equal(job_info(tw).running, 2);

	child_kill(copy);
	assert_int_equal(tickwheel_job_done(tw, &job), -ESTALE);
	assert_int_equal(tickwheel_job_done(tw, &kept), 0);
	assert_int_equal(job_info(tw).retries_close, 1);
}

/* A token that was left in the buffer would stand for the run of whoever took the job next. */
TEST(a_take_whose_buffer_faults_takes_nothing_and_gives_no_token)
{
	size_t page = getpagesize();
	char *end = (char *)guarded_alloc(page) + page, data[64] = "data";
	struct tickwheel_job *cut = (void *)(end - offsetof(struct tickwheel_job, data) - 32);
	uint64_t cursor = 0;

	needs_guest("only the kernel can turn a bad pointer into an error");
	begin(0);
	put(tw, "a", .data = data, .data_size = sizeof(data));
	assert_int_equal(put(tw, "a", .data = end - 1, .data_size = 2), -EFAULT);
	assert_int_equal(tickwheel_job_take(tw, cut, 0, 0), -EFAULT);
	assert_int_equal(cut->token, 0);
	assert_int_equal(tickwheel_job_get(tw, "a", cut), -EFAULT);
	assert_int_equal(tickwheel_job_list(tw, &cursor, cut, 1), -EFAULT);

	/* Its pages are not there yet. */
	cut = guarded_alloc(2 * page);
	assert_int_equal(tickwheel_job_take(tw, cut, 0, 0), 1);
	assert_int_equal(cut->attempts, 1);
	assert_string_equal((char *)cut->data, "data");
}

static _Atomic uint32_t *served;

static void serve_jobs(void *arg UNUSED)
{
	while (tickwheel_job_take(tw, &job, 0, -1) == 1 && !tickwheel_job_done(tw, &job))
		++*served;
}

static void serve_keys(void *arg UNUSED)
{
	for (;;) {
		key_await(tw);
		++*served;
	}
}

static uint64_t sleeps_of(const pid_t *workers)
{
	uint64_t sum = 0;
	char path[32];

	for (int i = 0; i < WORKERS; i++) {
		child_await_sleep(workers[i]);
		snprintf(path, sizeof(path), "/proc/%d/status", workers[i]);
		sum += file_number(path, "voluntary_ctxt_switches:");
	}
	return sum;
}

static void assert_one_is_woken(void (*serve)(void *unused))
{
	pid_t workers[WORKERS];
	uint64_t sleeps;

	served = guarded_alloc(sizeof(*served));
	for (int i = 0; i < WORKERS; i++)
		workers[i] = child_start(serve, NULL);
	sleeps = sleeps_of(workers);
	for (uint32_t round = 1; round <= ROUNDS; round++) {
		assert_int_equal(any_set(tw, 0, tickwheel_now(tw) + 3 * MSEC), 0);
		assert_eventually(*served >= round);
	}
	sleeps = sleeps_of(workers) - sleeps;
	note("%.2f wake-ups a timer", (double)sleeps / ROUNDS);
	/* A served worker may also sleep for the reply to its done. */
	assert_in_range(sleeps, ROUNDS, (backend_is_served() ? 3 : 2) * ROUNDS - 1);
	for (int i = 0; i < WORKERS; i++)
		child_kill(workers[i]);
}

TEST(a_due_job_wakes_one_of_many_workers)
{
	begin(0);
	assert_one_is_woken(serve_jobs);
}

TEST(a_due_key_wakes_one_of_many_waiters)
{
	needs_guest("a server has no keyed wheels");
	tw = handle_open(.flags = TICKWHEEL_KEYED);
	assert_one_is_woken(serve_keys);
}

static void take_one_and_keep_it(void *arg UNUSED)
{
	assert_int_equal(tickwheel_job_take(tw, &job, 0, -1), 1);
	++*served;
	pause();
}

static void expect_a_job_each(void (*worker)(void *unused))
{
	pid_t workers[WORKERS];

	begin(0);
	served = guarded_alloc(sizeof(*served));
	for (int i = 0; i < WORKERS; i++)
		workers[i] = child_start(worker, NULL);
	sleeps_of(workers);
	any_fill(tw, WORKERS, tickwheel_now(tw) + 100 * MSEC);
	assert_eventually(*served >= WORKERS);
	for (int i = 0; i < WORKERS; i++)
		child_kill(workers[i]);
}

TEST(jobs_that_come_due_together_wake_a_worker_each)
{
	expect_a_job_each(take_one_and_keep_it);
}

/* Their signals are all pending before any of them runs again. */
TEST(workers_that_are_killed_together_use_up_no_attempts)
{
	pid_t workers[WORKERS];

	begin(1);
	served = guarded_alloc(sizeof(*served));
	for (int i = 0; i < WORKERS; i++) {
		workers[i] = child_start(take_one_and_keep_it, NULL);
		assert_ok(setpgid(workers[i], workers[0]));
		assert_eventually(*served >= 1);
	}
	sleeps_of(workers);
	assert_ok(killpg(workers[0], SIGKILL));
	for (int i = 0; i < WORKERS; i++)
		child_wait(workers[i]);
	assert_int_equal(job_info(tw).retries_death, 1);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(job.attempts, 2);
	assert_true(job.flags & TICKWHEEL_JOB_LOST);
}

static void poll_alone(void *arg UNUSED)
{
	/* A served wheel's descriptor is an epoll set, for which the kernel refuses that flag. */
	int epoll = epoll_on(tickwheel_fd(tw), backend_is_served() ? 0 : EPOLLEXCLUSIVE);

	assert_true(epoll_ready(epoll, -1));
	assert_ok(close(epoll));
}

static void poll_alone_and_take_one(void *arg UNUSED)
{
	do {
		poll_alone(NULL);
	} while (!tickwheel_job_take(tw, &job, 0, 0));
	++*served;
	pause();
}

TEST(an_exclusive_poller_passes_on_the_jobs_that_it_leaves)
{
	expect_a_job_each(poll_alone_and_take_one);
}

TEST(an_exclusive_poller_that_exits_passes_on_its_wake_up)
{
	pid_t poller, worker;

	needs_guest("a server wakes every poller");
	begin(0);
	served = guarded_alloc(sizeof(*served));
	poller = child_start(poll_alone, NULL);
	child_await_sleep(poller);
	worker = child_start(take_one_and_keep_it, NULL);
	child_await_sleep(worker);
	put_many(tw, 1);
	child_join(poller);
	assert_eventually(*served >= 1);
	child_kill(worker);
}

TEST_MAIN()
