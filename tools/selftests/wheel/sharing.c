// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* A wheel belongs to its open file: dup, fork, exec, SCM_RIGHTS, and the last close. */
#include <fcntl.h>
#include <sys/socket.h>

#include "support/wheel.h"

static uint64_t open_wheels(void)
{
	return file_number("/sys/module/tickwheel/refcnt", "");
}

TEST(duplicate_outlives_the_original)
{
	int fd = wheel_open_manual(), copy = dup(fd);
	uint64_t id = wheel_add(fd, SEC, 0);

	close(fd);
	wheel_expect_at(copy, id, SEC);
}

static void close_wheel(void *fd)
{
	assert_ok(close(*(int *)fd));
}

TEST(close_in_a_child_leaves_the_parent_its_timers)
{
	int fd = wheel_open_manual();

	wheel_fill(fd, 100, SEC, MSEC, NULL);
	in_child(close_wheel, &fd);
	wheel_advance(fd, HOUR);
	assert_int_equal(wheel_drain(fd), 100);
}

static void add_one(void *fd)
{
	wheel_add(*(int *)fd, 50 * MSEC, 42);
}

TEST(timer_outlives_the_process_that_added_it)
{
	int fd = wheel_open();

	in_child(add_one, &fd);
	assert_int_equal(wheel_wait(fd).user_data, 42);
}

static void exec_dd(void *arg)
{
	int *fds = arg;

	assert_ok(dup2(fds[0], STDIN_FILENO));
	assert_ok(dup2(fds[1], STDOUT_FILENO));
	assert_ok(execlp("dd", "dd", "bs=48", "count=1", "status=none", NULL));
}

TEST(descriptor_survives_exec)
{
	int fd = wheel_open(), output[2];
	uint64_t id = wheel_add(fd, 20 * MSEC, 0);
	struct tickwheel_event event;

	wheel_set_blocking(fd);
	assert_ok(pipe(output));
	in_child(exec_dd, (int[]){ fd, output[1] });
	assert_int_equal(read(output[0], &event, sizeof(event)), sizeof(event));
	assert_int_equal(event.id, id);
}

/* Sends @fd, or with -1 receives a descriptor. Returns the one that travelled. */
static int transfer(int socket, int fd)
{
	char control[CMSG_SPACE(sizeof(fd))] __attribute__((aligned)) = {};
	struct msghdr message = { .msg_control = control, .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	header->cmsg_len = CMSG_LEN(sizeof(fd));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	assert_ok(fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0));
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

static void send_new_wheel(void *socket)
{
	int fd = wheel_open();

	wheel_add(fd, 5 * MSEC, 1);
	wheel_add(fd, HOUR, 2);
	transfer(*(int *)socket, fd);
}

TEST(heir_takes_over_a_wheel_sent_by_scm_rights)
{
	struct tickwheel_timer timers[2];
	uint64_t cursor = 0;
	int sockets[2], fd;

	assert_ok(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets));
	in_child(send_new_wheel, &sockets[0]);
	/* The first timer falls due while no process holds the wheel. */
	sleep_ns(20 * MSEC);
	fd = transfer(sockets[1], -1);
	assert_int_equal(wheel_wait(fd).user_data, 1);
	assert_int_equal(wheel_list(fd, &cursor, timers, 2), 1);
	assert_int_equal(wheel_reset(fd, timers[0].id, MSEC), 0);
	assert_int_equal(wheel_wait(fd).user_data, 2);
}

TEST(reopening_through_proc_makes_a_new_wheel)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", wheel_open());
	assert_int_equal(wheel_try(open(path, O_RDWR), OP_ADD()), -EBADFD);
}

TEST(mapping_keeps_the_wheel_alive)
{
	uint64_t before = open_wheels();
	int fd = wheel_open_manual();
	uint64_t id = wheel_add(fd, SEC, 0);
	struct wheel_map map = wheel_map(fd);

	close(fd);
	assert_int_equal(open_wheels(), before + 1);
	assert_true(wheel_postpone(map, id, HOUR));
	wheel_unmap(map);
	assert_int_equal(open_wheels(), before);
}

static void leave_timers_behind(void *arg __attribute__((unused)))
{
	int fd = wheel_open(.tick_ns = 100 * USEC);

	wheel_map(fd);
	wheel_fill(fd, 1000, clock_ns(CLOCK_MONOTONIC) + 20 * MSEC, 100 * USEC, NULL);
}

TEST(exit_with_timers_pending_frees_the_wheel)
{
	uint64_t before = open_wheels();

	in_child(leave_timers_behind, NULL);
	assert_int_equal(open_wheels(), before);
	/* An hrtimer left running would now touch freed memory. */
	sleep_ns(50 * MSEC);
}

TEST_MAIN()
