// SPDX-License-Identifier: GPL-2.0
/* tickwheel next: prints the next times of a crontab rule. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "calendar/calendar.h"
#include "command.h"
#include "time/clock.h"
#include "time/date.h"
#include "time/when.h"
#include "time/zone.h"

static uint64_t start_of_search(const struct options *options, const char *zone)
{
	const char *from = options->from ?: "now", *why;
	struct when when;

	/* A date with no offset is then read in the zone in which the answers are printed. */
	if (options->zone)
		setenv("TZ", zone, 1);
	if (when_parse(text_of(from), TICKWHEEL_CLOCK_REALTIME, &when, &why))
		usage_error(options->command, "--from '%s': %s", from, why);
	return when.ns + (when.kind == WHEN_DELAY ? clock_read(CLOCK_REALTIME) : 0);
}

static void run_next(const struct options *options)
{
	char text[TWL_SCHEDULE_SIZE], why[TICKWHEEL_WHY_SIZE];
	const char *zone, *trouble;
	uint64_t ns;
	int err;

	if (options->operand_count > 1)
		usage_error(options->command, "quote the rule, as in '0 3 * * *'");
	err = twl_schedule_text(options->operands[0], options->zone, text, why);
	if (err == -EINVAL || err == -ENOENT)
		usage_error(options->command, "%s", why);
	if (err)
		die(EXIT_FAILURE, "%s", why);

	zone = strrchr(text, ' ') + 1;
	ns = start_of_search(options, zone);
	if (!zone_load(zone, &trouble))
		die(EXIT_FAILURE, "%s", trouble);
	for (uint64_t left = options->count ?: 1; left && !output_closed(); left--) {
		if (twl_schedule_times(text, ns, ns, &ns, NULL, why))
			die(EXIT_FAILURE, "%s", why);
		print("%s\n", date_with_offset(ns, zone_offset(ns / NS_PER_S)).text);
	}
}

const struct command next_command = {
	.name = "next",
	.operands = " RULE",
	.summary = "Print the next times of a crontab rule",
	.details = "RULE is five fields (minute, hour, day of month, month, weekday), or one of\n"
		   "@hourly, @daily, @weekly, @monthly and @yearly. It needs no module.\n"
		   WHEN_HELP,
	.example = "tickwheel next '0 3 * * mon-fri' --zone Europe/Berlin --count 3",
	.takes = TAKES(ZONE) | TAKES(FROM) | TAKES(TIMES),
	.min_operands = 1,
	.max_operands = INT_MAX,
	.run = run_next,
};
