// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include <linux/tickwheel.h>

#include "pipe/dump.h"
#include "pipe/request.h"
#include "time/clock.h"
#include "time/date.h"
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

/* A control character must neither reach a terminal nor be lost, so its line is "escaped". */
static char *put_add(char *line, struct text name)
{
	char escaped[4 * NAME_MAX_BYTES + 1], *end = escaped;
	struct text rest = name;
	bool needed = false;
	uint32_t code;

	for (size_t len; (len = text_decode(rest, &code)); text_skip(&rest, len)) {
		needed |= text_is_control(code);
		if (!text_is_control(code) && code != '\\')
			end = mempcpy(end, rest.at, len);
		else
			for (size_t i = 0; i < len; i++)
				end += sprintf(end, "\\x%02x", (unsigned char)rest.at[i]);
	}
	if (needed)
		name = (struct text){ escaped, end - escaped };
	return mempcpy(stpcpy(line, needed ? "escaped add " : "add "), name.at, name.len);
}

void dump_timer(const struct dump *dump, const char *name, int64_t deadline_ns,
		uint64_t interval_ns)
{
	char line[LINE_SIZE], *end = put_add(line, text_of(name));
	unsigned int clock = dump->clock;

	if (deadline_ns == TICKWHEEL_NEVER)
		end = stpcpy(end, " never");
	else if (clock == TICKWHEEL_CLOCK_MANUAL)
		end = stpcpy(stpcpy(end, " @"), duration_seconds(deadline_ns).text);
	else
		end = stpcpy(stpcpy(end, " @"), date_exact(when_date_of(deadline_ns, clock)).text);
	if (interval_ns)
		stpcpy(stpcpy(end, " every "), duration_exact(interval_ns).text);
	put_line(dump, line);
}

void dump_end(const struct dump *dump)
{
	put_line(dump, DUMP_LAST_LINE);
}
