// SPDX-License-Identifier: GPL-2.0
/* Restores the file of --state. Unless all of it can be restored, pipe does not start. */
#include <inttypes.h>
#include <stdlib.h>

#include "pipe/loop.h"
#include "protocol/dump_reader.h"

static _Noreturn void refuse(const struct service *service, uint64_t line, const char *why)
{
	output_abandon();
	complain("%s, line %" PRIu64 ": %s", service->state.name, line, why);
	die(EXIT_FAILURE, "%s is left as it is; mend it, or move it away to start with no timer",
	    service->state.name);
}

static void load_line(struct service *service, const struct line *line, struct dump_reader *reader)
{
	struct request request;
	const char *why = dump_read_line(reader, line->text, &request);

	if (!why && request.verb == VERB_DUMP_BEGINS) {
		why = dump_check_clock(reader->clock, service->timers.clock);
		reader->clock = service->timers.clock;
	}
	if (line->last && reader->place != AFTER_DUMP)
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
	struct dump_reader reader = { .clock = service->timers.clock };
	struct input input;
	struct line line;

	input_open(&input, service->state.path);
	service->report.source = service->state.name;
	while (!input.ended) {
		input_read(&input);
		if (input.failed)
			refuse(service, input.lines.number, "the rest cannot be read");
		while (input_line(&input, &line))
			load_line(service, &line, &reader);
	}
	if (!input.consumed)
		refuse(service, 1, "the file is empty, and a dump never is");
	input_close(&input);
}
