/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs "list" and "show" share these terminal styles, short numbers and the --watch loop. */
#ifndef CLI_VIEW_H
#define CLI_VIEW_H

#include "command.h"
#include "inspect/procfs.h"
#include "time/duration.h"

#define COLUMNS		80

/* The escape sequences are empty if the output is no terminal, or if NO_COLOR is set. */
struct style {
	const char *bold, *bar, *cursor, *plain;
	bool unicode;
};

struct view {
	const struct options *options;
	struct style style;
	uint64_t frame;		/* This counts the redraws of --watch, from 0. */
};

/* Calls @draw once. With --watch, it calls it repeatedly until standard output is closed. */
void view_run(const struct options *options, void (*draw)(const struct view *view));

/* Both functions abbreviate a number to at most 6 columns, as in "1.23M". */
struct label view_count(uint64_t count);
struct label view_bytes(uint64_t bytes);

/* Prints "PID:FD command" in at most @width columns. */
void view_print_holder(const struct holder *holder, int width);

/* Prints whether a job wheel is journalled, and any trouble with that. It does not end the line. */
void view_print_journal(const struct tickwheel_journal_info *journal);

#endif
