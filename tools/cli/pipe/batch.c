// SPDX-License-Identifier: GPL-2.0
/* Turns the lines about timers into batches of operations on the wheel. */
#include <errno.h>

#include "pipe/batch.h"
#include "wheel/device.h"
#include "wheel/events.h"

/* A deadline that is less far past than this is no sign that more overdue lines will follow. */
#define LONG_PAST_NS	(100 * NS_PER_MS)

static void complete(struct batch *batch, const struct tickwheel_op *op,
		     const struct origin *origin)
{
	struct timers *timers = batch->timers;
	struct name *name = origin->name;

	if (op->result) {
		report_error(batch->report, origin->line, 1, text_of(name->text), -op->result,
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

void batch_flush(struct batch *batch)
{
	timers_submit(batch->timers, batch->ops, batch->queued);
	for (size_t i = 0; i < batch->queued; i++)
		complete(batch, &batch->ops[i], &batch->origins[i]);
	batch->queued = 0;
}

/* While a name's add or cancel is queued, only a flush can tell whether it has a timer. */
static struct name *find_after_flush(struct batch *batch, struct text text)
{
	struct name *name = names_find(&batch->timers->names, text);

	if (!name || name->id)
		return name;
	batch_flush(batch);
	return names_find(&batch->timers->names, text);
}

static struct tickwheel_op *enqueue(struct batch *batch, struct name *name, uint64_t line)
{
	if (batch->queued == TIMERS_BATCH)
		batch_flush(batch);
	batch->origins[batch->queued] = (struct origin){ name, line };
	return &batch->ops[batch->queued++];
}

static void arm(struct batch *batch, struct name *name, const struct request *request,
		uint64_t line)
{
	struct timers *timers = batch->timers;
	struct tickwheel_op *op = enqueue(batch, name, line);
	unsigned int flags = request->when.kind == WHEN_DELAY ? 0 : TICKWHEEL_ABSOLUTE;
	uint64_t ns = request->when.ns;

	/* A delay ends at a time that the wheel can hold, so any such time stands for it. */
	if (flags)
		ns = timers_set_deadline(timers, name,
					 when_on_clock(&request->when, timers->clock));
	else
		timers_set_deadline(timers, name, timers->earliest_ns);
	if (name->id)
		tickwheel_prep_reset(op, name->id, ns, request->interval_ns, flags);
	else
		tickwheel_prep_add(op, ns, request->interval_ns, (uintptr_t)name, flags);

	if (timers->clock != TICKWHEEL_CLOCK_MANUAL) {
		if (flags && (name->early_ns || ns + LONG_PAST_NS < tickwheel_now(timers->wheel)))
			batch->catching_up = true;
	} else if (ns <= (flags ? batch->manual_ns : 0)) {
		batch_flush(batch);
		timers_collect(timers);
	}
}

int batch_schedule(struct batch *batch, const struct request *request, uint64_t line)
{
	struct name *name = find_after_flush(batch, request->name);
	struct timers *timers = batch->timers;

	if (name && request->verb == VERB_ADD)
		return -EEXIST;
	if (!name && request->verb == VERB_RESET)
		return -ENOENT;
	if (!name && budget_allows(&timers->budget, timers->names.count))
		name = names_add(&timers->names, request->name);
	if (!name)
		return -ENOMEM;
	arm(batch, name, request, line);
	return 0;
}

int batch_by_name(struct batch *batch, unsigned int opcode, struct text text, uint64_t line)
{
	struct name *name = find_after_flush(batch, text);

	if (!name)
		return -ENOENT;
	tickwheel_prep(enqueue(batch, name, line), opcode, name->id);
	if (opcode == TICKWHEEL_OP_CANCEL)
		name->id = 0;
	return 0;
}
