// SPDX-License-Identifier: GPL-2.0
/* Arms the timers of "after" and "every", and prints their expiries. */
#include <stdlib.h>

#include "time/clock.h"
#include "time/operands.h"
#include "wheel/countdown.h"
#include "wheel/device.h"
#include "wheel/events.h"

struct run {
	const struct options *options;
	unsigned int clock;
	struct tickwheel *wheel;
	struct operand *operands;
	struct tickwheel_op *ops;	/* Each operand has one, with its index as user_data. */
	struct tickwheel_event *events;
	size_t timers;
};

static void prepare(struct run *run, size_t index, bool periodic)
{
	uint64_t ns;
	unsigned int flags = when_for_wheel(&run->operands[index].when, run->clock, &ns);

	tickwheel_prep_add(&run->ops[index], ns, periodic ? ns : 0, index, flags);
}

static void submit(struct run *run)
{
	must(tickwheel_submit(run->wheel, run->ops, run->timers), "reach the wheel");
	for (size_t i = 0; i < run->timers; i++)
		if (run->ops[i].result)
			die(EXIT_FAILURE, "'%s': %s", run->operands[i].text,
			    device_strerror(-run->ops[i].result));
}

static void arm(struct run *run)
{
	submit(run);
	for (size_t i = 0; i < run->timers; i++)
		tickwheel_prep(&run->ops[i], TICKWHEEL_OP_QUERY, run->ops[i].id);
	submit(run);
	for (size_t i = 0; i < run->timers; i++)
		events_timer(run->options->json, run->operands[i].text, &run->ops[i], NULL);
}

/*
 * Nobody else can move our manual clock, so go straight to the next tick with a
 * timer. Returns false if there is none.
 */
static bool skip_ahead(struct run *run)
{
	uint64_t next = TICKWHEEL_NEVER;
	struct tickwheel_info info;

	must(tickwheel_get_info(run->wheel, &info), "read the clock");
	for (size_t i = 0; i < run->timers; i++)
		if (run->ops[i].id && run->ops[i].deadline_ns < next)
			next = run->ops[i].deadline_ns;
	if (next == TICKWHEEL_NEVER)
		return false;
	next = (next + info.tick_ns - 1) / info.tick_ns * info.tick_ns;
	must(tickwheel_advance(run->wheel, next, TICKWHEEL_ABSOLUTE), "advance the clock");
	return true;
}

static int by_deadline(const void *left, const void *right)
{
	const struct tickwheel_event *a = left, *b = right;

	if (a->deadline_ns != b->deadline_ns)
		return (int64_t)a->deadline_ns < (int64_t)b->deadline_ns ? -1 : 1;
	return a->user_data < b->user_data ? -1 : 1;
}

static int deliver(struct run *run)
{
	int count = must(tickwheel_wait(run->wheel, run->events, run->timers, 0), "read events");
	struct tickwheel_event *event, *end = run->events + count;
	uint64_t now = tickwheel_now(run->wheel);

	/* The wheel cannot hold a date from before its clock's start. */
	for (event = run->events; event < end; event++)
		if (!event->deadline_ns)
			event->deadline_ns = when_on_clock(&run->operands[event->user_data].when,
							   run->clock);
	qsort(run->events, count, sizeof(*run->events), by_deadline);
	for (event = run->events; event < end; event++) {
		struct tickwheel_op *op = &run->ops[event->user_data];

		events_fired(run->options->json, run->operands[event->user_data].text,
			     event->deadline_ns, event->count, now);
		op->deadline_ns = event->deadline_ns + event->count * op->interval_ns;
		if (event->flags & TICKWHEEL_EVENT_LAST)
			op->id = 0;
	}
	return count;
}

void countdown_run(const struct options *options, bool periodic)
{
	struct run run = { .options = options, .clock = options->config.flags & CLOCK_FLAGS };
	uint64_t events;

	run.timers = operands_parse(options, periodic, &run.operands);
	events = periodic ? options->count ?: UINT64_MAX : run.timers;
	run.ops = must_have(calloc(run.timers, sizeof(*run.ops)));
	run.events = must_have(calloc(run.timers, sizeof(*run.events)));
	for (size_t i = 0; i < run.timers; i++)
		prepare(&run, i, periodic);
	run.wheel = device_open(options);
	arm(&run);

	while (events) {
		output_drain();
		if (output_closed())
			break;
		if (run.clock != TICKWHEEL_CLOCK_MANUAL)
			output_wait(tickwheel_fd(run.wheel), -1, -1);
		else if (!skip_ahead(&run))
			break;
		events -= deliver(&run);
	}
}
