// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <linux/magic.h>

#include "pipe/input.h"
#include "util/output.h"

#define READ_SIZE	65536

void input_open(struct input *input, const char *path)
{
	struct statfs fs;
	struct stat st;

	*input = (struct input){
		.name = path ? path : "standard input",
		.fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO,
	};
	if (input->fd < 0 || fstat(input->fd, &st))
		die(EXIT_FAILURE, "cannot open %s: %m", input->name);
	input->is_file = S_ISREG(st.st_mode);
	input->is_fifo = S_ISFIFO(st.st_mode) && !fstatfs(input->fd, &fs) &&
			 fs.f_type != PIPEFS_MAGIC;
}

/*
 * A FIFO whose writers have gone polls as hung up for ever; opened afresh, it
 * waits for the next. It has a reader throughout, so nothing in it is lost.
 */
static void await_next_writer(struct input *input)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", input->fd);
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		complain("%s: cannot wait for another writer: %m", input->name);
	close(input->fd);
	input->fd = fd;
	input->reopened = true;
}

/* A last line needs no ending of its own, and must not run into the next writer's first. */
static void end_line(struct input *input)
{
	struct text unread = queue_text(&input->unread);

	if (unread.len ? unread.at[unread.len - 1] != '\n' : input->lines.len)
		input->unread.bytes[input->unread.tail++] = '\n';
}

void input_read(struct input *input)
{
	char *room = must_have(queue_reserve(&input->unread, READ_SIZE));
	ssize_t len = read(input->fd, room, READ_SIZE);

	if (len < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNRESET)
		die(EXIT_FAILURE, "cannot read %s: %m", input->name);
	input->ended = !len || (len < 0 && errno == ECONNRESET);
	if (len > 0)
		input->unread.tail += len;
	if (!input->ended)
		return;

	end_line(input);
	if (input->is_fifo)
		await_next_writer(input);
	else
		input->fd = -1;
}

bool input_line(struct input *input, struct text *line)
{
	struct text rest = queue_text(&input->unread);
	bool found = lines_next(&input->lines, &rest, line);

	queue_consume(&input->unread, input_backlog(input) - rest.len);
	return found;
}

bool input_exhausted(struct input *input)
{
	/* poll() does not tell of a writer who has opened the FIFO and is yet to write. */
	if (input->reopened && input->fd >= 0 && !input_backlog(input))
		input_read(input);
	return input->ended && !input_backlog(input);
}
