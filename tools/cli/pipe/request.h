/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar of one line of "tickwheel pipe". */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "pipe/parser.h"

enum verb {
	VERB_NONE,	/* a blank line or a comment */
	VERB_ADD,
	VERB_RESET,
	VERB_SET,
	VERB_CANCEL,
	VERB_QUERY,
	VERB_LIST,
	VERB_DUMP,
	VERB_SAVE,
	VERB_ADVANCE,
	VERB_SYNC,
	VERB_QUIT,
	VERB_DUMP_BEGINS,	/* the comments around a dump */
	VERB_DUMP_ENDS,
};

struct request {
	enum verb verb;
	struct text name;	/* or token; points into the line, or to @unescaped */
	struct when when;
	uint64_t interval_ns;
	bool then_quit;		/* "dump quit" */
	unsigned int clock;	/* of a dump that begins */
	char unescaped[NAME_MAX_BYTES];
};

/*
 * Returns 0, or a negative errno with the cause in @message. Even then, the
 * request has its name if the line got that far.
 */
int request_parse(struct text line, unsigned int clock, struct request *request,
		  char message[MESSAGE_SIZE]);

#endif
