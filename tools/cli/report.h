/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that after, every and pipe print. Scripts rely on them: keys may only be added. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <linux/tickwheel.h>

#include "text.h"

void report_fired(bool json, const char *name, const struct tickwheel_event *event, uint64_t now);
void report_timer(bool json, const char *name, uint64_t deadline_ns, uint64_t interval_ns,
		  const struct tickwheel_status *status);
void report_sync(bool json, struct text token);

/* @name is empty if the line has none. */
void report_error(bool json, uint64_t line, struct text name, int error, const char *message);

#endif
