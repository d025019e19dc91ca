/* SPDX-License-Identifier: GPL-2.0 */
/* What list and show share: the terminal, short figures and --watch. */
#ifndef CLI_VIEW_H
#define CLI_VIEW_H

#include "command.h"
#include "inspect/procfs.h"
#include "time/duration.h"

#define COLUMNS		80

/* The escapes are empty unless they go to a terminal that wants them. */
struct style {
	const char *bold, *bar, *cursor, *plain;
	bool unicode;
};

struct view {
	const struct options *options;
	struct style style;
	uint64_t frame;		/* counts from 0 */
};

/* Calls @draw once, or under --watch until the reader goes. */
void view_run(const struct options *options, void (*draw)(const struct view *view));

/* At most 6 columns each. */
struct label view_count(uint64_t count);
struct label view_bytes(uint64_t bytes);

/* "PID:FD command", in at most @width columns. */
void view_print_holder(const struct holder *holder, int width);

#endif
