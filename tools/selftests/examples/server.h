/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers that run an example server in a child process, and its clients on the loopback. */
#ifndef SELFTEST_EXAMPLES_SERVER_H
#define SELFTEST_EXAMPLES_SERVER_H

#include "wheel.h"

#define MANUAL_KEYS	(TICKWHEEL_KEYED | TICKWHEEL_CLOCK_MANUAL)

struct server {
	pid_t pid;
	int output;
	uint16_t port;
};

/* Runs "@path 0 [@argument]", on @wheel unless that is -1, and waits until it listens. */
struct server server_start(const char *path, const char *argument, int wheel);
/* The server must still be running. */
void server_stop(const struct server *server);
/*
 * Returns the server's next line of output, without the newline. This and client_receive()
 * share a buffer.
 */
const char *server_line(const struct server *server);
void await_live_timers(int wheel, uint64_t count);

int client_connect(const struct server *server, int type);
const char *client_receive(int client);

#define client_send(client, ...)	assert_ok(dprintf(client, __VA_ARGS__))
#define assert_answer(client, answer, ...)				\
	do {								\
		client_send(client, __VA_ARGS__);			\
		assert_string_equal(client_receive(client), answer);	\
	} while (0)

#endif /* SELFTEST_EXAMPLES_SERVER_H */
