// SPDX-License-Identifier: GPL-2.0
// runs: stock slow
/*
 * Tests of the most work that a user can ask for. A soft lockup or an RCU stall fails the
 * guest. The cases check that work comes in slices and that a kill ends it.
 */
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/resource.h>

#include "rival.h"

#define MILLION	1000000
#define YEAR	(8766 * HOUR)

/*
 * The watcher has real-time priority on the child's CPU. So the child runs only while the
 * watcher sleeps, and the watcher runs only if the child's call reschedules. What the watcher
 * sees then does not depend on the machine's speed.
 */
static pid_t start_watched(void (*run)(void *arg), void *arg)
{
	run_on_cpu(0);
	set_urgent(true);
	return child_start(run, arg);
}

static void stop_watching(void)
{
	set_urgent(false);
	run_on_cpu(-1);
}

static void kill_watched(pid_t pid)
{
	struct pollfd gone = { .fd = pidfd_open(pid, 0), .events = POLLIN };

	assert_ok(kill(pid, SIGKILL));
	stop_watching();
	assert_int_equal(poll(&gone, 1, PATIENCE_MS), 1);
	assert_int_equal(child_wait(pid), 128 + SIGKILL);
}

/* A buffer for one long call by a child. Its pages cost nothing until they are used. */
struct call {
	int fd;
	uint32_t count;
	void *buffer;
};

static struct call make_call(int fd, uint32_t count, size_t item_size)
{
	return (struct call) { fd, count, guarded_alloc(count * item_size) };
}

static void call_batch(void *arg)
{
	struct call *call = arg;

	wheel_batch(call->fd, call->buffer, call->count);
}

static void call_list(void *arg)
{
	struct call *call = arg;
	uint64_t cursor = 0;

	wheel_list(call->fd, &cursor, call->buffer, call->count);
}

static void call_read(void *arg)
{
	struct call *call = arg;

	wheel_read(call->fd, call->buffer, call->count);
}

static void call_advance(void *fd)
{
	wheel_advance(*(int *)fd, HOUR);
}

static void fill_and_close(void *closing)
{
	int fd = wheel_open();

	wheel_fill(fd, 10 * MILLION, clock_ns(CLOCK_MONOTONIC) + HOUR, USEC, NULL);
	*(uint64_t *)closing = wheel_info(fd).memory_bytes;
	raise(SIGSTOP);
	assert_ok(close(fd));
}

TEST(closing_ten_million_timers_gives_way_and_returns_the_memory)
{
	uint64_t *bytes = guarded_alloc(sizeof(*bytes)), full, halfway;
	pid_t pid = start_watched(fill_and_close, bytes);

	child_await_stop(pid);
	full = free_bytes();
	assert_ok(kill(pid, SIGCONT));
	assert_eventually(free_bytes() > full + *bytes / 10);
	halfway = free_bytes();
	stop_watching();
	child_join(pid);

	assert_at_most(halfway - full, *bytes * 3 / 4);
	/* Some freed pages wait on per-CPU lists, where they are not counted. */
	assert_eventually(free_bytes() > full + *bytes * 3 / 4);
}

TEST(the_cap_is_refused_without_work_or_memory)
{
	int fd = wheel_open_manual(.max_timers = MILLION);
	static struct tickwheel_op ops[10000];
	struct tickwheel_info before, after;

	wheel_fill(fd, MILLION, SEC, USEC, NULL);
	before = wheel_info(fd);
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		ops[i] = OP_ADD();
	assert_int_equal(wheel_batch(fd, ops, ARRAY_SIZE(ops)), ARRAY_SIZE(ops));
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		assert_int_equal(ops[i].result, -ENOSPC);

	after = wheel_info(fd);
	assert_int_equal(after.visits, before.visits);
	assert_int_equal(after.memory_bytes, before.memory_bytes);
}

TEST(a_century_at_the_smallest_tick_costs_only_its_timers)
{
	for (uint32_t levels = 1; levels <= 7; levels += 3) {
		int fd = wheel_open_manual(.tick_ns = TICKWHEEL_MIN_TICK_NS, .levels = levels);
		uint64_t periodic = wheel_do(fd, OP_ADD(.deadline_ns = 1, .interval_ns = 1)).id;
		struct tickwheel_event event;
		uint32_t timers = 2000, mates;

		wheel_fill(fd, timers, SEC, 100 * YEAR / timers + 10 * USEC, NULL);
		wheel_advance(fd, 100 * YEAR);
		event = wheel_take(fd);
		assert_int_equal(event.id, periodic);
		assert_int_equal(event.count, 100 * YEAR);
		assert_int_equal(wheel_drain(fd), timers);
		/*
		 * A timer is visited once on each level. Only seven levels span a century:
		 * with fewer, it is also visited for each earlier timer in its top slot.
		 */
		mates = levels < 7 ? timers / TICKWHEEL_DEFAULT_SLOTS : 0;
		note("%u levels: %.2f visits a timer", levels,
		     (double)wheel_info(fd).visits / timers);
		assert_at_most(wheel_info(fd).visits, (timers + 1) * (levels + mates));
		assert_at_most(wheel_info(fd).max_slice, SLICE);
	}
}

TEST(a_thousand_wheels_at_the_smallest_tick_all_deliver)
{
	struct rlimit files = { 4096, 4096 };
	uint32_t timers = 200;
	uint64_t start;
	int fds[1000];

	assert_ok(setrlimit(RLIMIT_NOFILE, &files));
	start = clock_ns(CLOCK_REALTIME) + HOUR;
	/* One step of the clock starts them all together. */
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		fds[i] = wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME, .slots = 16,
				    .tick_ns = TICKWHEEL_MIN_TICK_NS);
		wheel_fill(fds[i], timers, start + i * 10 * USEC, 10 * MSEC, NULL);
	}
	start -= clock_ns(CLOCK_REALTIME);
	step_wall_clock(start);

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		uint64_t read = 0;

		assert_eventually((read += wheel_drain(fds[i])) >= timers);
		assert_int_equal(read, timers);
	}
}

/* Every near timer costs a visit to half a million far ones: hours of work in all. */
static void crowd_two_slots(int fd, uint64_t near)
{
	wheel_fill(fd, MILLION, near + YEAR, 10 * USEC, NULL);
	wheel_fill(fd, MILLION / 2, near, 10 * USEC, NULL);
}

static void keep_reading(void *fd)
{
	wheel_set_blocking(*(int *)fd);
	wheel_drain(*(int *)fd);
}

TEST(a_million_far_timers_on_two_slots_delay_no_other_wheel)
{
	int fd = wheel_open(.flags = TICKWHEEL_CLOCK_REALTIME, .tick_ns = 10 * USEC, .slots = 2,
			    .levels = 1);
	int probe = wheel_open();
	struct tickwheel_info info;
	pid_t reader;

	crowd_two_slots(fd, clock_ns(CLOCK_REALTIME) + HOUR / 2);
	reader = child_start(keep_reading, &fd);
	step_wall_clock(HOUR);
	for (int i = 0; i < 200; i++) {
		uint64_t id = wheel_add(probe, MSEC, 0);

		assert_int_equal(wheel_wait(probe).id, id);
	}
	assert_eventually(wheel_info(fd).visits > MILLION);
	kill_watched(reader);

	/* The wheel is closed with most of its work undone. */
	info = wheel_info(fd);
	step_wall_clock(-HOUR);
	assert_at_least(info.lag_ns, 1);
	assert_int_equal(info.max_slice, SLICE);
}

TEST(a_kill_ends_an_advance_that_would_take_hours)
{
	int fd = wheel_open_manual(.tick_ns = 10 * USEC, .slots = 2, .levels = 1);
	pid_t pid;

	crowd_two_slots(fd, 10 * USEC);
	pid = start_watched(call_advance, &fd);
	assert_eventually(wheel_info(fd).due);
	kill_watched(pid);

	/* The wheel carries on from there. */
	assert_int_equal(wheel_wait(fd).user_data, 0);
	assert_int_equal(wheel_wait(fd).user_data, 1);
}

TEST(a_kill_ends_a_long_read_and_loses_no_event)
{
	struct call call = make_call(wheel_open_manual(), MILLION, sizeof(struct tickwheel_event));
	const struct tickwheel_event *events = call.buffer;
	uint64_t taken;
	pid_t pid;

	wheel_fill(call.fd, MILLION, 0, 0, NULL);
	pid = start_watched(call_read, &call);
	assert_eventually(events[0].id);
	kill_watched(pid);

	taken = wheel_info(call.fd).events;
	assert_in_range(taken, 1, MILLION - 1);
	assert_int_equal(events[taken - 1].count, 1);
	assert_int_equal(wheel_drain(call.fd), MILLION - taken);
}

TEST(a_kill_ends_a_long_batch)
{
	struct call call = make_call(wheel_open(), 10 * MILLION, sizeof(struct tickwheel_op));
	const struct tickwheel_op *ops = call.buffer;
	pid_t pid = start_watched(call_batch, &call);
	uint64_t seen, ran;

	assert_eventually((seen = wheel_info(call.fd).ops));
	kill_watched(pid);
	ran = wheel_info(call.fd).ops;
	assert_at_most(ran - seen, SLICE);
	assert_int_equal(ops[ran - 1].result, -EINVAL);
	assert_int_equal(ops[ran].result, 0);
}

TEST(a_kill_ends_a_long_listing)
{
	struct call call = make_call(wheel_open_manual(), MILLION, sizeof(struct tickwheel_timer));
	const struct tickwheel_timer *timers = call.buffer;
	pid_t pid;

	wheel_fill(call.fd, MILLION, SEC, 0, NULL);
	pid = start_watched(call_list, &call);
	assert_eventually(timers[0].id);
	kill_watched(pid);
	assert_int_equal(timers[MILLION - 1].id, 0);
}

TEST_MAIN()
