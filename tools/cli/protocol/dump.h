/* SPDX-License-Identifier: GPL-2.0 */
/* The text that "dump" prints. It is stored, so every release must read what any has written. */
#ifndef CLI_DUMP_H
#define CLI_DUMP_H

#include <stdio.h>

#include "util/text.h"

#define DUMP_VERSION	1

/* Both are comments. The first is followed by the version and the clock. */
#define DUMP_FIRST_LINE	"# tickwheel dump version "
#define DUMP_CLOCK	", clock "
#define DUMP_LAST_LINE	"# end of tickwheel dump"

struct dump {
	FILE *file;		/* It is NULL for standard output. */
	bool json;
	unsigned int clock;
};

/* @now_ns matters only on the manual clock. */
void dump_begin(const struct dump *dump, uint64_t now_ns);
void dump_timer(const struct dump *dump, const char *name, int64_t deadline_ns,
		uint64_t interval_ns);
void dump_end(const struct dump *dump);

/*
 * Returns why a dump that was made on @dump_clock cannot be run on @clock, or NULL if it can.
 * The real clocks all write dates, so each reads the dumps of the others.
 */
const char *dump_check_clock(unsigned int dump_clock, unsigned int clock);

#endif
