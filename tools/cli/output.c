// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

#define FLUSH_STEP	65536
#define COMPLAINT_SIZE	1024

/* Bytes from @head up to @tail are queued. */
static struct {
	char *bytes;
	size_t head, tail, size;
	size_t fresh;		/* queued since the last flush */
	bool is_file;
	bool never_block;
	bool closed;
} queue;

static _Noreturn void write_failed(void)
{
	queue.closed = true;
	die(EXIT_FAILURE, "cannot write the output: %m");
}

void output_init(void)
{
	struct stat st;

	signal(SIGPIPE, SIG_IGN);
	if (fstat(STDOUT_FILENO, &st))
		write_failed();
	queue.is_file = S_ISREG(st.st_mode);
}

void output_never_block(void)
{
	queue.never_block = true;
}

bool output_closed(void)
{
	return queue.closed;
}

/*
 * O_NONBLOCK would reach every process that shares the descriptor. Instead,
 * write what POLLOUT promises room for, and in whole lines, so that a signal
 * leaves no half of one.
 */
static bool write_some(void)
{
	struct pollfd out = { .fd = STDOUT_FILENO, .events = POLLOUT };
	const char *start = queue.bytes + queue.head;
	size_t len = queue.tail - queue.head;
	ssize_t written;

	if (!queue.is_file && poll(&out, 1, 0) <= 0)
		return false;
	if (!queue.is_file && len > PIPE_BUF) {
		const char *end = memrchr(start, '\n', PIPE_BUF);

		len = end ? end + 1 - start : PIPE_BUF;
	}

	written = write(STDOUT_FILENO, start, len);
	if (written >= 0)
		queue.head += written;
	else if (errno == EPIPE || errno == ECONNRESET)
		queue.closed = true;
	else if (errno != EAGAIN && errno != EINTR)
		write_failed();
	return written > 0;
}

size_t output_flush(void)
{
	size_t left;

	while (!queue.closed && queue.head < queue.tail && write_some())
		;
	if (queue.closed)
		queue.head = queue.tail;
	queue.fresh = 0;

	/* Moving no more than was written keeps the total cost linear. */
	left = queue.tail - queue.head;
	if (queue.head && left <= queue.head) {
		memmove(queue.bytes, queue.bytes + queue.head, left);
		queue.head = 0;
		queue.tail = left;
	}
	return left;
}

unsigned int output_wait(int first, int second, int timeout_ms)
{
	struct pollfd fds[] = {
		{ .fd = first, .events = POLLIN },
		{ .fd = second, .events = POLLIN },
		{ .fd = STDOUT_FILENO, .events = queue.head < queue.tail ? POLLOUT : 0 },
	};

	if (poll(fds, ARRAY_SIZE(fds), timeout_ms) < 0 && errno != EINTR)
		die(EXIT_FAILURE, "cannot wait: %m");
	if (fds[2].revents & (POLLERR | POLLHUP))
		queue.closed = true;
	return (fds[0].revents ? WAIT_FIRST : 0) | (fds[1].revents ? WAIT_SECOND : 0);
}

void output_drain(void)
{
	while (output_flush())
		output_wait(-1, -1, -1);
}

static char *reserve(size_t len)
{
	if (queue.size - queue.tail < len) {
		size_t size = 2 * (queue.size + len);

		queue.bytes = must_have(realloc(queue.bytes, size));
		queue.size = size;
	}
	return queue.bytes + queue.tail;
}

static void commit(size_t len)
{
	queue.tail += len;
	queue.fresh += len;
	if (queue.fresh < FLUSH_STEP || queue.bytes[queue.tail - 1] != '\n')
		return;
	if (queue.never_block)
		output_flush();
	else
		output_drain();
}

void print(const char *format, ...)
{
	size_t room = 128, len;
	va_list args;

	for (;; room = len + 1) {
		va_start(args, format);
		len = vsnprintf(reserve(room), room, format, args);
		va_end(args);
		if (len < room)
			break;
	}
	commit(len);
}

void print_string(const char *string)
{
	size_t len = strlen(string);

	memcpy(reserve(len + 1), string, len);
	commit(len);
}

void print_text(struct text text, bool json)
{
	commit(strlen(text_escape(reserve(TEXT_ESCAPED_SIZE(text.len)), text, json)));
}

static void complain_with(const char *format, va_list args)
{
	char raw[COMPLAINT_SIZE], escaped[TEXT_ESCAPED_SIZE(COMPLAINT_SIZE)];

	vsnprintf(raw, sizeof(raw), format, args);
	fprintf(stderr, "tickwheel: %s\n", text_escape(escaped, text_of(raw), false));
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain_with(format, args);
	va_end(args);
}

void die(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain_with(format, args);
	va_end(args);
	/* A client that is still writing learns of the end, and can turn to reading. */
	close(STDIN_FILENO);
	output_drain();
	exit(status);
}

int must(int result, const char *action)
{
	if (result < 0)
		die(EXIT_FAILURE, "cannot %s: %s", action, strerror(-result));
	return result;
}

void *must_have(void *memory)
{
	if (!memory)
		die(EXIT_FAILURE, "out of memory");
	return memory;
}
