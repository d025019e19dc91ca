// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests of read() on an id wheel: buffer sizes, backlogs, blocking and signals. */
#include <signal.h>
#include <sys/uio.h>

#include "wheel.h"

#define EVENT_SIZE sizeof(struct tickwheel_event)

/* Opens a wheel on which events with user_data 0 to @count - 1 are waiting, in that order. */
static int open_with_events(uint32_t count)
{
	int fd = wheel_open_manual();

	wheel_fill(fd, count, MSEC, MSEC, NULL);
	wheel_advance(fd, HOUR);
	return fd;
}

TEST(read_returns_as_many_whole_events_as_fit_and_faults_its_buffer_in)
{
	struct tickwheel_event *events = guarded_alloc(1000 * EVENT_SIZE);
	int fd = open_with_events(1000);

	assert_int_equal(read(fd, events, 3 * EVENT_SIZE - 1), 2 * EVENT_SIZE);
	assert_int_equal(wheel_read(fd, events + 2, 900), 900);
	assert_int_equal(wheel_read(fd, events + 902, 98), 98);
	for (int i = 0; i < 1000; i++)
		assert_int_equal(events[i].user_data, i);
	assert_silent(fd);
}

TEST(blocking_read_does_not_wait_to_fill_its_buffer)
{
	struct tickwheel_event events[8];
	int fd = open_with_events(3);

	wheel_set_blocking(fd);
	assert_int_equal(wheel_read(fd, events, 8), 3);
}

TEST(buffer_below_one_event_gives_einval_and_loses_nothing)
{
	struct tickwheel_event event;
	int fd = open_with_events(1);

	assert_errno(read(fd, &event, EVENT_SIZE - 1), EINVAL);
	assert_int_equal(wheel_drain(fd), 1);
	assert_errno(read(fd, &event, 1), EINVAL);
}

TEST(nothing_due_gives_eagain_under_o_nonblock_or_rwf_nowait)
{
	struct tickwheel_event event;
	struct iovec part = { &event, EVENT_SIZE };
	int fd = wheel_open_manual();

	wheel_add(fd, SEC, 0);
	assert_int_equal(wheel_read(fd, &event, 1), -EAGAIN);
	wheel_set_blocking(fd);
	assert_errno(preadv2(fd, &part, 1, -1, RWF_NOWAIT), EAGAIN);
	wheel_advance(fd, SEC);
	assert_int_equal(preadv2(fd, &part, 1, -1, RWF_NOWAIT), EVENT_SIZE);
}

/* Adds a timer and takes an event, so that the backlog keeps its size. */
static struct tickwheel_event churn(int fd, uint64_t delay)
{
	wheel_add(fd, delay, 0);
	if (delay)
		sleep_ns(delay + MSEC);
	return wheel_take(fd);
}

TEST(standing_backlog_does_not_starve_a_later_timer)
{
	int fd = wheel_open(), reads_since_due = 0;
	uint64_t id, due;

	wheel_fill(fd, 2, 0, 0, NULL);
	id = wheel_add(fd, 10 * MSEC, 0);
	due = clock_ns(CLOCK_MONOTONIC) + 11 * MSEC;
	while (churn(fd, 0).id != id) {
		reads_since_due += clock_ns(CLOCK_MONOTONIC) > due;
		assert_at_most(reads_since_due, 5);
	}
}

static void cascade_behind_backlog(uint32_t backlog, uint64_t delay)
{
	const uint64_t slot = 1024 * 100 * USEC;
	uint64_t opens;
	int fd;

	/* Timers that are added too late go straight to level 0, and prove nothing. */
	do {
		fd = wheel_open(.tick_ns = 100 * USEC, .slots = 1024, .levels = 2);
		wheel_fill(fd, backlog, 0, 0, NULL);
		opens = (clock_ns(CLOCK_MONOTONIC) / slot + 3) * slot;
		wheel_fill(fd, 1000, opens + slot - MSEC, 0, NULL);
	} while (clock_ns(CLOCK_MONOTONIC) >= opens - slot);

	/* No timer of the slot is due before the slot opens, yet reads must cascade it ahead. */
	while (clock_ns(CLOCK_MONOTONIC) < opens - slot + MSEC) {
		churn(fd, delay);
		sleep_ns(10 * MSEC);
	}
	churn(fd, delay);
	assert_at_least(wheel_info(fd).visits, 256);
}

TEST(standing_backlog_does_not_hold_up_a_cascade)
{
	cascade_behind_backlog(2, 0);
}

TEST(backlog_that_each_read_finds_itself_does_not_hold_up_a_cascade)
{
	cascade_behind_backlog(1, MSEC);
}

TEST(event_in_hand_does_not_wait_for_postponed_timers)
{
	int fd = wheel_open(.levels = 1);
	struct tickwheel_op ops[100];
	struct tickwheel_event events[8];
	uint64_t id;

	/* The waiting event holds the wheel back, so all the visits are left to come. */
	id = wheel_add(fd, 0, 0);
	for (int round = 0; round < 50; round++) {
		for (int i = 0; i < 100; i++)
			ops[i] = OP_ADD(.deadline_ns = 50 * MSEC);
		wheel_do_all(fd, ops, 100);
		for (int i = 0; i < 100; i++)
			ops[i] = OP_RESET(ops[i].id, .deadline_ns = HOUR);
		wheel_do_all(fd, ops, 100);
	}
	sleep_ns(60 * MSEC);
	/* Behind them stands a due timer, which only a read that made every visit would find. */
	wheel_add(fd, MSEC, 0);
	sleep_ns(3 * MSEC);

	assert_int_equal(wheel_read(fd, events, 8), 1);
	assert_int_equal(events[0].id, id);
	assert_int_equal(wheel_drain(fd), 1);
}

struct reader {
	int fd, signal_flags, expected;
	int handled[2];
};

static int handled_fd;

static void report_signal(int number UNUSED)
{
	if (write(handled_fd, "", 1) != 1)
		abort();
}

static void read_one(void *arg)
{
	struct reader *reader = arg;
	struct sigaction action = { .sa_handler = report_signal, .sa_flags = reader->signal_flags };
	struct tickwheel_event event;

	handled_fd = reader->handled[1];
	assert_ok(sigaction(SIGUSR1, &action, NULL));
	assert_int_equal(wheel_read(reader->fd, &event, 1), reader->expected);
}

static pid_t block_reader(struct reader *reader)
{
	pid_t pid;

	wheel_set_blocking(reader->fd);
	assert_ok(pipe(reader->handled));
	pid = child_start(read_one, reader);
	child_await_sleep(pid);
	return pid;
}

TEST(each_blocked_reader_gets_an_event_of_its_own)
{
	struct reader reader = { .fd = wheel_open_manual(), .expected = 1 };
	pid_t pids[3];

	for (int i = 0; i < 3; i++)
		pids[i] = block_reader(&reader);
	wheel_fill(reader.fd, 3, SEC, 0, NULL);
	wheel_advance(reader.fd, SEC);
	for (int i = 0; i < 3; i++)
		child_join(pids[i]);
	assert_int_equal(wheel_info(reader.fd).events, 3);
}

TEST(signal_ends_a_wait_with_eintr)
{
	struct reader reader = { .fd = wheel_open(), .expected = -EINTR };
	pid_t pid = block_reader(&reader);

	assert_ok(kill(pid, SIGUSR1));
	child_join(pid);
}

TEST(sa_restart_resumes_a_wait)
{
	struct reader reader = { .fd = wheel_open(), .signal_flags = SA_RESTART, .expected = 1 };
	pid_t pid = block_reader(&reader);
	char byte;

	assert_ok(kill(pid, SIGUSR1));
	assert_int_equal(read(reader.handled[0], &byte, 1), 1);
	child_await_sleep(pid);
	wheel_add(reader.fd, 0, 0);
	child_join(pid);
}

TEST(killed_reader_takes_no_event_with_it)
{
	struct reader reader = { .fd = wheel_open_manual() };
	uint64_t id = wheel_add(reader.fd, SEC, 0);
	pid_t pid = block_reader(&reader);

	child_kill(pid);
	wheel_advance(reader.fd, SEC);
	assert_int_equal(wheel_take(reader.fd).id, id);
}

TEST_MAIN()
