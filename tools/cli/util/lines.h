/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a stream into lines that end in LF, CRLF or CR, wherever its reads happen to end. */
#ifndef CLI_LINES_H
#define CLI_LINES_H

#include "util/text.h"

/* A line about a job has room for its name and data with every byte escaped. */
#define LINE_MAX_BYTES		4096
#define JOB_LINE_MAX_BYTES	20480

/* A struct lines starts zeroed. */
struct lines {
	uint64_t number;	/* This is the number of the last line that was returned. */
	size_t len;
	bool after_cr;		/* The last line ended in CR, so an LF now belongs to it. */
	/* There is room for a byte-order mark, and for one byte to show that a line is too long. */
	char partial[3 + JOB_LINE_MAX_BYTES + 1];
};

/*
 * Consumes @input up to the end of a line, or returns false once it has run out.
 * @line is good until the next call. An overlong one is cut, to a length that is
 * still above both limits.
 */
bool lines_next(struct lines *lines, struct text *input, struct text *line);

/* The stream has ended: takes what there is of a line with no end, which may be nothing. */
struct text lines_rest(struct lines *lines);

#endif
