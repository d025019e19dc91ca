// SPDX-License-Identifier: GPL-2.0
/* "tickwheel after" and "tickwheel every": timers named on the command line. */
#include <limits.h>
#include <stdlib.h>

#include "device.h"
#include "duration.h"
#include "report.h"

struct run {
	const struct options *options;
	struct tickwheel *wheel;
	struct tickwheel_op *ops;	/* one an operand; user_data is its index */
	struct tickwheel_event *events;
	size_t timers;
};

static void prepare(struct run *run, size_t index, bool periodic)
{
	const char *operand = run->options->operands[index], *why;
	bool absolute = false;
	uint64_t ns;

	if (periodic ? duration_parse(text_of(operand), &ns, &why) :
		       duration_parse_when(text_of(operand), &ns, &absolute, &why))
		usage_error(run->options->command, "'%s': %s", operand, why);
	if (periodic && !ns)
		usage_error(run->options->command, "'%s': a period must be above zero", operand);
	tickwheel_prep_add(&run->ops[index], ns, periodic ? ns : 0, index,
			   absolute ? TICKWHEEL_ABSOLUTE : 0);
}

static void submit(struct run *run)
{
	must(tickwheel_submit(run->wheel, run->ops, run->timers), "reach the wheel");
	for (size_t i = 0; i < run->timers; i++)
		if (run->ops[i].result)
			die(EXIT_FAILURE, "'%s': %s", run->options->operands[i],
			    device_strerror(-run->ops[i].result));
}

static void arm(struct run *run)
{
	submit(run);
	for (size_t i = 0; i < run->timers; i++)
		tickwheel_prep(&run->ops[i], TICKWHEEL_OP_QUERY, run->ops[i].id);
	submit(run);
	for (size_t i = 0; i < run->timers; i++)
		report_timer(run->options->json, run->options->operands[i], run->ops[i].deadline_ns,
			     run->ops[i].interval_ns, &run->ops[i].status);
}

/* Nobody else can move our manual clock, so go straight to the next tick with a timer. */
static void skip_ahead(struct run *run)
{
	uint64_t next = TICKWHEEL_NEVER;
	struct tickwheel_info info;

	must(tickwheel_get_info(run->wheel, &info), "read the clock");
	for (size_t i = 0; i < run->timers; i++)
		if (run->ops[i].id && run->ops[i].deadline_ns < next)
			next = run->ops[i].deadline_ns;
	next = (next + info.tick_ns - 1) / info.tick_ns * info.tick_ns;
	must(tickwheel_advance(run->wheel, next, TICKWHEEL_ABSOLUTE), "advance the clock");
}

static int by_deadline(const void *left, const void *right)
{
	const struct tickwheel_event *a = left, *b = right;

	if (a->deadline_ns != b->deadline_ns)
		return a->deadline_ns < b->deadline_ns ? -1 : 1;
	return a->user_data < b->user_data ? -1 : 1;
}

static int deliver(struct run *run)
{
	int count = must(tickwheel_wait(run->wheel, run->events, run->timers, 0), "read events");
	uint64_t now = tickwheel_now(run->wheel);

	qsort(run->events, count, sizeof(*run->events), by_deadline);
	for (const struct tickwheel_event *event = run->events; event < run->events + count;
	     event++) {
		struct tickwheel_op *op = &run->ops[event->user_data];

		report_fired(run->options->json, run->options->operands[event->user_data], event,
			     now);
		op->deadline_ns = event->deadline_ns + event->count * op->interval_ns;
		if (event->flags & TICKWHEEL_EVENT_LAST)
			op->id = 0;
	}
	return count;
}

static int run_timers(const struct options *options, bool periodic, uint64_t events)
{
	struct run run = { .options = options, .timers = options->operand_count };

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
		if (options->config.flags & TICKWHEEL_CLOCK_MANUAL)
			skip_ahead(&run);
		else
			output_wait(tickwheel_fd(run.wheel), -1, -1);
		events -= deliver(&run);
	}

	output_drain();
	tickwheel_close(run.wheel);
	free(run.events);
	free(run.ops);
	return EXIT_SUCCESS;
}

static int run_after(const struct options *options)
{
	return run_timers(options, false, options->operand_count);
}

static int run_every(const struct options *options)
{
	return run_timers(options, true, options->count ? options->count : UINT64_MAX);
}

#define DURATION_HELP \
	"A DURATION looks like 250ms, 1.5s or 1h30m (ns, us, ms, s, m, h, d); a bare\n" \
	"number is seconds. The manual clock skips the waiting.\n"

const struct command after_command = {
	.name = "after",
	.operands = " DURATION...",
	.summary = "Arm one timer for each duration and wait for them all",
	.details = "Prints where each timer was filed, then each expiry and its lateness.\n"
		   DURATION_HELP,
	.example = "tickwheel after --tick 1s --slots 8 --levels 1 3s 8s 10s",
	.takes = TAKES_WHEEL,
	.min_operands = 1,
	.max_operands = INT_MAX,
	.run = run_after,
};

const struct command every_command = {
	.name = "every",
	.operands = " DURATION",
	.summary = "Arm a periodic timer and print each expiry",
	.details = "The timer keeps its phase. An event's count is the periods that it covers.\n"
		   DURATION_HELP,
	.example = "tickwheel every 100ms --count 5",
	.takes = TAKES_WHEEL | TAKES_COUNT,
	.min_operands = 1,
	.max_operands = 1,
	.run = run_every,
};
