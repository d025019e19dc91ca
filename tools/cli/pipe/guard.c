// SPDX-License-Identifier: GPL-2.0
/* Follows the dumps in pipe's input, and refuses the lines that cannot be trusted. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "pipe/guard.h"
#include "protocol/dump.h"

static void refuse(struct guard *guard, uint64_t line, int error, const char *message)
{
	batch_flush(guard->batch);
	report_urgent_error(guard->batch->report, line, error, message);
}

void guard_end_input(struct guard *guard)
{
	if (guard->first_line)
		refuse(guard, guard->first_line, EINVAL,
		       "this dump is cut short of its last line; timers may be missing");
	guard->first_line = 0;
}

static bool begin_dump(struct guard *guard, const struct line *line, const struct request *request,
		       int parse_error)
{
	const char *why = parse_error ? request->message :
			  dump_check_clock(request->clock, guard->batch->timers->clock);

	guard_end_input(guard);
	guard->first_line = line->number;
	guard->refused = why;
	if (why)
		refuse(guard, line->number, EOPNOTSUPP, why);
	return !why;
}

/* Begins the dump whose first line follows a torn one, with no line end between them. */
static void begin_joined_dump(struct guard *guard, const struct line *line)
{
	struct text text = line->text;
	const char *start = memmem(text.at, text.len, DUMP_FIRST_LINE, strlen(DUMP_FIRST_LINE));
	struct request request;
	int err;

	text_skip(&text, start - text.at);
	err = request_parse(text, FOR_TIMERS, guard->batch->timers->clock, &request);
	if (request.verb == VERB_DUMP_BEGINS)
		begin_dump(guard, line, &request, err);
}

/*
 * Whether a line that has no end is the start of a dump's first line. A bare # counts
 * only at the start of the input, since later it may be any comment.
 */
static bool is_start_of_first_line(const struct line *line)
{
	size_t len = strnlen(DUMP_FIRST_LINE, line->text.len);

	return !memcmp(line->text.at, DUMP_FIRST_LINE, len) && (len > 2 || line->number == 1);
}

/* A dump's line that is cut may still parse, with another meaning: "every 1d" as "every 1". */
static bool refuse_if_torn(struct guard *guard, const struct line *line, enum verb verb)
{
	struct text text = line->text, quote = text_clip(text, 80);
	char message[MESSAGE_SIZE];
	bool cut, joined;

	cut = line->last &&
	      (guard->first_line ? verb != VERB_DUMP_ENDS : is_start_of_first_line(line));
	/* Another dump may begin in the middle of the torn line, as it does after cat(1). */
	joined = guard->first_line && verb != VERB_DUMP_BEGINS &&
		 memmem(text.at, text.len, DUMP_FIRST_LINE, strlen(DUMP_FIRST_LINE));
	if (!cut && !joined)
		return false;

	snprintf(message, sizeof(message),
		 "'%.*s%s': this dump is cut short here, so the line was not run", (int)quote.len,
		 quote.at, quote.len < text.len ? "..." : "");
	refuse(guard, line->number, EINVAL, message);
	guard->first_line = 0;
	if (!cut)
		begin_joined_dump(guard, line);
	return true;
}

bool guard_admits(struct guard *guard, const struct line *line, const struct request *request,
		  int parse_error)
{
	if (refuse_if_torn(guard, line, request->verb))
		return false;
	switch (request->verb) {
	case VERB_DUMP_BEGINS:
		return begin_dump(guard, line, request, parse_error);
	case VERB_DUMP_ENDS:
		guard->first_line = 0;
		return true;
	case VERB_ADD:
	case VERB_SET:
	case VERB_ADVANCE:
		return !guard->first_line || !guard->refused;
	default:
		return true;
	}
}
