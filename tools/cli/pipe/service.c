// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "pipe/service.h"
#include "time/clock.h"
#include "util/replace.h"
#include "wheel/device.h"
#include "wheel/events.h"
#include "wheel/file.h"

/* A deadline that is only just past is a near miss, and has no others behind it. */
#define LONG_PAST_NS	(100 * NS_PER_MS)

void service_error(struct service *service, uint64_t line, uint64_t count, struct text name,
		   int error, const char *message)
{
	if (!service->errors) {
		service->first_error_line = line;
		snprintf(service->first_error, sizeof(service->first_error), "%s", message);
	}
	service->errors += count;
	events_error(service->timers.json, line, name, error, message);
}

/* Timers are at stake, so whoever reads the log hears at once. */
static void loud_error(struct service *service, uint64_t line, int error, const char *message)
{
	service_flush(service);
	service_error(service, line, 1, text_of(""), error, message);
	complain("%s, line %" PRIu64 ": %s", service->source, line, message);
	if (service->errors == 1)
		service->first_error[0] = '\0';
}

static void complete(struct service *service, const struct tickwheel_op *op,
		     const struct origin *origin)
{
	struct timers *timers = &service->timers;
	struct name *name = origin->name;

	if (op->result) {
		service_error(service, origin->line, 1, text_of(name->text), -op->result,
			      device_strerror(-op->result));
	} else if (op->opcode == TICKWHEEL_OP_QUERY) {
		uint64_t now = tickwheel_now(timers->wheel);

		events_timer(timers->json, name->text, op, &now);
	}

	if (op->opcode == TICKWHEEL_OP_ADD)
		name->id = op->id;
	if (op->opcode == TICKWHEEL_OP_CANCEL || (op->opcode == TICKWHEEL_OP_ADD && op->result))
		timers_forget(timers, name);
}

void service_flush(struct service *service)
{
	timers_submit(&service->timers, service->ops, service->queued);
	for (size_t i = 0; i < service->queued; i++)
		complete(service, &service->ops[i], &service->origins[i]);
	service->queued = 0;
}

size_t service_step(struct service *service)
{
	size_t count = 1;

	if (service->timers.due.count)
		count += timers_fire(&service->timers);
	if (!service->timers.due.count && service->listing.stage)
		count += listing_step(&service->listing, &service->timers, service->stopping);
	return count;
}

static int advance(struct service *service, uint64_t ns)
{
	int err = tickwheel_advance(service->timers.wheel, ns, 0);

	if (err)
		return err;
	service->manual_ns += ns;
	if (!service->worker.active)
		timers_collect(&service->timers);
	return 0;
}

/* Whether a name exists, and under which id, is open while its add or cancel is queued. */
static struct name *find_settled(struct service *service, struct text text)
{
	struct name *name = names_find(&service->timers.names, text);

	if (!name || name->id)
		return name;
	service_flush(service);
	return names_find(&service->timers.names, text);
}

static struct tickwheel_op *enqueue(struct service *service, struct name *name, uint64_t line)
{
	if (service->queued == TIMERS_BATCH)
		service_flush(service);
	service->origins[service->queued] = (struct origin){ name, line };
	return &service->ops[service->queued++];
}

/* This warns only once, since a million lines may have the same cause. */
static void warn_of_summer_time(struct service *service, const struct request *request,
				uint64_t line)
{
	const char *warning;

	if (service->warned)
		return;
	warning = when_summer_time_warning(&request->when, request->interval_ns);
	if (warning)
		complain("warning: %s, line %" PRIu64 ": %s", service->source, line, warning);
	service->warned = warning;
}

static void arm(struct service *service, struct name *name, const struct request *request,
		uint64_t line)
{
	struct timers *timers = &service->timers;
	struct tickwheel_op *op = enqueue(service, name, line);
	unsigned int flags = request->when.kind == WHEN_DELAY ? 0 : TICKWHEEL_ABSOLUTE;
	uint64_t ns = request->when.ns;

	/* All that matters of a delay's deadline is that it is neither early nor never. */
	if (flags)
		ns = timers_aim(timers, name, when_on_clock(&request->when, timers->clock));
	else
		timers_aim(timers, name, timers->floor_ns);
	if (name->id)
		tickwheel_prep_reset(op, name->id, ns, request->interval_ns, flags);
	else
		tickwheel_prep_add(op, ns, request->interval_ns, (uintptr_t)name, flags);

	if (timers->clock != TICKWHEEL_CLOCK_MANUAL) {
		if (flags && (name->early_ns || ns + LONG_PAST_NS < tickwheel_now(timers->wheel)))
			service->catching_up = true;
	} else if (ns <= (flags ? service->manual_ns : 0)) {
		service_flush(service);
		timers_collect(timers);
	}
}

static int schedule(struct service *service, const struct request *request, uint64_t line)
{
	struct name *name = find_settled(service, request->name);
	struct timers *timers = &service->timers;

	if (name && request->verb == VERB_ADD)
		return -EEXIST;
	if (!name && request->verb == VERB_RESET)
		return -ENOENT;
	if (!name && budget_allows(&timers->budget, timers->names.count))
		name = names_add(&timers->names, request->name);
	if (!name)
		return -ENOMEM;
	warn_of_summer_time(service, request, line);
	arm(service, name, request, line);
	return 0;
}

static int address(struct service *service, unsigned int opcode, struct text text, uint64_t line)
{
	struct name *name = find_settled(service, text);

	if (!name)
		return -ENOENT;
	tickwheel_prep(enqueue(service, name, line), opcode, name->id);
	if (opcode == TICKWHEEL_OP_CANCEL)
		name->id = 0;
	return 0;
}

void service_end_input(struct service *service)
{
	if (service->open_dump)
		loud_error(service, service->open_dump, EINVAL,
			   "this dump is cut short of its last line; timers may be missing");
	service->open_dump = 0;
}

static void begin_dump(struct service *service, bool refused, uint64_t line)
{
	service_end_input(service);
	service->open_dump = line;
	service->dump_refused = refused;
}

static void save(struct service *service, uint64_t line)
{
	char message[MESSAGE_SIZE];
	int err;

	service_flush(service);
	if (!service->state.path) {
		service_error(service, line, 1, text_of(""), EOPNOTSUPP, "save needs --state FILE");
		return;
	}
	err = state_save(&service->state, &service->timers);
	if (!err)
		return;
	snprintf(message, sizeof(message), "cannot save to %.150s: %s", service->state.name,
		 replace_strerror(-err));
	loud_error(service, line, -err, message);
}

static int execute(struct service *service, const struct request *request, uint64_t line)
{
	switch (request->verb) {
	case VERB_NONE:
		break;
	case VERB_ADD:
	case VERB_RESET:
	case VERB_SET:
		return schedule(service, request, line);
	case VERB_CANCEL:
		return address(service, TICKWHEEL_OP_CANCEL, request->name, line);
	case VERB_QUERY:
		return address(service, TICKWHEEL_OP_QUERY, request->name, line);
	case VERB_LIST:
	case VERB_DUMP:
		service_flush(service);
		if (!service->stopping)
			listing_start(&service->listing, &service->timers,
				      request->verb == VERB_DUMP);
		service->quit = request->then_quit;
		break;
	case VERB_SAVE:
		save(service, line);
		break;
	case VERB_PUT:
	case VERB_CANCEL_JOB:
	case VERB_TAKE:
	case VERB_DONE:
	case VERB_RETRY:
	case VERB_RENEW:
		warn_of_summer_time(service, request, line);
		return worker_run(&service->worker, request);
	case VERB_ADVANCE:
		service_flush(service);
		return advance(service, request->when.ns);
	case VERB_SYNC:
		service_flush(service);
		events_sync(service->timers.json, request->name);
		break;
	case VERB_QUIT:
		service->quit = true;
		break;
	case VERB_DUMP_BEGINS:
		begin_dump(service, false, line);
		break;
	case VERB_DUMP_ENDS:
		service->open_dump = 0;
		break;
	}
	return 0;
}

void service_run(struct service *service, const struct request *request, uint64_t line)
{
	int err = execute(service, request, line);

	if (err >= 0)
		return;
	service_flush(service);
	if (!service->worker.active)
		service_error(service, line, 1, request->name, -err, device_strerror(-err));
	else if (err == -ESRCH)
		service_error(service, line, 1, request->name, ENOENT,
			      "this pipe has not taken such a job");
	else
		service_error(service, line, 1, request->name, -err,
			      file_strerror(service->timers.wheel, -err));
}

/* Whether a line with no end is the start of a dump's first. A late, bare # may be anyone's. */
static bool begins_dump(const struct line *line)
{
	size_t len = strnlen(DUMP_FIRST_LINE, line->text.len);

	return !memcmp(line->text.at, DUMP_FIRST_LINE, len) && (len > 2 || line->number == 1);
}

/* Cut anywhere, a dump's line may still make sense: "every 1d" becomes "every 1". */
static bool refuse_torn(struct service *service, const struct line *line, enum verb verb)
{
	struct text text = line->text, quote = text_clip(text, 80);
	char message[MESSAGE_SIZE];
	bool cut, joined;

	cut = line->last && (service->open_dump ? verb != VERB_DUMP_ENDS : begins_dump(line));
	/* Another dump may follow straight on, as from cat. */
	joined = service->open_dump && verb != VERB_DUMP_BEGINS &&
		 memmem(text.at, text.len, DUMP_FIRST_LINE, strlen(DUMP_FIRST_LINE));
	if (!cut && !joined)
		return false;

	snprintf(message, sizeof(message),
		 "'%.*s%s': this dump is cut short here, so the line was not run", (int)quote.len,
		 quote.at, quote.len < text.len ? "..." : "");
	loud_error(service, line->number, EINVAL, message);
	service->open_dump = cut ? 0 : line->number;
	return true;
}

static bool is_in_refused_dump(const struct service *service, enum verb verb)
{
	return service->open_dump && service->dump_refused &&
	       (verb == VERB_ADD || verb == VERB_SET || verb == VERB_ADVANCE);
}

static void run_line(struct service *service, const struct line *line)
{
	enum dialect dialect = service_dialect(service);
	struct request request;
	int err = request_parse(line->text, dialect, service->timers.clock, &request);

	if (dialect == FOR_TIMERS && refuse_torn(service, line, request.verb))
		return;
	if (is_in_refused_dump(service, request.verb))
		return;
	if (!err && request.verb == VERB_DUMP_BEGINS) {
		const char *why = dump_check_clock(request.clock, service->timers.clock);

		if (why) {
			snprintf(request.message, sizeof(request.message), "%s", why);
			err = -EOPNOTSUPP;
		}
	}
	if (err) {
		service_flush(service);
		if (request.verb == VERB_DUMP_BEGINS)
			begin_dump(service, true, line->number);
		service_error(service, line->number, 1, request.name, -err, request.message);
	} else {
		service_run(service, &request, line->number);
	}
}

void service_offer(struct service *service)
{
	while (!service->quit && !service->stopping &&
	       output_backlog() < service->timers.budget.backlog &&
	       worker_answer(&service->worker, service->timers.json))
		;
}

void service_line(struct service *service, const struct line *line)
{
	if (line->text.len)
		run_line(service, line);
	if (service->worker.active)
		service_offer(service);
	if (line->last)
		service_end_input(service);
}
