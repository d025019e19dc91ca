// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "device.h"
#include "report.h"
#include "service.h"

#define CHUNK	256

static void record_error(struct service *service, uint64_t line, struct text name, int error,
			 const char *message)
{
	if (!service->errors++) {
		service->first_error_line = line;
		snprintf(service->first_error, sizeof(service->first_error), "%s", message);
	}
	report_error(service->json, line, name, error, message);
}

static void complete(struct service *service, const struct tickwheel_op *op,
		     const struct origin *origin)
{
	struct name *name = origin->name;

	if (op->result)
		record_error(service, origin->line, text_of(name->text), -op->result,
			     device_strerror(-op->result));
	else if (op->opcode == TICKWHEEL_OP_QUERY)
		report_timer(service->json, name->text, op->deadline_ns, op->interval_ns,
			     &op->status);

	if (op->opcode == TICKWHEEL_OP_ADD)
		name->id = op->id;
	if (op->opcode == TICKWHEEL_OP_CANCEL || (op->opcode == TICKWHEEL_OP_ADD && op->result))
		names_remove(&service->names, name);
}

void service_flush(struct service *service)
{
	for (size_t done = 0; done < service->queued;)
		done += must(tickwheel_submit(service->wheel, service->ops + done,
					      service->queued - done), "reach the wheel");
	for (size_t i = 0; i < service->queued; i++)
		complete(service, &service->ops[i], &service->origins[i]);
	service->queued = 0;
}

static struct name *name_of(uint64_t user_data)
{
	return (struct name *)(uintptr_t)user_data;
}

static int compare(uint64_t deadline, uint64_t user_data, uint64_t other_deadline, uint64_t other)
{
	if (deadline != other_deadline)
		return deadline < other_deadline ? -1 : 1;
	return strcmp(name_of(user_data)->text, name_of(other)->text);
}

static int compare_events(const void *left, const void *right)
{
	const struct tickwheel_event *a = left, *b = right;

	return compare(a->deadline_ns, a->user_data, b->deadline_ns, b->user_data);
}

static int compare_timers(const void *left, const void *right)
{
	const struct tickwheel_timer *a = left, *b = right;

	return compare(a->deadline_ns, a->user_data, b->deadline_ns, b->user_data);
}

void service_deliver(struct service *service, size_t most)
{
	struct tickwheel_event *events = NULL;
	size_t count = 0, room = 0;
	uint64_t now;

	service_flush(service);
	while (count == room && count < most) {
		room = room ? 2 * room : CHUNK;
		events = must_have(reallocarray(events, room, sizeof(*events)));
		for (int got = 1; got && count < room; count += got)
			got = must(tickwheel_wait(service->wheel, events + count, room - count, 0),
				   "read events");
	}
	now = tickwheel_now(service->wheel);

	qsort(events, count, sizeof(*events), compare_events);
	for (size_t i = 0; i < count; i++) {
		struct name *name = name_of(events[i].user_data);

		report_fired(service->json, name->text, &events[i], now);
		if (events[i].flags & TICKWHEEL_EVENT_LAST)
			names_remove(&service->names, name);
	}
	free(events);
}

static void list_timers(struct service *service)
{
	size_t room = service->names.count + 1, count;
	struct tickwheel_timer *timers = must_have(calloc(room, sizeof(*timers)));
	uint64_t cursor = 0;

	count = must(tickwheel_list(service->wheel, &cursor, timers, room), "list the timers");
	qsort(timers, count, sizeof(*timers), compare_timers);
	for (size_t i = 0; i < count; i++)
		report_timer(service->json, name_of(timers[i].user_data)->text,
			     timers[i].deadline_ns, timers[i].interval_ns, &timers[i].status);
	free(timers);
}

static int advance(struct service *service, uint64_t ns)
{
	int err = tickwheel_advance(service->wheel, ns, 0);

	if (err)
		return err;
	service->manual_ns += ns;
	service_deliver(service, SIZE_MAX);
	return 0;
}

/* Whether a name exists, and under which id, is open while its add or cancel is queued. */
static struct name *find_settled(struct service *service, struct text text)
{
	struct name *name = names_find(&service->names, text);

	if (!name || name->id)
		return name;
	service_flush(service);
	return names_find(&service->names, text);
}

static struct tickwheel_op *enqueue(struct service *service, struct name *name, uint64_t line)
{
	if (service->queued == SERVICE_BATCH)
		service_flush(service);
	service->origins[service->queued] = (struct origin){ name, line };
	return &service->ops[service->queued++];
}

static int schedule(struct service *service, const struct request *request, uint64_t line)
{
	unsigned int flags = request->absolute ? TICKWHEEL_ABSOLUTE : 0;
	struct name *name = find_settled(service, request->name);

	if (name && request->verb == VERB_ADD)
		return -EEXIST;
	if (!name && request->verb == VERB_RESET)
		return -ENOENT;

	if (name) {
		tickwheel_prep_reset(enqueue(service, name, line), name->id, request->when_ns,
				     request->interval_ns, flags);
	} else {
		name = names_add(&service->names, request->name);
		if (!name)
			return -ENOMEM;
		tickwheel_prep_add(enqueue(service, name, line), request->when_ns,
				   request->interval_ns, (uintptr_t)name, flags);
	}

	if (service->manual && request->when_ns <= (request->absolute ? service->manual_ns : 0))
		service_deliver(service, SIZE_MAX);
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
		service_flush(service);
		list_timers(service);
		break;
	case VERB_ADVANCE:
		service_flush(service);
		return advance(service, request->when_ns);
	case VERB_SYNC:
		service_flush(service);
		report_sync(service->json, request->name);
		break;
	case VERB_QUIT:
		service->quit = true;
		break;
	}
	return 0;
}

void service_line(struct service *service, struct text line, uint64_t number)
{
	char message[MESSAGE_SIZE];
	struct request request;
	int malformed = request_parse(line, &request, message);
	int err = malformed ? malformed : execute(service, &request, number);

	if (!err)
		return;
	service_flush(service);
	record_error(service, number, request.name, -err,
		     malformed ? message : device_strerror(-err));
}
