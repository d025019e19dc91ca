/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that after, every and pipe print. Scripts rely on them: keys may only be added. */
#ifndef CLI_EVENTS_H
#define CLI_EVENTS_H

#include <linux/tickwheel.h>

#include "util/text.h"

/* A @deadline_ns from before the clock's start is shown as 0, with its true lateness. */
void events_fired(bool json, const char *name, int64_t deadline_ns, uint64_t count, uint64_t now);

/* Prints what a query found. With @now, it also prints the time that is left. */
void events_timer(bool json, const char *name, const struct tickwheel_op *query,
		  const uint64_t *now);
void events_sync(bool json, struct text token);

/* Prints the name that a job was added under, which needs no escapes. */
void events_added(bool json, const char *name);

enum put_result { PUT_MADE, PUT_REPLACED, PUT_KEPT, PUT_UNSURE };

void events_put(bool json, const char *name, enum put_result result);

/* Prints the event @line again, with its end. If it is a put's, the result becomes PUT_UNSURE. */
void events_repeat_unsure(bool json, struct text line);

/* Prints one line of a dump, which must have no control character. */
void events_dump(bool json, const char *line);

/* @name is empty if the line has none. */
void events_error(bool json, uint64_t line, struct text name, int error, const char *message);

#endif
