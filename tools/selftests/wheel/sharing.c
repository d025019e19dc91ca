// SPDX-License-Identifier: GPL-2.0
// runs: kernels
/* Tests that a wheel follows its open file through fork, exec and SCM_RIGHTS. */
#include <fcntl.h>
#include <sys/socket.h>

#include "wheel.h"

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

TEST(receiver_takes_over_a_wheel_sent_by_scm_rights)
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

TEST_MAIN()
