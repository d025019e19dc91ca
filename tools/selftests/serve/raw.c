// SPDX-License-Identifier: GPL-2.0
/* Sends and receives the server's messages one by one. See raw.h. */
#include <fcntl.h>
#include <sys/socket.h>

#include "raw.h"
#include "wheel.h"

#define MOST_FDS	253

int raw_connect(void)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	assert_ok(fd);
	assert_int_equal(twl_wire_reach(fd, ".", false), 0);
	return fd;
}

bool raw_send(int socket, const void *message, size_t size, int fd, size_t count)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(MOST_FDS * sizeof(int))];
	} control = {};
	struct iovec part = { (void *)message, size };
	struct msghdr header = {
		.msg_iov = &part,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0,
	};

	control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	for (size_t i = 0; i < count; i++)
		memcpy(control.room + CMSG_LEN(i * sizeof(int)), &fd, sizeof(fd));
	return sendmsg(socket, &header, MSG_NOSIGNAL) >= 0;
}

int raw_result(int socket)
{
	struct timeval patience = { .tv_sec = PATIENCE_MS / 1000 };
	struct twl_reply reply;
	long size;

	assert_ok(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	size = sys_result(recv(socket, &reply, sizeof(reply), 0));
	assert_int_not_equal(size, -EAGAIN);
	return size == sizeof(reply) ? reply.result : DROPPED;
}

int raw_hello(int socket, const struct twl_hello *hello, int fd)
{
	raw_send(socket, hello, sizeof(*hello), fd, 1);
	return raw_result(socket);
}

int raw_join(int oflag)
{
	static uint64_t clients;
	int socket = raw_connect(), fd = open("w", oflag);

	assert_int_equal(raw_hello(socket, HELLO("w", .client = ++clients, .flags = TWL_HELLO_JOIN),
				   fd), 0);
	close(fd);
	return socket;
}

void raw_request(int socket, unsigned int command, const void *arg)
{
	union twl_request request;
	int size = twl_wire_pack(&request, command, arg);

	assert_true(size > 0 && raw_send(socket, &request, size, -1, 0));
}

int raw_call(int socket, unsigned int command, const void *arg)
{
	raw_request(socket, command, arg);
	return raw_result(socket);
}
