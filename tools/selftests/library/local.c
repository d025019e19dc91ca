// SPDX-License-Identifier: GPL-2.0
// runs: local kernels
/* Tests of what is particular to a local wheel. They open one whatever TW_HOME says. */
#include "fixture.h"

static struct tickwheel *tw;
static bool keyed;
static uint64_t timer_id;

static void open_local(uint32_t flags)
{
	keyed = flags & TICKWHEEL_KEYED;
	tw = handle_open(.flags = TICKWHEEL_LOCAL | flags, .slots = 4);
}

/* Starts a timer of either kind by number. On an id wheel, its id is left in timer_id. */
static void start_at(uint32_t number, uint64_t deadline)
{
	if (keyed)
		assert_in_range(tickwheel_key_set(tw, number, deadline), 0, 1);
	else
		assert_false(tickwheel_add(tw, deadline, 0, number, TICKWHEEL_ABSOLUTE, &timer_id));
}

static uint64_t take_all(void)
{
	return keyed ? keys_claim_all(tw) : handle_drain(tw);
}

/* Sleeps on the descriptor alone, through the wake-ups that are for bookkeeping. */
static void await_one(int epoll, uint64_t deadline)
{
	uint64_t taken;
	int wakeups = 0;

	do {
		assert_true(epoll_ready(epoll, PATIENCE_MS));
		assert_at_most(++wakeups, 20);
		taken = take_all();
	} while (!taken);
	assert_int_equal(taken, 1);
	assert_at_least(tickwheel_now(tw), deadline);
}

TEST_EITHER(start_no_thread_and_make_no_ioctl)
{
	uint64_t threads = file_number("/proc/self/status", "Threads:");

	ioctl_calls = 0;
	open_local(kind);
	start_at(0, tickwheel_now(tw) + MSEC);
	await_one(epoll_on(tickwheel_fd(tw), 0), 0);
	assert_int_equal(file_number("/proc/self/status", "Threads:"), threads);
	tickwheel_close(tw);
	assert_int_equal(ioctl_calls, 0);
}

static void poll_real_clock(uint32_t trigger, uint32_t flags)
{
	int epoll;

	open_local(flags);
	epoll = epoll_on(tickwheel_fd(tw), trigger);
	start_at(100, tickwheel_now(tw) + HOUR);
	/*
	 * The delays are past, near, and far enough to cascade. Each is before the waiting
	 * timer.
	 */
	for (int64_t delay = -4 * (int64_t)MSEC; delay < 30 * (int64_t)MSEC; delay += 11 * MSEC) {
		uint64_t deadline = tickwheel_now(tw) + delay;

		start_at(0, deadline);
		await_one(epoll, deadline);
	}
}

static void poll_real_clocks(void *kind)
{
	static const unsigned int clocks[] = {
		0, TICKWHEEL_CLOCK_BOOTTIME, TICKWHEEL_CLOCK_REALTIME,
	};

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		poll_real_clock(0, *(uint32_t *)kind | clocks[i]);
		poll_real_clock(EPOLLET, *(uint32_t *)kind | clocks[i]);
	}
}

TEST_EITHER(wake_level_and_edge_triggered_epoll_for_each_timer_on_every_real_clock)
{
	poll_real_clocks(&kind);
}

TEST_EITHER(wake_epoll_for_each_timer_in_a_time_namespace)
{
	needs_guest("it makes a time namespace");
	in_time_namespace(1000 * SEC, 5000 * SEC, poll_real_clocks, &kind);
}

TEST_EITHER(on_the_manual_clock_are_readable_from_an_advance_until_all_is_taken)
{
	struct tickwheel_ticket ticket;
	struct tickwheel_event event;
	int level, edge;

	open_local(kind | TICKWHEEL_CLOCK_MANUAL);
	level = epoll_on(tickwheel_fd(tw), 0);
	edge = epoll_on(tickwheel_fd(tw), EPOLLET);
	for (int round = 1; round <= 3; round++) {
		for (int number = 0; number < 100; number++)
			start_at(number, round * SEC);
		assert_int_equal(take_all(), 0);
		assert_false(epoll_ready(level, 2));

		handle_advance(tw, SEC);
		assert_true(epoll_ready(edge, PATIENCE_MS));
		if (keyed) {
			assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, 0), 1);
			assert_int_equal(tickwheel_key_clear(tw, ticket.key), 1);
		} else {
			assert_int_equal(tickwheel_wait(tw, &event, 1, 0), 1);
		}
		assert_true(epoll_ready(level, PATIENCE_MS));
		assert_int_equal(take_all(), 99);
		assert_false(epoll_ready(level, 0));
	}
}

TEST_EITHER(on_the_real_time_clock_follow_steps_both_ways)
{
	uint64_t deadline;
	int epoll;

	needs_guest("it steps the clock");
	open_local(kind | TICKWHEEL_CLOCK_REALTIME);
	epoll = epoll_on(tickwheel_fd(tw), EPOLLET);
	deadline = tickwheel_now(tw) + HOUR;
	start_at(0, deadline);
	start_at(1, deadline + 2 * HOUR);
	assert_int_equal(take_all(), 0);
	step_wall_clock(2 * HOUR);
	await_one(epoll, deadline);

	/*
	 * These deadlines lie before the latest time that the wheel has seen, and must still
	 * wait.
	 */
	step_wall_clock(-2 * HOUR);
	start_at(2, deadline);
	deadline = tickwheel_now(tw) + 30 * MSEC;
	start_at(3, deadline);
	await_one(epoll, deadline);
	assert_int_equal(take_all(), 0);
}

TEST_EITHER(refuse_detach_and_adopt_and_keep_working)
{
	struct tickwheel *other;

	open_local(kind | TICKWHEEL_CLOCK_MANUAL);
	start_at(0, SEC);
	assert_int_equal(tickwheel_detach(tw), -EOPNOTSUPP);
	assert_true(tickwheel_adopt(tickwheel_fd(tw), 0, &other) < 0);
	assert_null(other);
	handle_advance(tw, SEC);
	assert_int_equal(take_all(), 1);
}

static bool sandboxed;

/* Where madvise() is refused, the calls that take no lock work on the child's own copy. */
#define assert_unlocked_refused(call)	assert_true((call) == -ECHILD || sandboxed)

static void child_calls_keys(void)
{
	struct tickwheel_ticket ticket;
	uint64_t deadline;

	tickwheel_key_clear(tw, 0);
	assert_unlocked_refused(tickwheel_key_set(tw, 0, HOUR));
	assert_unlocked_refused(tickwheel_key_set(tw, 50, 0));
	assert_unlocked_refused(tickwheel_key_get(tw, 0, &deadline));
	assert_unlocked_refused(tickwheel_key_claim(tw, TICKET(0, SEC), TICKWHEEL_NEVER));
	assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, 0), -ECHILD);
	assert_int_equal(tickwheel_key_wait(tw, &ticket, 1, -1), -ECHILD);
	assert_int_equal(tickwheel_key_rescan(tw), -ECHILD);
}

static void child_calls_ids(void)
{
	struct tickwheel_op op = OP_CANCEL(timer_id);
	struct tickwheel_timer timer;
	struct tickwheel_event event;

	assert_int_equal(tickwheel_add(tw, 0, 0, 0, 0, NULL), -ECHILD);
	assert_int_equal(tickwheel_reset(tw, timer_id, HOUR, 0, 0), -ECHILD);
	assert_int_equal(tickwheel_postpone(tw, &timer_id, 1, HOUR, 0), -ECHILD);
	assert_int_equal(tickwheel_cancel(tw, timer_id), -ECHILD);
	assert_int_equal(tickwheel_query(tw, timer_id, &timer), -ECHILD);
	assert_int_equal(tickwheel_submit(tw, &op, 1), -ECHILD);
	assert_int_equal(tickwheel_wait(tw, &event, 1, 0), -ECHILD);
	assert_int_equal(tickwheel_wait(tw, &event, 1, -1), -ECHILD);
}

static void child_calls_everything(void *arg UNUSED)
{
	struct tickwheel_timer timer;
	struct tickwheel_info info;
	uint64_t cursor = 0;

	if (keyed)
		child_calls_keys();
	else
		child_calls_ids();
	assert_int_equal(tickwheel_list(tw, &cursor, &timer, 1), -ECHILD);
	assert_int_equal(tickwheel_get_info(tw, &info), -ECHILD);
	assert_int_equal(tickwheel_advance(tw, HOUR, 0), -ECHILD);
	assert_int_equal(tickwheel_trim(tw), -ECHILD);
	assert_int_equal(tickwheel_interrupt(tw), -ECHILD);
	tickwheel_close(tw);

	open_local((keyed ? TICKWHEEL_KEYED : 0) | TICKWHEEL_CLOCK_MANUAL);
	start_at(0, SEC);
	handle_advance(tw, SEC);
	assert_int_equal(take_all(), 1);
}

TEST_EITHER(refuse_a_forked_child_which_cannot_disturb_its_parent)
{
	for (int i = 0; i < 2; i++) {
		sandboxed = i;
		sabotage.no_madvise = sandboxed;
		open_local(kind | TICKWHEEL_CLOCK_MANUAL);
		start_at(0, SEC);
		in_child(child_calls_everything, NULL);
		assert_int_equal(tickwheel_now(tw), 0);
		assert_int_equal(take_all(), 0);

		/*
		 * Parent and child share the descriptor, so the child could also take the
		 * wake-up away.
		 */
		handle_advance(tw, SEC);
		in_child(child_calls_everything, NULL);
		await_one(epoll_on(tickwheel_fd(tw), 0), SEC);
	}
}

static struct tickwheel_timeouts *loop;
static struct tickwheel_timeout timeout;

static void child_uses_timeouts(void *arg UNUSED)
{
	tickwheel_timeout_stop(loop, &timeout);
	tickwheel_timeout_start(loop, &timeout, MSEC);
	assert_int_equal(tickwheel_timeouts_run(loop, 1, -1), -ECHILD);
	tickwheel_timeout_release(loop, &timeout);
	tickwheel_timeouts_free(loop);
	tickwheel_close(tw);
}

TEST(a_forked_child_cannot_disturb_its_parents_timeouts)
{
	open_local(TICKWHEEL_KEYED | TICKWHEEL_CLOCK_MANUAL);
	assert_int_equal(tickwheel_timeouts_new(tw, &loop), 0);
	assert_int_equal(tickwheel_timeout_init(loop, &timeout, tickwheel_timeout_release), 0);
	tickwheel_timeout_start(loop, &timeout, SEC);
	in_child(child_uses_timeouts, NULL);
	assert_int_equal(tickwheel_timeout_deadline(loop, &timeout), SEC);
	handle_advance(tw, SEC);
	assert_int_equal(tickwheel_timeouts_run(loop, 1, 0), 0);
	assert_int_equal(tickwheel_timeouts_count(loop), 0);
	tickwheel_timeouts_free(loop);
}

TEST_MAIN()
