/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar of one line of "tickwheel pipe --wheel". */
#ifndef CLI_ORDER_H
#define CLI_ORDER_H

#include <tickwheel.h>

#include "pipe/parser.h"

enum order_verb {
	ORDER_NONE,	/* a blank line or a comment */
	ORDER_PUT,
	ORDER_CANCEL,
	ORDER_TAKE,
	ORDER_DONE,
	ORDER_RETRY,
	ORDER_RENEW,
	ORDER_ADVANCE,
	ORDER_SYNC,
	ORDER_QUIT,
};

struct order {
	enum order_verb verb;
	struct text word;	/* the name or token as it was written; points into the line */
	struct when when;
	uint64_t ns;		/* a lease, or how far to advance */
	struct tickwheel_put put;	/* all but its time; points to the next two */
	char name[NAME_MAX_BYTES + 1];
	char data[TICKWHEEL_JOB_DATA_MAX];
};

/* As request_parse(). */
int order_parse(struct text line, unsigned int clock, struct order *order,
		char message[MESSAGE_SIZE]);

#endif
