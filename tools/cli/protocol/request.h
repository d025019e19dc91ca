/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar of one line of "tickwheel pipe". */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include <linux/tickwheel.h>

#include "time/when.h"

#define NAME_MAX_BYTES	255
#define MESSAGE_SIZE	320

/* What the lines are about: timers, or with --wheel, jobs. */
enum dialect { FOR_TIMERS = 1, FOR_JOBS = 2 };

enum verb {
	VERB_NONE,	/* a blank line or a comment */
	VERB_ADD, VERB_RESET, VERB_SET, VERB_CANCEL, VERB_QUERY, VERB_LIST, VERB_DUMP, VERB_SAVE,
	VERB_PUT, VERB_ADD_JOB, VERB_CANCEL_JOB, VERB_MOVE, VERB_TAKE,
	VERB_SCHEDULE, VERB_PAUSE, VERB_RESUME, VERB_GET, VERB_LIST_JOBS, VERB_STATUS,
	VERB_DONE, VERB_FAIL, VERB_RETRY, VERB_SNOOZE, VERB_RENEW,
	VERB_ADVANCE, VERB_SYNC, VERB_QUIT,
	VERB_RERUN,	/* "retry NAME", with no time */
	VERB_DUMP_BEGINS, VERB_DUMP_ENDS,	/* the comments around a dump */
};

/* The jobs that a listing shows. */
struct selection {
	unsigned int states;	/* It has a bit for each TICKWHEEL_JOB_* state, or is 0 for all. */
	char glob[NAME_MAX_BYTES + 1];	/* It is empty for all names. */
};

struct request {
	enum verb verb;
	struct text name;	/* This is the name or token as events show it. */
	struct when when;	/* A lease, or how far to advance, is kept here as a delay. */
	uint64_t interval_ns, max_delay_ns;
	bool if_new;
	bool reply;		/* A put is to be answered. */
	bool details;		/* A take is to be answered with all that is known of the job. */
	bool then_quit;		/* The line is "dump quit". */
	unsigned int clock;	/* A dump that begins was made on this clock. */
	const char *reason;	/* It is NULL, or a string in @data. */
	size_t data_size;
	char unescaped[NAME_MAX_BYTES + 1];	/* This is the name with each \xNN decoded. */
	/* These three are set only by the verbs that use them. */
	char rule[TICKWHEEL_JOB_RULE_MAX + 1];
	char zone[NAME_MAX_BYTES + 1];	/* It is empty for the local zone. */
	struct selection selection;
	char data[TICKWHEEL_JOB_DATA_MAX];
	char message[MESSAGE_SIZE];
};

/*
 * Returns 0, or a negative errno with the cause in the request's message. Even
 * then, the request has its name if the line got that far.
 */
int request_parse(struct text line, enum dialect dialect, unsigned int clock,
		  struct request *request);

/* Returns the word for a job's state, in lines and in events. */
const char *request_state_name(unsigned int state);

#endif
