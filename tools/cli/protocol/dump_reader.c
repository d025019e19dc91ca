// SPDX-License-Identifier: GPL-2.0
/* Checks that each line of a dump is one that a dump may have at that place. */
#include "protocol/dump.h"
#include "protocol/dump_reader.h"

const char *dump_read_line(struct dump_reader *reader, struct text line, struct request *request)
{
	int err = request_parse(line, FOR_TIMERS, reader->clock, request);
	enum verb verb = request->verb;

	if (!err && verb == VERB_NONE)
		return NULL;
	if (reader->place == AFTER_DUMP)
		return "there is more after the dump's last line";
	if (reader->place == BEFORE_DUMP && verb == VERB_DUMP_BEGINS) {
		reader->place = IN_DUMP;
		reader->clock = request->clock;
		return err ? request->message : NULL;
	}
	if (err)
		return request->message;
	if (reader->place == BEFORE_DUMP)
		return "this is not a dump, which begins with '" DUMP_FIRST_LINE "1'";

	switch (verb) {
	case VERB_DUMP_ENDS:
		reader->place = AFTER_DUMP;
		return NULL;
	case VERB_ADD:
	case VERB_SET:
		return NULL;
	case VERB_ADVANCE:
		return reader->clock == TICKWHEEL_CLOCK_MANUAL ? NULL :
		       "only a dump of the manual clock has advance";
	default:
		return "a dump has only add and advance";
	}
}
