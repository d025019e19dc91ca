// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/*
 * These tests check that a keyed wheel offers unclaimed keys again when a process exits or closes
 * the wheel, without anyone asking for a rescan.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "files.h"
#include "keyed.h"

#define KEYS	300

static struct keyed open_with_due(bool file)
{
	struct tickwheel_setup setup = {
		.flags = TICKWHEEL_KEYED | TICKWHEEL_CLOCK_MANUAL,
		.max_timers = 100000,
	};
	struct keyed wheel;
	int fd;

	files_mount(NULL);
	fd = file ? open("tea", O_RDWR | O_CREAT | O_NONBLOCK, 0600) : wheel_open_bare();
	assert_int_equal(wheel_setup(fd, setup), 0);
	wheel = keyed_adopt(fd);
	keyed_fill(&wheel, KEYS, SEC, 0);
	wheel_advance(fd, SEC);
	return wheel;
}

static void read_all(int fd)
{
	struct tickwheel_ticket tickets[64];

	while (read(fd, tickets, sizeof(tickets)) > 0)
		;
	assert_int_equal(errno, EAGAIN);
}

static void read_and_die(void *fd)
{
	read_all(*(int *)fd);
	raise(SIGKILL);
}

static void read_and_exit(void *fd)
{
	read_all(*(int *)fd);
}

TEST(a_reader_that_is_killed_or_exits_gives_its_tickets_back)
{
	for (int i = 0; i < 4; i++) {
		struct keyed wheel = open_with_due(i % 2);

		assert_int_equal(child_wait(child_start(i / 2 ? read_and_exit : read_and_die,
							&wheel.fd)), i / 2 ? 0 : 128 + SIGKILL);
		assert_true(wheel_readable(wheel.fd, PATIENCE_MS));
		assert_int_equal(keyed_drain(&wheel), KEYS);
		keyed_close(&wheel);
	}
}

static void read_and_stop(void *fd)
{
	read_all(*(int *)fd);
	raise(SIGSTOP);
}

static void take_one(void *wheel)
{
	keyed_wait(wheel);
}

TEST(a_readers_death_wakes_a_process_that_waits_for_tickets)
{
	for (int file = 0; file < 2; file++) {
		struct keyed wheel = open_with_due(file);
		pid_t reader = child_start(read_and_stop, &wheel.fd), waiter;

		child_await_stop(reader);
		waiter = child_start(take_one, &wheel);
		child_await_sleep(waiter);
		child_kill(reader);
		child_join(waiter);
		keyed_close(&wheel);
	}
}

static void die_in_a_set(void *wheel)
{
	keyed_swap(wheel, 90000, SEC);
	raise(SIGKILL);
}

TEST(a_key_comes_due_though_its_setter_died_before_marking_its_line)
{
	for (int file = 0; file < 2; file++) {
		struct keyed wheel = open_with_due(file);

		assert_int_equal(keyed_drain(&wheel), KEYS);
		child_wait(child_start(die_in_a_set, &wheel));
		assert_int_equal(keyed_wait(&wheel).key, 90000);
		keyed_close(&wheel);
	}
}

static void die_with_only_a_mapping(void *inherited)
{
	struct keyed own;

	keyed_close(inherited);
	own = keyed_adopt(open("tea", O_RDWR));
	assert_ok(close(own.fd));
	raise(SIGSTOP);
	die_in_a_set(&own);
}

TEST(the_death_of_a_setter_that_had_only_a_mapping_loses_no_key)
{
	struct keyed wheel = open_with_due(true);
	pid_t pid = child_start(die_with_only_a_mapping, &wheel);

	child_await_stop(pid);
	assert_int_equal(keyed_drain(&wheel), KEYS);
	assert_ok(kill(pid, SIGCONT));
	assert_int_equal(child_wait(pid), 128 + SIGKILL);
	assert_int_equal(keyed_wait(&wheel).key, 90000);
}

TEST(the_last_close_of_a_descriptor_that_read_gives_its_tickets_back)
{
	struct keyed wheel = open_with_due(true);
	int fd = open("tea", O_RDWR | O_NONBLOCK), copy = dup(fd);

	read_all(fd);
	assert_ok(close(copy));
	assert_no_ticket(&wheel);
	assert_ok(close(fd));
	assert_int_equal(keyed_drain(&wheel), KEYS);
}

static atomic_int reader_tid;

static void *read_one(void *fd)
{
	struct tickwheel_ticket ticket;

	reader_tid = gettid();
	return (void *)read(*(int *)fd, &ticket, sizeof(ticket));
}

TEST(a_read_that_outlives_the_last_close_gives_its_tickets_back)
{
	struct keyed wheel = open_with_due(true);
	int fd = open("tea", O_RDWR);
	pthread_t thread;
	void *bytes;

	assert_int_equal(keyed_drain(&wheel), KEYS);
	keyed_fill(&wheel, 1, HOUR, 0);
	assert_int_equal(pthread_create(&thread, NULL, read_one, &fd), 0);
	assert_eventually(reader_tid);
	child_await_sleep(reader_tid);
	assert_ok(close(fd));
	assert_no_ticket(&wheel);

	wheel_advance(wheel.fd, HOUR);
	assert_int_equal(pthread_join(thread, &bytes), 0);
	assert_int_equal((size_t)bytes, sizeof(struct tickwheel_ticket));
	assert_int_equal(keyed_drain(&wheel), 1);
}

TEST(tickets_wait_in_a_file_that_nobody_holds)
{
	struct keyed wheel = open_with_due(true);

	read_all(wheel.fd);
	keyed_close(&wheel);
	assert_file_holds("./tea", KEYS);
}

static void open_read_only_and_die(void *hold)
{
	char byte;

	assert_int_equal(read(*(int *)hold, &byte, 1), 1);
	assert_ok(open(WHEELS "/tea", O_RDONLY));
	raise(SIGKILL);
}

TEST(a_process_that_read_no_ticket_causes_no_key_to_be_offered_again)
{
	struct keyed wheel;
	int hold[2];
	pid_t pid;

	/* The child is forked first, so that it inherits no descriptor of the wheel. */
	files_mount(NULL);
	assert_ok(pipe(hold));
	pid = child_start(open_read_only_and_die, hold);
	wheel = open_with_due(true);
	read_all(wheel.fd);
	assert_int_equal(write(hold[1], "", 1), 1);
	assert_int_equal(child_wait(pid), 128 + SIGKILL);
	assert_ok(close(open("tea", O_RDWR)));
	assert_no_ticket(&wheel);
}

static void die(void *arg UNUSED)
{
	raise(SIGKILL);
}

static uint64_t visits_after_deaths(int deaths)
{
	struct keyed wheel = open_with_due(true);
	uint64_t visits;

	assert_int_equal(keyed_drain(&wheel), KEYS);
	keyed_fill(&wheel, 100 * KEYS, HOUR, 0);
	keyed_rescan(&wheel);
	assert_no_ticket(&wheel);
	visits = wheel_info(wheel.fd).visits;
	for (int i = 0; i < deaths; i++) {
		child_wait(child_start(die, NULL));
		assert_ok(close(open("tea", O_RDWR)));
	}
	/* The exits and opens leave the scan to the reader: they make at most 256 visits in all. */
	assert_at_most(wheel_info(wheel.fd).visits - visits, 256);
	assert_no_ticket(&wheel);
	visits = wheel_info(wheel.fd).visits - visits;
	keyed_close(&wheel);
	return visits;
}

TEST(the_next_reader_makes_one_scan_for_any_number_of_deaths)
{
	uint64_t one = visits_after_deaths(1);

	assert_at_least(one, 100 * KEYS / LINE_KEYS);
	assert_int_equal(visits_after_deaths(10), one);
}

TEST_MAIN()
