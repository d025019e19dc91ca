/* SPDX-License-Identifier: GPL-2.0 */
/* Where the lines of "tickwheel pipe" come from: a file, a stream or a named FIFO. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "pipe/lines.h"
#include "util/queue.h"

struct input {
	const char *name;
	int fd;			/* -1 once nothing more can come */
	bool is_file;		/* so nobody is kept waiting by not reading it */
	bool is_fifo;		/* a named one, to which another writer may come */
	bool reopened;
	bool ended;		/* the last read found no writer */
	struct queue unread;
	struct lines lines;
};

/* Standard input if @path is NULL. Exits on failure. */
void input_open(struct input *input, const char *path);

/* Call it when @fd polls readable. */
void input_read(struct input *input);

/* The next line among those that were read, good until the next call. */
bool input_line(struct input *input, struct text *line);

static inline size_t input_backlog(const struct input *input)
{
	return queue_text(&input->unread).len;
}

/* Whether all lines have been taken and no writer is left. */
bool input_exhausted(struct input *input);

#endif
