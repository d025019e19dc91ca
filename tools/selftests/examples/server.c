// SPDX-License-Identifier: GPL-2.0
/* Starts an example server, and talks to it on the loopback. See server.h. */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>

#include "server.h"

struct launch {
	const char *path, *argument;
	int wheel, output;
};

static char text[1024];

static void execute(void *arg)
{
	struct launch *launch = arg;

	assert_ok(dup2(launch->output, STDOUT_FILENO));
	assert_ok(dup2(launch->output, STDERR_FILENO));
	if (launch->wheel >= 0) {
		snprintf(text, sizeof(text), "%d", dup(launch->wheel));
		setenv("WHEEL_FD", text, 1);
	}
	assert_ok(execl(launch->path, launch->path, "0", launch->argument, NULL));
}

struct server server_start(const char *path, const char *argument, int wheel)
{
	struct server server;
	int ends[2];

	assert_ok(pipe2(ends, O_CLOEXEC));
	server.pid = child_start(execute, &(struct launch) { path, argument, wheel, ends[1] });
	server.output = ends[0];
	close(ends[1]);
	server_line(&server);
	assert_int_equal(sscanf(text, "listening on 127.0.0.1:%hu", &server.port), 1);
	return server;
}

void server_stop(const struct server *server)
{
	assert_ok(kill(server->pid, SIGTERM));
	assert_int_equal(child_wait(server->pid), 128 + SIGTERM);
}

const char *server_line(const struct server *server)
{
	for (size_t length = 0; length < sizeof(text); length++) {
		assert_true(wheel_readable(server->output, PATIENCE_MS));
		assert_int_equal(read(server->output, &text[length], 1), 1);
		if (text[length] == '\n') {
			text[length] = '\0';
			break;
		}
	}
	return text;
}

/* A keyed wheel keeps no count. */
static uint64_t live_timers(int wheel)
{
	static struct tickwheel_timer timers[1024];
	uint64_t cursor = 0, total = 0;
	int count;

	do {
		count = wheel_list(wheel, &cursor, timers, ARRAY_SIZE(timers));
		assert_true(count >= 0);
		total += count;
	} while (count == ARRAY_SIZE(timers));
	return total;
}

void await_live_timers(int wheel, uint64_t count)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	while (live_timers(wheel) != count) {
		assert_at_most(clock_ns(CLOCK_MONOTONIC) - start, PATIENCE_NS);
		sleep_ns(20 * MSEC);
	}
}

int client_connect(const struct server *server, int type)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(server->port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct timeval patience = { .tv_sec = PATIENCE_MS / 1000 };
	int client = socket(AF_INET, type | SOCK_CLOEXEC, 0);

	assert_ok(client);
	assert_ok(setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	assert_ok(connect(client, (struct sockaddr *)&address, sizeof(address)));
	return client;
}

const char *client_receive(int client)
{
	ssize_t length = recv(client, text, sizeof(text) - 1, 0);

	assert_ok(length);
	text[length] = '\0';
	*strchrnul(text, '\n') = '\0';
	return text;
}
