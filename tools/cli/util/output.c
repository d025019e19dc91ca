// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/output.h"
#include "util/queue.h"
#include "util/signals.h"

#define FLUSH_STEP	65536
#define COMPLAINT_SIZE	1024

static struct {
	int fd;
	struct queue queue;
	size_t fresh;		/* queued since the last flush */
	uint64_t printed, written;
	bool is_file, is_pipe;
	bool never_block;
	bool closed;
	bool failed;
} output;

static void write_failed(void)
{
	complain("cannot write the output: %m");
	output.closed = true;
	output.failed = true;
}

void output_redirect(int fd)
{
	struct stat st;

	if (fstat(fd, &st))
		die(EXIT_FAILURE, "cannot write the output: %m");
	output.fd = fd;
	output.is_file = S_ISREG(st.st_mode);
	output.is_pipe = S_ISFIFO(st.st_mode);
}

void output_init(void)
{
	signals_ignore_writes();
	output_redirect(STDOUT_FILENO);
}

void output_never_block(void)
{
	output.never_block = true;
}

bool output_closed(void)
{
	return output.closed;
}

bool output_failed(void)
{
	return output.failed;
}

void output_abandon(void)
{
	output.closed = true;
}

uint64_t output_printed(void)
{
	return output.printed;
}

size_t output_backlog(void)
{
	return queue_text(&output.queue).len;
}

uint64_t output_written(void)
{
	return output.written;
}

uint64_t output_received(void)
{
	int unread;

	if (!output.is_pipe || ioctl(output.fd, FIONREAD, &unread))
		return output.written;
	return output.written > (uint64_t)unread ? output.written - unread : 0;
}

/*
 * O_NONBLOCK would reach every process that shares the descriptor. Instead,
 * write what POLLOUT promises room for, and in whole lines, so that a signal
 * leaves no half of one.
 */
static bool write_some(void)
{
	struct pollfd out = { .fd = output.fd, .events = POLLOUT };
	const char *start = queue_text(&output.queue).at;
	size_t len = output_backlog();
	ssize_t written;

	if (!output.is_file && poll(&out, 1, 0) <= 0)
		return false;
	if (!output.is_file && len > PIPE_BUF) {
		const char *end = memrchr(start, '\n', PIPE_BUF);

		len = end ? end + 1 - start : PIPE_BUF;
	}

	written = write(output.fd, start, len);
	if (written >= 0) {
		queue_consume(&output.queue, written);
		output.written += written;
	} else if (errno == EPIPE || errno == ECONNRESET) {
		output.closed = true;
	} else if (errno != EAGAIN && errno != EINTR) {
		write_failed();
	}
	return written > 0;
}

void output_flush(void)
{
	while (!output.closed && output_backlog() && write_some())
		;
	if (output.closed)
		queue_consume(&output.queue, output_backlog());
	output.fresh = 0;
}

unsigned int output_wait(int first, int second, int timeout_ms)
{
	struct pollfd fds[] = {
		{ .fd = first, .events = POLLIN },
		{ .fd = second, .events = POLLIN },
		{ .fd = signals_fd(), .events = POLLIN },
		{ .fd = output.closed ? -1 : output.fd, .events = output_backlog() ? POLLOUT : 0 },
	};

	if (poll(fds, ARRAY_SIZE(fds), timeout_ms) < 0 && errno != EINTR)
		die(EXIT_FAILURE, "cannot wait: %m");
	if (fds[2].revents)
		signals_read();
	if (fds[3].revents & (POLLERR | POLLHUP))
		output.closed = true;
	return (fds[0].revents ? WAIT_FIRST : 0) | (fds[1].revents ? WAIT_SECOND : 0);
}

void output_drain(void)
{
	for (output_flush(); output_backlog() && !signals_count(); output_flush())
		output_wait(-1, -1, -1);
}

static char *reserve(size_t len)
{
	return must_have(queue_reserve(&output.queue, len));
}

static void commit(size_t len)
{
	struct queue *queue = &output.queue;

	queue->tail += len;
	output.printed += len;
	output.fresh += len;
	if (output.fresh < FLUSH_STEP || queue->bytes[queue->tail - 1] != '\n')
		return;
	if (output.never_block)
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

void *must_extend(void *array, size_t count, size_t size)
{
	if (count & (count - 1))
		return array;
	return must_have(reallocarray(array, count ? 2 * count : 1, size));
}
