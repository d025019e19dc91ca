// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "jobs/word.h"
#include "wheel/file.h"

static struct when parse_when(const struct options *options, unsigned int clock)
{
	const char *text = options->operands[2], *why;
	struct when when;

	if (when_parse(text_of(text), clock, &when, &why))
		usage_error(options->command, "'%s': %s", text, why);
	return when;
}

/* Unquoted, "2 hours" would be two seconds with the data "hours". "2s" is a whole time. */
static void check_split_time(const struct options *options, const struct when *first)
{
	const char *start = options->operands[2], *data = options->operands[3], *why;
	bool whole = first->kind != WHEN_DATE && !isdigit((unsigned char)start[strlen(start) - 1]);
	struct when when;
	char both[128];

	if (!data[0] ||
	    (size_t)snprintf(both, sizeof(both), "%s %s", start, data) >= sizeof(both) ||
	    when_parse(text_of(both), CLOCK_UNKNOWN, &when, &why) || when.ns == first->ns)
		return;
	if (!whole)
		usage_error(options->command,
			    "'%s' reads as one time; quote it, or give the data on standard input",
			    both);
	complain("warning: %s is taken as the data; for one time, write '%s' in quotes", data,
		 both);
}

static void read_data(const struct options *options, struct tickwheel_put *put)
{
	static char input[TICKWHEEL_JOB_DATA_MAX + 1];
	const char *operand = options->operands[3];

	put->data = operand;
	put->data_size = strlen(operand);
	if (!strcmp(operand, "-")) {
		put->data = input;
		put->data_size = fread(input, 1, sizeof(input), stdin);
		if (ferror(stdin))
			die(EXIT_FAILURE, "cannot read standard input: %m");
	}
	if (put->data_size > TICKWHEEL_JOB_DATA_MAX)
		die(EXIT_FAILURE, TOO_MUCH_DATA);
}

static void run_put(const struct options *options)
{
	struct tickwheel_put put = {
		.name = job_name_operand(options),
		.interval_ns = options->every_ns,
		.max_delay_ns = options->max_delay_ns,
		.flags = GIVEN(options, IF_NEW) ? TICKWHEEL_IF_NEW : 0,
	};
	/* A mistake should make no wheel, so the time is read before its clock is known too. */
	struct when when = parse_when(options, CLOCK_UNKNOWN);
	struct tickwheel *wheel;
	const char *warning;
	unsigned int clock;
	int err;

	if (options->operand_count > 3) {
		check_split_time(options, &when);
		read_data(options, &put);
	}
	wheel = file_open(options->operands[0], O_WRONLY | O_CREAT, FILE_MODE, NULL);
	clock = file_clock(wheel);
	when = parse_when(options, clock);
	warning = when_summer_time_warning(&when, options->every_ns);
	if (warning)
		complain("warning: '%s': %s", options->operands[2], warning);

	job_schedule(&put, &when, wheel, clock);
	err = tickwheel_job_put(wheel, &put);
	if (err < 0)
		die(EXIT_FAILURE, "cannot put '%s': %s", put.name, file_strerror(wheel, -err));
}

const struct command put_command = {
	.name = "put",
	.operands = " WHEEL NAME WHEN [DATA]",
	.summary = "Put a job on a wheel, where it outlives this command",
	.details = "A waiting job of that NAME is replaced, which debounces it. DATA is up to\n"
		   "4096 bytes; - reads it from standard input. A missing wheel is made.\n"
		   WHEEL_HELP WHEN_HELP,
	.example = "tickwheel put mail basket-42 30s 'your basket is waiting'",
	.takes = TAKES(EVERY) | TAKES(MAX_DELAY) | TAKES(IF_NEW),
	.min_operands = 3,
	.max_operands = 4,
	.run = run_put,
};
