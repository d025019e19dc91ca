// SPDX-License-Identifier: GPL-2.0
// runs: host
/* A served handle among threads, children and signals, and the descriptor that programs poll. */
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/time.h>

#include "files.h"
#include "instance.h"

#define THREADS	8
#define EACH	100
#define ROUNDS	150

static struct tickwheel *tw;
static struct tickwheel_job job;

static void begin(void)
{
	server_begin();
	tw = file_create("./w", .flags = TICKWHEEL_JOB_FILE | TICKWHEEL_NO_SYNC);
}

static void take_and_have_a_child(void *pipe_fds)
{
	int *ends = pipe_fds;
	char byte;

	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	close(ends[1]);
	if (!fork())
		_exit(read(ends[0], &byte, 1));
	raise(SIGSTOP);
}

TEST(a_takers_death_is_noticed_at_once_though_its_child_lives_on)
{
	pid_t taker;
	int ends[2];

	begin();
	put(tw, "a");
	assert_ok(pipe2(ends, O_CLOEXEC));
	taker = child_start(take_and_have_a_child, ends);
	child_await_stop(taker);
	assert_none_is_due(tw);
	child_kill(taker);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	assert_int_equal(job.attempts, 2);
	assert_int_equal(job_info(tw).retries_death, 1);
}

static _Atomic uint32_t *runs;

static void *put_and_take(void *number)
{
	struct tickwheel_job own;
	char name[16];

	for (uint32_t i = 0; i < EACH; i++) {
		snprintf(name, sizeof(name), "%u", (uint32_t)(uintptr_t)number * EACH + i);
		assert_int_equal(put(tw, name), 0);
		assert_int_equal(tickwheel_job_take(tw, &own, 0, PATIENCE_NS), 1);
		runs[atoi(own.name)]++;
		assert_int_equal(tickwheel_job_done(tw, &own), 0);
	}
	return NULL;
}

static void put_and_take_in_child(void *number)
{
	put_and_take(number);
	tickwheel_close(tw);
}

static void *put_and_take_here_or_in_child(void *number)
{
	if ((uintptr_t)number % 2)
		return put_and_take(number);
	in_child(put_and_take_in_child, number);
	return NULL;
}

TEST(threads_and_children_that_fork_meanwhile_share_one_handle)
{
	begin();
	assert_ok(tickwheel_fd(tw));
	runs = guarded_alloc(THREADS * EACH * sizeof(*runs));
	in_threads(THREADS, put_and_take_here_or_in_child);
	for (int i = 0; i < THREADS * EACH; i++)
		assert_int_equal(runs[i], 1);
	assert_int_equal(job_info(tw).done, THREADS * EACH);
	assert_false(wheel_readable(tickwheel_fd(tw), 0));
}

static void finish_parents_run(void *arg UNUSED)
{
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
}

TEST(a_child_can_end_its_parents_run)
{
	begin();
	put(tw, "a");
	assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), 1);
	in_child(finish_parents_run, NULL);
	assert_int_equal(handle_info(tw).live, 0);
}

static void *take_for_ever(void *arg UNUSED)
{
	return (void *)(intptr_t)tickwheel_job_take(tw, &job, 0, -1);
}

static void ignore(int signal UNUSED)
{
}

static int interrupt(pthread_t thread UNUSED)
{
	return tickwheel_interrupt(tw);
}

/* Whichever comes first, the job is either the taker's or still due, and no attempt is lost. */
static void race_with_put(int (*end)(pthread_t thread))
{
	uint64_t seed = random_seed();

	begin();
	for (int i = 0; i < ROUNDS; i++) {
		pthread_t thread;
		void *result;
		int ret;

		assert_int_equal(pthread_create(&thread, NULL, take_for_ever, NULL), 0);
		put(tw, "a", .when_ns = i % 2 * MSEC);
		sleep_ns(random_below(&seed, 2) * random_below(&seed, 2 * MSEC));
		assert_int_equal(end(thread), 0);
		assert_int_equal(pthread_join(thread, &result), 0);
		/* An interrupt that came too late is left for the next wait. */
		if (result == (void *)1 && end == interrupt)
			assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), -ECANCELED);
		ret = result == (void *)1 ? 1 : tickwheel_job_take(tw, &job, 0, PATIENCE_NS);
		assert_int_equal(ret, 1);
		assert_int_equal(job.attempts, 1);
		assert_int_equal(tickwheel_job_done(tw, &job), 0);
	}
	assert_at_most(server_descriptors(), 30);
}

TEST(a_cancellation_that_races_with_a_job_loses_nothing)
{
	race_with_put(pthread_cancel);
}

TEST(an_interrupt_that_races_with_a_job_loses_nothing)
{
	race_with_put(interrupt);
}

TEST(signals_end_no_call_but_a_take_that_waits)
{
	struct itimerval often = { { 0, 200 }, { 0, 200 } }, never = {};
	int ret;

	server_begin();
	tw = jobs_open("./w");
	assert_ok(sigaction(SIGALRM, &(struct sigaction) { .sa_handler = ignore }, NULL));
	assert_ok(setitimer(ITIMER_REAL, &often, NULL));
	for (int i = 0; i < ROUNDS; i++) {
		assert_int_equal(put(tw, "a", .when_ns = MSEC), 0);
		while ((ret = tickwheel_job_take(tw, &job, 0, -1)) == -EINTR)
			;
		assert_int_equal(ret, 1);
		assert_int_equal(job.attempts, 1);
		assert_int_equal(tickwheel_job_done(tw, &job), 0);
	}
	assert_ok(setitimer(ITIMER_REAL, &never, NULL));
}

TEST(a_take_can_be_ended_while_the_server_is_away)
{
	begin();
	server_kill();
	assert_none_is_due(tw);
	assert_int_equal(tickwheel_job_take(tw, &job, 0, MSEC), 0);
	assert_int_equal(end_take(take_for_ever, interrupt), -ECANCELED);
	assert_int_equal(end_take(take_for_ever, pthread_cancel), (intptr_t)PTHREAD_CANCELED);
}

/* This is an event loop, which takes only when it is told to. */
static void await_job(int epoll, const char *name)
{
	int wakes = 0;

	do {
		assert_true(epoll_ready(epoll, PATIENCE_MS));
		assert_at_most(++wakes, 1000);
	} while (tickwheel_job_take(tw, &job, 0, 0) != 1);
	assert_string_equal(job.name, name);
	assert_int_equal(tickwheel_job_done(tw, &job), 0);
	assert_false(epoll_ready(epoll, 0));
}

static void assert_poller_outlasts_restarts(uint32_t flags)
{
	struct tickwheel *putter;
	int epoll;

	begin();
	putter = jobs_open("./w");
	epoll = epoll_on(tickwheel_fd(tw), flags);
	for (int i = 0; i < 4; i++) {
		put(putter, "before", .when_ns = 10 * MSEC);
		if (i % 2)
			server_kill();
		else
			server_stop();
		/* Half of the time the loop finds the server away. */
		if (i / 2 && epoll_ready(epoll, PATIENCE_MS))
			assert_none_is_due(tw);
		server_start();
		await_job(epoll, "before");
		put(putter, "after");
		await_job(epoll, "after");
	}
}

TEST(the_descriptor_works_in_an_epoll_set_across_restarts)
{
	assert_poller_outlasts_restarts(0);
}

TEST(the_descriptor_works_in_an_edge_triggered_set_across_restarts)
{
	assert_poller_outlasts_restarts(EPOLLET);
}

TEST(the_descriptor_works_in_an_epoll_set_across_a_removal)
{
	int epoll;

	begin();
	epoll = epoll_on(tickwheel_fd(tw), 0);
	for (int i = 0; i < 4; i++) {
		if (i / 2)
			server_stop();
		assert_ok(unlink("w"));
		if (i / 2)
			server_start();
		assert_true(epoll_ready(epoll, PATIENCE_MS));
		if (i % 2)
			assert_int_equal(tickwheel_job_take(tw, &job, 0, 0), -ENOENT);
		put(jobs_open("./w"), "new", .when_ns = 10 * MSEC);
		await_job(epoll, "new");
	}
}

TEST(the_descriptor_goes_quiet_when_another_worker_was_first)
{
	struct tickwheel *other;
	int fd;

	begin();
	fd = tickwheel_fd(tw);
	other = jobs_open("./w");
	put(other, "a");
	assert_true(wheel_readable(fd, PATIENCE_MS));
	assert_int_equal(tickwheel_job_take(other, &job, 0, 0), 1);
	assert_none_is_due(tw);
	assert_false(wheel_readable(fd, 0));
	put(other, "b");
	assert_true(wheel_readable(fd, PATIENCE_MS));
}

static void poll_and_take(void *arg UNUSED)
{
	int epoll = epoll_on(tickwheel_fd(tw), 0);

	put(tw, "child's", .when_ns = 10 * MSEC);
	await_job(epoll, "child's");
	tickwheel_close(tw);
}

TEST(a_child_polls_without_disturbing_its_parent)
{
	int epoll;

	begin();
	epoll = epoll_on(tickwheel_fd(tw), 0);
	in_child(poll_and_take, NULL);
	assert_none_is_due(tw);
	assert_false(epoll_ready(epoll, 0));
	put(tw, "parent's", .when_ns = 10 * MSEC);
	await_job(epoll, "parent's");
}

TEST_MAIN()
