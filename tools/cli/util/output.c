// SPDX-License-Identifier: GPL-2.0
/* Queues standard output in memory, and writes as much of it as the reader will take. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/fail.h"
#include "util/memory.h"
#include "util/output.h"
#include "util/queue.h"
#include "util/signals.h"

#define FLUSH_STEP	65536

static struct {
	int fd;
	struct queue queue;
	size_t fresh;		/* This many bytes were queued since the last flush. */
	uint64_t printed, written, hold;
	bool is_file, is_pipe;
	bool never_block;
	bool closed;
	bool failed;
} output = { .hold = OUTPUT_NO_HOLD };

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

int output_fd(void)
{
	return output.closed ? -1 : output.fd;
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

static size_t count_held(void)
{
	return output.printed > output.hold ? output.printed - output.hold : 0;
}

size_t output_ready(void)
{
	return output.closed ? 0 : output_backlog() - count_held();
}

void output_hold(uint64_t offset)
{
	output.hold = offset;
}

char *output_take_held(size_t *len)
{
	char *copy;

	*len = output.closed ? 0 : count_held();
	copy = must_have(malloc(*len + 1));
	memcpy(copy, queue_text(&output.queue).at + output_ready(), *len);
	output.queue.tail -= *len;
	output.printed -= *len;
	return copy;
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
 * O_NONBLOCK would reach every process that shares the descriptor. Instead, we
 * write only the PIPE_BUF bytes that POLLOUT guarantees room for. We write whole
 * lines, so that a stop signal never leaves half of one.
 */
static bool write_some(void)
{
	struct pollfd out = { .fd = output.fd, .events = POLLOUT };
	const char *start = queue_text(&output.queue).at;
	size_t len = output_ready();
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
	while (output_ready() && write_some())
		;
	if (output.closed)
		queue_consume(&output.queue, output_backlog());
	output.fresh = 0;
}

char *output_reserve(size_t len)
{
	return must_have(queue_reserve(&output.queue, len));
}

void output_commit(size_t len)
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
