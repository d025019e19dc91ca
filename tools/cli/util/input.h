/* SPDX-License-Identifier: GPL-2.0 */
/* Input that is read a line at a time, from a file, a stream or a named FIFO. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "util/lines.h"
#include "util/queue.h"

struct input {
	const char *name;
	int fd;			/* It is -1 once nothing more can come. */
	bool is_file;		/* It is a regular file, so no writer waits for us. */
	bool is_fifo;		/* It is a named FIFO, so another writer may come. */
	bool reopened;
	bool ended;		/* The last read found no writer. */
	bool failed;		/* A read failed, and that has been reported. */
	bool fresh;		/* Bytes have come since the last writer left. */
	struct queue unread;
	uint64_t consumed;	/* This many bytes came before the unread ones. */
	struct queue ends;	/* For each writer that left, it has the offset as a uint64_t. */
	struct lines lines;
};

struct line {
	struct text text;
	uint64_t number;
	bool last;		/* Its writer left here. @text had no line end, and may be empty. */
};

/* Opens @path, or standard input if that is NULL. Exits on failure. */
void input_open(struct input *input, const char *path);

/* Returns how many bytes a FIFO took that were never read. */
size_t input_close(struct input *input);

/* Call the first when @fd polls readable. The second reads all that has come so far. */
void input_read(struct input *input);
void input_catch_up(struct input *input);

/* Takes the next line of those that were read. It is valid until the next call. */
bool input_line(struct input *input, struct line *line);

/* Returns 0 if input_line() has nothing to work on. */
static inline size_t input_backlog(const struct input *input)
{
	return queue_text(&input->unread).len + queue_text(&input->ends).len;
}

/* Whether all lines have been taken and no writer is left. */
bool input_exhausted(struct input *input);

#endif
