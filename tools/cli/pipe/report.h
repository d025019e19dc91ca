/* SPDX-License-Identifier: GPL-2.0 */
/* The errors that the lines of "tickwheel pipe" cause. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "protocol/request.h"
#include "wheel/journal.h"

struct report {
	const char *source;	/* Messages call the input by this name. */
	bool json;
	bool unsynced;		/* Some lines took effect, but may not be on the disk. */
	uint64_t errors;	/* This many lines have failed. */
	uint64_t first_line;
	char first_message[MESSAGE_SIZE];	/* It is empty if standard error has had it. */
};

/* Prints one error event for the @count lines that begin at @line. */
void report_error(struct report *report, uint64_t line, uint64_t count, struct text name, int error,
		  const char *message);

/* Prints an error event and writes it to standard error at once. It is for lost timers. */
void report_urgent_error(struct report *report, uint64_t line, int error, const char *message);

/* Says at once, as an event and on standard error, that these lines may not be on the disk. */
void report_unsynced(struct report *report, uint64_t first, uint64_t last,
		     const struct trouble *trouble);

/* Says in the same way that these lines may not have taken effect, because the server died. */
void report_lost(struct report *report, uint64_t first, uint64_t last);

/* Repeats the first error on standard error, since a person may not see the events. */
void report_summary(const struct report *report);

#endif
