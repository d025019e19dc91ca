/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar of one line of "tickwheel pipe". */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "text.h"

#define NAME_MAX_BYTES		255
#define MESSAGE_SIZE		256

enum verb {
	VERB_NONE,	/* a blank line or a comment */
	VERB_ADD,
	VERB_RESET,
	VERB_SET,
	VERB_CANCEL,
	VERB_QUERY,
	VERB_LIST,
	VERB_ADVANCE,
	VERB_SYNC,
	VERB_QUIT,
};

struct request {
	enum verb verb;
	struct text name;	/* or token; points into the line */
	uint64_t when_ns;
	uint64_t interval_ns;
	bool absolute;
};

/*
 * Returns 0, or a negative errno with the cause in @message. Even then, the
 * request has its name if the line got that far.
 */
int request_parse(struct text line, struct request *request, char message[MESSAGE_SIZE]);

#endif
