/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a file that must be one whole dump, for "pipe --state" and for "restore". */
#ifndef CLI_DUMP_READER_H
#define CLI_DUMP_READER_H

#include "protocol/request.h"

/* A reader starts zeroed, but for its clock. The dump is whole if it reaches AFTER_DUMP. */
struct dump_reader {
	enum { BEFORE_DUMP, IN_DUMP, AFTER_DUMP } place;
	unsigned int clock;	/* Times are read for this clock. The dump's first line sets it. */
};

/*
 * Parses the next @line into @request. Returns why the line cannot stand there, or NULL.
 * A line that can is a comment, an add, a set or an advance.
 */
const char *dump_read_line(struct dump_reader *reader, struct text line, struct request *request);

#endif
