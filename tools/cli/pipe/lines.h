/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a stream into lines that end in LF, CRLF or CR, wherever its reads happen to end. */
#ifndef CLI_LINES_H
#define CLI_LINES_H

#include "util/text.h"

/* A line about a job has room for its name and data with every byte escaped. */
#define LINE_MAX_BYTES		4096
#define JOB_LINE_MAX_BYTES	20480

/* Starts zeroed. */
struct lines {
	uint64_t number;	/* of the last line returned */
	size_t len;
	bool after_cr;		/* an LF now belongs to the last line's end */
	bool after_end;		/* so does a NUL, if that line was UTF-16 */
	bool utf16;
	char partial[JOB_LINE_MAX_BYTES + 1];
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
