// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of waiting and interrupting, and of one handle in several threads and processes. */
#include <signal.h>

#include "fixture.h"
#include "handle.h"

#define THREADS		3
#define TIMERS		300
#define HANDOFFS	200

static struct tickwheel *tw;

static int wait_one(int64_t timeout_ns)
{
	struct tickwheel_event event;

	return tickwheel_wait(tw, &event, 1, timeout_ns);
}

TEST(a_wait_times_out_and_not_early)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	struct tickwheel_event event;

	tw = handle_open_manual();
	assert_int_equal(wait_one(0), 0);
	assert_int_equal(wait_one(20 * MSEC), 0);
	assert_at_least(clock_ns(CLOCK_MONOTONIC) - start, 20 * MSEC);
	assert_int_equal(tickwheel_wait(tw, &event, 0, 0), -EINVAL);
}

TEST(a_wait_ends_with_a_real_timer_whatever_its_timeout)
{
	static const int64_t timeouts[] = { -1, INT64_MIN, INT64_MAX, PATIENCE_NS };

	tw = handle_open();
	for (size_t i = 0; i < ARRAY_SIZE(timeouts); i++) {
		uint64_t start = tickwheel_now(tw), id = handle_add(tw, 5 * MSEC);

		assert_int_equal(tickwheel_reset(tw, id, 10 * MSEC, 0, 0), 0);
		assert_int_equal(wait_one(timeouts[i]), 1);
		assert_at_least(tickwheel_now(tw) - start, 10 * MSEC);
	}
}

TEST(an_interrupt_ends_one_wait_and_loses_no_event)
{
	tw = handle_open_manual();
	handle_add(tw, 0);
	assert_int_equal(tickwheel_interrupt(tw), 0);
	assert_int_equal(tickwheel_interrupt(tw), 0);
	assert_int_equal(wait_one(0), -ECANCELED);
	assert_int_equal(wait_one(0), 1);
	assert_int_equal(wait_one(MSEC), 0);
}

static void on_signal(int number UNUSED)
{
	tickwheel_interrupt(tw);
}

static void wait_for_signal(void *arg UNUSED)
{
	/* A local wheel is not inherited. */
	if (backend_flag())
		tw = handle_open_manual();
	signal(SIGUSR1, on_signal);
	assert_int_equal(wait_one(PATIENCE_NS), -EINTR);
	assert_int_equal(wait_one(PATIENCE_NS), -ECANCELED);
}

TEST(a_signal_handler_may_interrupt_and_other_processes_do_not_hear)
{
	pid_t child;

	tw = handle_open_manual();
	assert_int_equal(tickwheel_interrupt(tw), 0);
	child = child_start(wait_for_signal, NULL);
	child_await_sleep(child);
	assert_ok(kill(child, SIGUSR1));
	child_join(child);
	assert_int_equal(wait_one(0), -ECANCELED);
	assert_int_equal(wait_one(0), 0);
}

static void wait_briefly(void *arg UNUSED)
{
	assert_int_equal(wait_one(50 * MSEC), backend_flag() ? -ECHILD : 0);
}

TEST(a_child_does_not_take_the_interrupt_of_its_parent)
{
	char path[32];

	tw = handle_open_manual();
	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", tw->wake_fd);
	assert_int_equal(tickwheel_interrupt(tw), 0);
	in_child(wait_briefly, NULL);
	assert_int_equal(file_number(path, "eventfd-count:"), 1);
}

static _Atomic unsigned int handoffs, faults, fired[THREADS * TIMERS], total;

/* A missed wake-up shows as a wait that lasted its whole timeout. */
static void *pass_interrupt_on(void *arg UNUSED)
{
	do {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);

		faults += wait_one(PATIENCE_NS) != -ECANCELED;
		faults += clock_ns(CLOCK_MONOTONIC) - start >= PATIENCE_NS;
		handoffs++;
		tickwheel_interrupt(tw);
		sleep_ns(USEC);
	} while (handoffs < HANDOFFS && !faults);
	return NULL;
}

static void run_threads(void *(*run)(void *arg))
{
	faults = 0;
	in_threads(THREADS, run);
	assert_int_equal(faults, 0);
}

TEST(threads_hand_an_interrupt_on_and_none_sleeps_through_it)
{
	tw = handle_open_manual();
	assert_int_equal(tickwheel_interrupt(tw), 0);
	run_threads(pass_interrupt_on);
	assert_at_least(handoffs, HANDOFFS);
}

static void take_events(int64_t timeout_ns)
{
	struct tickwheel_event events[8];
	int count = tickwheel_wait(tw, events, ARRAY_SIZE(events), timeout_ns);

	faults += count < 0;
	for (int i = 0; i < count; i++) {
		faults += tickwheel_now(tw) < events[i].deadline_ns;
		fired[events[i].user_data]++;
		total++;
	}
}

static void *add_postpone_and_read(void *thread)
{
	for (int i = 0; i < TIMERS; i++) {
		uint64_t id;
		int err;

		faults += !!tickwheel_add(tw, MSEC, 0, (uintptr_t)thread * TIMERS + i, 0, &id);
		err = tickwheel_reset(tw, id, (1 + i % 20) * MSEC, 0, 0);
		faults += err && err != -ENOENT;
		take_events(0);
	}
	while (total < THREADS * TIMERS && !faults)
		take_events(10 * MSEC);
	return NULL;
}

TEST(threads_share_a_handle_and_each_timer_fires_once)
{
	tw = handle_open();
	run_threads(add_postpone_and_read);
	for (int i = 0; i < THREADS * TIMERS; i++)
		assert_int_equal(fired[i], 1);
}

TEST_MAIN()
