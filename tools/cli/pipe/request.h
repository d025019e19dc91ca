/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar of one line of "tickwheel pipe". */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include <linux/tickwheel.h>

#include "time/when.h"

#define NAME_MAX_BYTES	255
#define MESSAGE_SIZE	256

/* What the lines are about: timers, or with --wheel, jobs. */
enum dialect { FOR_TIMERS = 1, FOR_JOBS = 2 };

enum verb {
	VERB_NONE,	/* a blank line or a comment */
	VERB_ADD, VERB_RESET, VERB_SET, VERB_CANCEL, VERB_QUERY, VERB_LIST, VERB_DUMP, VERB_SAVE,
	VERB_PUT, VERB_CANCEL_JOB, VERB_TAKE, VERB_DONE, VERB_RETRY, VERB_RENEW,
	VERB_ADVANCE, VERB_SYNC, VERB_QUIT,
	VERB_DUMP_BEGINS, VERB_DUMP_ENDS,	/* the comments around a dump */
};

struct request {
	enum verb verb;
	struct text name;	/* or token, as events show it: in the line, or in @unescaped */
	struct when when;	/* a lease, or how far to advance, is a delay */
	uint64_t interval_ns, max_delay_ns;
	bool if_new;
	bool then_quit;		/* "dump quit" */
	unsigned int clock;	/* of a dump that begins */
	size_t data_size;
	char unescaped[NAME_MAX_BYTES + 1];	/* the name of a job, or on an "escaped" line */
	char data[TICKWHEEL_JOB_DATA_MAX];
	char message[MESSAGE_SIZE];
};

/*
 * Returns 0, or a negative errno with the cause in the request's message. Even
 * then, the request has its name if the line got that far.
 */
int request_parse(struct text line, enum dialect dialect, unsigned int clock,
		  struct request *request);

#endif
