// SPDX-License-Identifier: GPL-2.0
/* Reads a file, a stream or a named FIFO, and remembers where each writer left. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <linux/magic.h>

#include "util/input.h"
#include "util/output.h"

#define READ_SIZE	65536

void input_open(struct input *input, const char *path)
{
	struct statfs fs;
	struct stat st;

	/* Timers must run before a FIFO has its first writer. */
	*input = (struct input){
		.name = path ? path : "standard input",
		.fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : STDIN_FILENO,
	};
	if (input->fd < 0 || fstat(input->fd, &st))
		die(EXIT_FAILURE, "cannot open %s: %m", input->name);
	input->is_file = S_ISREG(st.st_mode);
	input->is_fifo = S_ISFIFO(st.st_mode) && !fstatfs(input->fd, &fs) &&
			 fs.f_type != PIPEFS_MAGIC;
}

static int reopen(const struct input *input, int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", input->fd);
	return open(path, flags | O_NONBLOCK | O_CLOEXEC);
}

/* Once we have closed a FIFO no write can succeed, and a writing end shows what it holds. */
size_t input_close(struct input *input)
{
	int left = 0, writer = input->is_fifo ? reopen(input, O_WRONLY) : -1;

	if (input->fd >= 0)
		close(input->fd);
	if (writer >= 0) {
		if (ioctl(writer, FIONREAD, &left))
			left = 0;
		close(writer);
	}
	free(input->unread.bytes);
	free(input->ends.bytes);
	return left;
}

/*
 * A FIFO whose writers have gone polls as hung up for ever; opened afresh, it
 * waits for the next. It has a reader throughout, so nothing in it is lost.
 */
static int await_next_writer(struct input *input)
{
	int fd = reopen(input, O_RDONLY);

	if (fd < 0)
		complain("%s: cannot wait for another writer: %m", input->name);
	input->reopened = true;
	return fd;
}

static void end_writer(struct input *input)
{
	uint64_t end = input->consumed + queue_text(&input->unread).len;
	int next = input->is_fifo ? await_next_writer(input) : -1;

	if (input->fresh)
		memcpy(must_have(queue_push(&input->ends, sizeof(end))), &end, sizeof(end));
	input->fresh = false;
	if (input->is_fifo || input->fd != STDIN_FILENO)
		close(input->fd);
	input->fd = next;
}

void input_read(struct input *input)
{
	char *room = must_have(queue_reserve(&input->unread, READ_SIZE));
	ssize_t len = read(input->fd, room, READ_SIZE);

	if (len < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNRESET) {
		complain("cannot read %s: %m", input->name);
		input->failed = true;
	}
	input->ended = !len || (len < 0 && errno == ECONNRESET);
	if (len > 0) {
		input->unread.tail += len;
		input->fresh = true;
	}
	if (input->ended)
		end_writer(input);
}

void input_catch_up(struct input *input)
{
	struct pollfd in = { .fd = input->fd, .events = POLLIN };
	int waiting;

	if (input->fd < 0 || input->failed || ioctl(input->fd, FIONREAD, &waiting))
		return;
	/* One read more finds a writer's end; a writer that goes on must not keep us here. */
	for (int reads = waiting / READ_SIZE + 2; reads && poll(&in, 1, 0) > 0; reads--) {
		input_read(input);
		in.fd = input->fd;
	}
}

bool input_line(struct input *input, struct line *line)
{
	struct text rest = queue_text(&input->unread), ends = queue_text(&input->ends);
	size_t offered;
	uint64_t end;
	bool found;

	if (ends.len) {
		memcpy(&end, ends.at, sizeof(end));
		rest.len = end - input->consumed;
	}
	offered = rest.len;
	found = lines_next(&input->lines, &rest, &line->text);
	queue_consume(&input->unread, offered - rest.len);
	input->consumed += offered - rest.len;

	line->last = !found && ends.len;
	if (line->last) {
		line->text = lines_rest(&input->lines);
		queue_consume(&input->ends, sizeof(end));
	}
	line->number = input->lines.number;
	return found || line->last;
}

bool input_exhausted(struct input *input)
{
	/* poll() does not tell of a writer who has opened the FIFO and is yet to write. */
	if (input->reopened && input->fd >= 0 && !input_backlog(input))
		input_read(input);
	return input->ended && !input_backlog(input);
}
