/* SPDX-License-Identifier: GPL-2.0 */
/* The text that "dump" prints. It is stored, so every release must read what any has written. */
#ifndef CLI_DUMP_H
#define CLI_DUMP_H

#include "util/text.h"

#define DUMP_VERSION	1

/* Both are comments. The first is followed by the version and the clock. */
#define DUMP_FIRST_LINE	"# tickwheel dump version "
#define DUMP_CLOCK	", clock "
#define DUMP_LAST_LINE	"# end of tickwheel dump"

/* @now_ns matters only on the manual clock. */
void dump_begin(bool json, unsigned int clock, uint64_t now_ns);
void dump_timer(bool json, unsigned int clock, const char *name, int64_t deadline_ns,
		uint64_t interval_ns);
void dump_end(bool json);

#endif
