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
	bool failed;		/* a read did, and that has been reported */
	bool fresh;		/* bytes have come since the last writer left */
	struct queue unread;
	uint64_t consumed;	/* bytes that came before those */
	struct queue ends;	/* a uint64_t for each writer that left: the bytes until then */
	struct lines lines;
};

struct line {
	struct text text;
	uint64_t number;
	bool last;		/* its writer left here; @text had no line end, and may be empty */
};

/* Standard input if @path is NULL. Exits on failure. */
void input_open(struct input *input, const char *path);

/* Returns how many bytes a FIFO took that were never read. */
size_t input_close(struct input *input);

/* Call the first when @fd polls readable. The second reads all that has come so far. */
void input_read(struct input *input);
void input_catch_up(struct input *input);

/* The next line among those that were read, good until the next call. */
bool input_line(struct input *input, struct line *line);

/* 0 if input_line() has nothing to work on. */
static inline size_t input_backlog(const struct input *input)
{
	return queue_text(&input->unread).len + queue_text(&input->ends).len;
}

/* Whether all lines have been taken and no writer is left. */
bool input_exhausted(struct input *input);

#endif
