// SPDX-License-Identifier: GPL-2.0
/* This file starts beanstalkd or Redis on a Unix socket, and is a minimal client for either. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "queue.h"

#define START_TRIES	1000

static char directory[32];
static struct sockaddr_un address = { .sun_family = AF_UNIX };
static pid_t server;
static FILE *requests, *replies;
static bool unsent;

/* Forks a child that is killed when this process exits. */
pid_t spawn(void)
{
	pid_t pid = must(fork(), "fork");

	if (!pid)
		must(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
	return pid;
}

void reap(pid_t pid)
{
	must(kill(pid, SIGKILL), "kill");
	must(waitpid(pid, NULL, 0), "waitpid");
}

/* Waits for a child, and exits unless it succeeded. */
void join(pid_t pid, const char *what)
{
	int status;

	must(waitpid(pid, &status, 0), "waitpid");
	if (status)
		errx(1, "%s failed", what);
}

void server_start(void)
{
	if (!mkdtemp(strcpy(directory, "/tmp/tickwheel-bench.XXXXXX")))
		err(1, "%s", directory);
	snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", directory);
	server = spawn();
	if (server)
		return;
	must(dup2(STDERR_FILENO, STDOUT_FILENO), "dup2");
	queue->server(address.sun_path);
	err(1, "cannot run the server of %s", queue->name);
}

void server_stop(void)
{
	reap(server);
	must(unlink(address.sun_path), address.sun_path);
	must(rmdir(directory), directory);
}

pid_t server_process(void)
{
	return server;
}

static FILE *open_stream(int fd, const char *mode, char *buffer, size_t size)
{
	FILE *stream = fdopen(fd, mode);

	if (!stream || setvbuf(stream, buffer, _IOFBF, size))
		err(1, "fdopen");
	return stream;
}

void server_connect(void)
{
	/* The buffers are large enough that a whole pipeline takes one system call. */
	static char out[PIPELINE * 256], in[PIPELINE * 256];
	int fd = must(socket(AF_UNIX, SOCK_STREAM, 0), "socket");

	for (int tries = 1; connect(fd, (struct sockaddr *)&address, sizeof(address)); tries++) {
		if (tries == START_TRIES)
			err(1, "%s does not listen", queue->name);
		sleep_ns(10 * MSEC);
	}
	requests = open_stream(fd, "w", out, sizeof(out));
	replies = open_stream(fd, "r", in, sizeof(in));
}

void send_bytes(const void *bytes, size_t size)
{
	if (fwrite_unlocked(bytes, 1, size, requests) != size)
		err(1, "writing to %s", queue->name);
	unsent = true;
}

void send_number(u64 number)
{
	char text[20], *end = text + sizeof(text), *start = decimal(end, number);

	send_bytes(start, end - start);
}

char *receive_line(const char *start)
{
	static char line[256];
	size_t size = strlen(start);

	if (unsent && fflush_unlocked(requests))
		err(1, "writing to %s", queue->name);
	unsent = false;
	if (!fgets_unlocked(line, sizeof(line), replies))
		errx(1, "%s hung up", queue->name);
	if (strncmp(line, start, size))
		errx(1, "wanted '%s' from %s, and got: %s", start, queue->name, line);
	return line + size;
}

void receive_bytes(void *bytes, size_t size)
{
	if (fread_unlocked(bytes, 1, size, replies) != size || getc_unlocked(replies) != '\r' ||
	    getc_unlocked(replies) != '\n')
		errx(1, "%s did not send %zu bytes", queue->name, size);
}
