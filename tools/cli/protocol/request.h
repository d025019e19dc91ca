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
	VERB_PUT, VERB_ADD_JOB, VERB_CANCEL_JOB, VERB_MOVE, VERB_TAKE,
	VERB_DONE, VERB_FAIL, VERB_RETRY, VERB_SNOOZE, VERB_RENEW,
	VERB_ADVANCE, VERB_SYNC, VERB_QUIT,
	VERB_RERUN,	/* "retry NAME", with no time */
	VERB_DUMP_BEGINS, VERB_DUMP_ENDS,	/* the comments around a dump */
};

struct request {
	enum verb verb;
	struct text name;	/* This is the name or token as events show it. */
	struct when when;	/* A lease, or how far to advance, is kept here as a delay. */
	uint64_t interval_ns, max_delay_ns;
	bool if_new;
	bool then_quit;		/* The line is "dump quit". */
	unsigned int clock;	/* A dump that begins was made on this clock. */
	const char *reason;	/* It is NULL, or a string in @data. */
	size_t data_size;
	char unescaped[NAME_MAX_BYTES + 1];	/* This is the name with each \xNN decoded. */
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
