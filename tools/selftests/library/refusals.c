// SPDX-License-Identifier: GPL-2.0
// runs: local stock
/* Tests that no timer is silently lost when the kernel refuses a call that the library makes. */
#include <pthread.h>
#include <sys/resource.h>

#include "fixture.h"

#define BURST	40000
#define MB	(1 << 20)

static struct tickwheel_timeout timeouts[BURST];
static struct tickwheel *tw;
static int fired;

static void count(struct tickwheel_timeouts *loop UNUSED,
		  struct tickwheel_timeout *timeout UNUSED)
{
	fired++;
}

static void lock_memory(void)
{
	assert_ok(mlockall(MCL_CURRENT | MCL_FUTURE));
}

static void needs_memory_locks(void)
{
	if (geteuid()) {
		note("only root may lock all of its memory");
		skip();
	}
}

static void start_all(struct tickwheel_timeouts *loop)
{
	for (int i = 0; i < BURST; i++)
		tickwheel_timeout_start(loop, &timeouts[i], 500 * MSEC);
	assert_int_equal(tickwheel_timeouts_run(loop, BURST, 0), 0);
}

static void restart_after_a_trim(void *lock_first)
{
	struct tickwheel_timeouts *loop;

	if (lock_first)
		lock_memory();
	tw = handle_open(.flags = TICKWHEEL_KEYED | TICKWHEEL_LOCAL | TICKWHEEL_CLOCK_MANUAL,
			 .max_timers = BURST);
	if (!lock_first)
		lock_memory();
	assert_int_equal(tickwheel_timeouts_new(tw, &loop), 0);
	for (int i = 0; i < BURST; i++)
		assert_int_equal(tickwheel_timeout_init(loop, &timeouts[i], count), 0);

	start_all(loop);
	handle_advance(tw, MSEC);
	for (int i = 0; i < BURST; i++)
		tickwheel_timeout_stop(loop, &timeouts[i]);
	assert_int_equal(tickwheel_trim(tw), 0);
	start_all(loop);
	handle_advance(tw, 500 * MSEC);
	while (tickwheel_timeouts_run(loop, BURST, 0) > 0)
		;
	assert_int_equal(fired, BURST);
}

TEST(timeouts_fire_after_a_trim_of_locked_memory)
{
	needs_memory_locks();
	in_child(restart_after_a_trim, "before the wheel is opened");
	in_child(restart_after_a_trim, NULL);
}

static void open_with_memory_locked(void *arg UNUSED)
{
	struct tickwheel_timeouts *loop;
	uint64_t locked, resident;

	lock_memory();
	locked = file_number("/proc/self/status", "VmLck:");
	resident = resident_bytes();
	tw = handle_open(.flags = TICKWHEEL_KEYED | TICKWHEEL_LOCAL);
	assert_int_equal(tickwheel_timeouts_new(tw, &loop), 0);
	assert_int_equal(tickwheel_timeout_init(loop, timeouts, count), 0);
	assert_at_most((file_number("/proc/self/status", "VmLck:") - locked) * 1024, 2 * MB);
	assert_at_most(resident_bytes() - resident, 2 * MB);
}

TEST(an_empty_local_wheel_locks_little_memory)
{
	needs_memory_locks();
	in_child(open_with_memory_locked, NULL);
}

static void wait_with_no_free_descriptor(void *arg UNUSED)
{
	struct rlimit full = { lowest_free_fd(), lowest_free_fd() };

	assert_ok(setrlimit(RLIMIT_NOFILE, &full));
	assert_int_equal(tickwheel_key_set(tw, 7, tickwheel_now(tw) + 30 * MSEC), 0);
	assert_int_equal(key_await(tw).key, 7);
}

static void *interrupt_soon(void *arg UNUSED)
{
	sleep_ns(30 * MSEC);
	tickwheel_interrupt(tw);
	return NULL;
}

static void be_interrupted_with_no_free_descriptor(void *unused)
{
	struct tickwheel_ticket ticket;
	pthread_t thread;

	wait_with_no_free_descriptor(unused);
	assert_int_equal(pthread_create(&thread, NULL, interrupt_soon, NULL), 0);
	assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, -1), -ECANCELED);
}

TEST(a_forked_worker_needs_no_descriptor_to_wait_or_to_be_interrupted)
{
	needs_guest("a child cannot use a local wheel");
	tw = handle_open(.flags = TICKWHEEL_KEYED);
	in_child(be_interrupted_with_no_free_descriptor, NULL);
}

TEST(a_wheel_whose_descriptor_was_closed_says_so)
{
	struct tickwheel_ticket ticket;

	tw = handle_open(.flags = TICKWHEEL_KEYED);
	assert_ok(close(tickwheel_fd(tw)));
	assert_int_equal(tickwheel_key_set(tw, 7, tickwheel_now(tw) + HOUR), -EBADF);
	assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, 10 * MSEC), -EBADF);
}

TEST_MAIN()
