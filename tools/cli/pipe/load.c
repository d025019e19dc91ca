// SPDX-License-Identifier: GPL-2.0
/* Restores the file of --state. Unless all of it can be restored, pipe does not start. */
#include <inttypes.h>
#include <stdlib.h>

#include "pipe/loop.h"

enum place { BEFORE_DUMP, IN_DUMP, AFTER_DUMP };

static _Noreturn void refuse(const struct service *service, uint64_t line, const char *why)
{
	output_abandon();
	complain("%s, line %" PRIu64 ": %s", service->state.name, line, why);
	die(EXIT_FAILURE, "%s is left as it is; mend it, or move it away to start with no timer",
	    service->state.name);
}

/* Returns why the request cannot stand at @place, or NULL. */
static const char *check(const struct service *service, const struct request *request,
			 enum place *place)
{
	enum verb verb = request->verb;

	if (verb == VERB_NONE)
		return NULL;
	if (*place == AFTER_DUMP)
		return "there is more after the dump's last line";
	if (*place == BEFORE_DUMP && verb != VERB_DUMP_BEGINS)
		return "this is not a dump, which begins with '" DUMP_FIRST_LINE "1'";
	if (*place == BEFORE_DUMP && dump_check_clock(request->clock, service->timers.clock))
		return dump_check_clock(request->clock, service->timers.clock);
	if (*place == BEFORE_DUMP || verb == VERB_DUMP_ENDS)
		++*place;
	else if (verb != VERB_ADD && verb != VERB_SET && verb != VERB_ADVANCE)
		return "a dump has only add and advance";
	return NULL;
}

static void load_line(struct service *service, const struct line *line, enum place *place)
{
	struct request request;
	int err = request_parse(line->text, FOR_TIMERS, service->timers.clock, &request);
	const char *why = err ? request.message : check(service, &request, place);

	if (line->last && *place != AFTER_DUMP)
		why = "this dump is cut short";
	if (why)
		refuse(service, line->number, why);
	service_run(service, &request, line->number);
	if (line->last)
		batch_flush(&service->batch);
	if (service->report.errors)
		refuse(service, service->report.first_line, service->report.first_message);
}

void load_state(struct service *service)
{
	enum place place = BEFORE_DUMP;
	struct input input;
	struct line line;

	input_open(&input, service->state.path);
	service->report.source = service->state.name;
	while (!input.ended) {
		input_read(&input);
		if (input.failed)
			refuse(service, input.lines.number, "the rest cannot be read");
		while (input_line(&input, &line))
			load_line(service, &line, &place);
	}
	if (!input.consumed)
		refuse(service, 1, "the file is empty, and a dump never is");
	input_close(&input);
}
