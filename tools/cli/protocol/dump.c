// SPDX-License-Identifier: GPL-2.0
/* Writes the lines of a dump. */
#include <stdio.h>
#include <string.h>

#include <linux/tickwheel.h>

#include "jobs/word.h"
#include "protocol/dump.h"
#include "protocol/request.h"
#include "time/clock.h"
#include "time/when.h"
#include "wheel/events.h"

#define LINE_SIZE	(4 * NAME_MAX_BYTES + 128)

static void put_line(const struct dump *dump, const char *line)
{
	if (dump->file)
		fprintf(dump->file, "%s\n", line);
	else
		events_dump(dump->json, line);
}

void dump_begin(const struct dump *dump, uint64_t now_ns)
{
	char line[LINE_SIZE];

	sprintf(line, DUMP_FIRST_LINE "%d" DUMP_CLOCK "%s", DUMP_VERSION, clock_name(dump->clock));
	put_line(dump, line);
	if (dump->clock != TICKWHEEL_CLOCK_MANUAL || !now_ns)
		return;
	sprintf(line, "advance %s", duration_seconds(now_ns).text);
	put_line(dump, line);
}

static bool has_control(struct text text)
{
	uint32_t code;

	for (size_t len; (len = text_decode(text, &code)); text_skip(&text, len))
		if (text_is_control(code))
			return true;
	return false;
}

void dump_timer(const struct dump *dump, const char *name, int64_t deadline_ns,
		uint64_t interval_ns)
{
	char line[LINE_SIZE], word[WORD_SIZE(NAME_MAX_BYTES)], *end;

	/* A control character must neither reach a terminal nor be lost. */
	if (has_control(text_of(name)))
		end = stpcpy(stpcpy(line, "escaped add "), word_of_name(word, text_of(name)));
	else
		end = stpcpy(stpcpy(line, "add "), name);
	end = stpcpy(stpcpy(end, " "), when_exact(deadline_ns, dump->clock).text);
	if (interval_ns)
		stpcpy(stpcpy(end, " every "), duration_exact(interval_ns).text);
	put_line(dump, line);
}

void dump_end(const struct dump *dump)
{
	put_line(dump, DUMP_LAST_LINE);
}

const char *dump_check_clock(unsigned int dump_clock, unsigned int clock)
{
	if (dump_clock == TICKWHEEL_CLOCK_MANUAL)
		return clock == TICKWHEEL_CLOCK_MANUAL ? NULL : "this dump needs --clock manual";
	return clock == TICKWHEEL_CLOCK_MANUAL ? "this dump needs a real clock" : NULL;
}
