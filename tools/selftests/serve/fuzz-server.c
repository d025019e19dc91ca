// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for the server, which runs in a thread and serves the working directory. An
 * input is a series of messages on a few connections. Each begins as a valid one, and the input
 * changes some of its bytes, so that most get past the first checks.
 */
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <tickwheel.h>

#include "command.h"
#include "served/served.h"

#define CONNECTIONS	3
#define COUNT(array)	(sizeof(array) / sizeof((array)[0]))

#define JOB(command)	TICKWHEEL_IOC_JOB_##command
static const unsigned int commands[] = {
	JOB(PUT), JOB(TAKE), JOB(DONE), JOB(END), JOB(RETRY), JOB(RENEW), JOB(CANCEL), JOB(MOVE),
	JOB(RERUN), JOB(RESTORE), JOB(GET), JOB(FAILURE), JOB(LIST), JOB(INFO), JOB(PLAN),
	JOB(PAUSE), TICKWHEEL_IOC_JOURNAL_INFO, TICKWHEEL_IOC_INFO, TICKWHEEL_IOC_ADVANCE,
	TICKWHEEL_IOC_TRIM, TICKWHEEL_IOC_SETUP, TWL_SYNC, TWL_STOP_WAITING, TWL_CLOSING, TWL_HELLO,
};

static const struct twl_hello first_hello = {
	.command = TWL_HELLO,
	.version = TWL_WIRE_VERSION,
	.flags = TWL_HELLO_JOIN,
	.setup = { .flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_MANUAL },
	.name = "w",
};

static const uint8_t *input, *input_end;
static int sockets[CONNECTIONS], file;
static struct tickwheel *bystander;
static uint64_t token;

static uint8_t next_byte(void)
{
	return input < input_end ? *input++ : 0;
}

static void join(int i)
{
	struct twl_hello hello = first_hello;
	struct tickwheel_info info;
	struct twl_reply reply;

	hello.client = i / 2;
	sockets[i] = twl_served_connect(".");
	assert(!twl_served_greet(sockets[i], file, &hello, &reply, &info));
}

/* Returns the size of a valid request, which is mostly about the name "a" or the last run. */
static size_t begin_request(union twl_request *request, unsigned int command)
{
	const uint64_t name = (uintptr_t)&"ab"[next_byte() % 2];
	struct tickwheel_job_put put = { .name = name, .name_size = 1 }, pair[] = { put, put };
	struct tickwheel_job_failure failure = { .cause = TICKWHEEL_CAUSE_ASKED };
	const uint64_t run[32] = { token }, zeros[32] = { 0 };

	switch (command) {
	case TWL_HELLO:
		request->hello = first_hello;
		return sizeof(first_hello);
	case JOB(PUT):
		return twl_wire_pack(request, command, &put);
	case JOB(RESTORE):
		return twl_wire_pack(request, command, &(struct tickwheel_job_restore) {
			.jobs = (uintptr_t)pair,
			.count = 1 + next_byte() % 2,
			.failure = next_byte() % 2 * (uintptr_t)&failure,
		});
	case JOB(CANCEL):
	case JOB(GET):
	case JOB(FAILURE):
		return twl_wire_pack(request, command,
				     &(struct tickwheel_job_name) { .name = name, .name_size = 1 });
	case JOB(MOVE):
	case JOB(RERUN):
		return twl_wire_pack(request, command,
				     &(struct tickwheel_job_move) { .name = name, .name_size = 1 });
	case JOB(LIST):
		return twl_wire_pack(request, command, &(struct tickwheel_list) { .count = 1 });
	case JOB(TAKE):
	case JOB(PAUSE):
	case TICKWHEEL_IOC_ADVANCE:
		return twl_wire_pack(request, command, zeros);
	default:
		return twl_wire_pack(request, command, run);
	}
}

/* Returns the size that fits the request's changed argument, or @otherwise if none does. */
static size_t fitting_size(const union twl_request *request, size_t otherwise)
{
	static union twl_request copy;

	for (size_t size = 8; size <= 1024; size += 8) {
		memcpy(&copy, request, size);
		if (twl_wire_unpack(&copy, size))
			return size;
	}
	return otherwise;
}

static void send_request(int fd, uint8_t how)
{
	static union twl_request request;
	struct {
		struct cmsghdr header;
		int fd;
	} control = { { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS }, file };
	unsigned int command = commands[next_byte() % COUNT(commands)];
	struct iovec part = { memset(&request, 0, sizeof(request)) };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control };

	part.iov_len = begin_request(&request, command);
	for (int changes = how % 4; changes; changes--) {
		size_t at = next_byte() + (how & 4 ? 256 : 0);

		request.bytes[at] = next_byte();
	}
	if (how >= 248)
		part.iov_len = next_byte() * (how & 1 ? 1 : TWL_REQUEST_MAX / 256);
	else if (command != TWL_HELLO)
		part.iov_len = fitting_size(&request, part.iov_len);
	message.msg_controllen = command == TWL_HELLO ? sizeof(control) : 0;
	sendmsg(fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* The server must answer another client, and by then has mostly served this one too. */
static void collect_replies(int i)
{
	static struct {
		struct twl_reply reply;
		struct tickwheel_job job;
	} answer;
	ssize_t size;

	assert(!tickwheel_job_sync(bystander));
	while ((size = recv(sockets[i], &answer, sizeof(answer), MSG_DONTWAIT)) > 0)
		if ((size_t)size > sizeof(answer.reply) && answer.reply.result == 1)
			token = answer.job.token;
	if (!size || errno != EAGAIN) {
		close(sockets[i]);
		join(i);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	input = data;
	input_end = data + size;
	file = open("w", O_RDWR | O_CREAT | O_EXCL, 0600);
	for (int i = 0; i < CONNECTIONS; i++)
		join(i);
	while (input < input_end) {
		uint8_t how = next_byte(), i = how / 8 % CONNECTIONS;

		if (how == 247)
			unlink("w");
		else
			send_request(sockets[i], how);
		collect_replies(i);
	}
	for (int i = 0; i < CONNECTIONS; i++)
		close(sockets[i]);
	unlink("w");
	close(file);
	/* The check for leaks must not find a wheel, since it does not look into mapped tables. */
	assert(!tickwheel_job_sync(bystander));
	return 0;
}

static void *serve(void *unused)
{
	static struct options options = { .size_bytes = 256 << 20 };

	serve_command.run(&options);
	return unused;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct tickwheel_config config = { .size = sizeof(config), .flags = TICKWHEEL_JOBS };
	pthread_t thread;

	assert(!chdir(tickwheel_directory()) && !pthread_create(&thread, NULL, serve, NULL));
	while (tickwheel_open_path("bystander", O_RDWR | O_CREAT, 0600, &config, &bystander))
		;
	return 0;
}
