// SPDX-License-Identifier: GPL-2.0
/* tickwheel schedule: declares a job that runs at the times of a crontab rule. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "jobs/job.h"
#include "time/clock.h"
#include "wheel/file.h"

#define QUOTE_THE_RULE	"quote the rule, as in '0 3 * * *', or the shell splits it and expands *"

static void check_rule(const struct options *options)
{
	const char *rule = options->operands[2];
	bool is_one_field = rule[0] != '@' && !strpbrk(rule, " \t");
	char why[TICKWHEEL_WHY_SIZE];
	uint64_t next_ns;
	int err;

	if (options->operand_count > 4 && is_one_field)
		usage_error(options->command, QUOTE_THE_RULE);
	if (is_one_field && !tickwheel_schedule_next(options->operands[1], "UTC", 0, &next_ns, why))
		usage_error(options->command, "give the job a NAME, before its rule");
	err = tickwheel_schedule_next(rule, options->zone, clock_read(CLOCK_REALTIME), &next_ns,
				      why);
	if (err == -EINVAL || err == -ENOENT)
		usage_error(options->command, "%s%s", why, is_one_field ? "; " QUOTE_THE_RULE : "");
	if (err)
		die(EXIT_FAILURE, "%s", why);
	if (options->operand_count > 4)
		usage_error(options->command, "unexpected '%s'; quote data of several words",
			    options->operands[4]);
}

static _Noreturn void refuse_clock(const char *name, struct tickwheel *wheel)
{
	char *word = shell_quote(name);

	complain("%s is on the %s clock, and a schedule needs the real-time clock", name,
		 clock_name(file_clock(wheel)));
	complain("use another wheel, or stop this one's users and convert it:");
	die(EXIT_FAILURE,
	    "  tickwheel save %s FILE && rm %s && tickwheel restore --clock realtime %s FILE",
	    word, shell_quote(file_path(name)), word);
}

static void run_schedule(const struct options *options)
{
	struct tickwheel_put put = {
		.name = job_name_operand(options),
		.schedule = options->operands[2],
		.zone = options->zone,
		.flags = TICKWHEEL_IF_NEW,
	};
	struct tickwheel *wheel;
	int err;

	/* A mistake should make no wheel, so everything is checked before that is opened. */
	check_rule(options);
	if (options->operand_count > 3)
		job_read_data(options->operands[3], &put);
	wheel = file_open_wheel(options, options->operands[0], O_WRONLY | O_CREAT);
	err = tickwheel_job_put(wheel, &put);
	if (err == -EDOM)
		refuse_clock(options->operands[0], wheel);
	if (err == -EREMOTEIO)
		file_die_unsynced(wheel, put.name, "scheduled");
	if (err < 0)
		die(EXIT_FAILURE, "cannot schedule '%s': %s", put.name, file_strerror(wheel, -err));
}

const struct command schedule_command = {
	.name = "schedule",
	.operands = " WHEEL NAME RULE [DATA]",
	.summary = "Have a job run at the times of a crontab rule",
	.details = "RULE is five fields in quotes, or @daily or the like; next shows its times.\n"
		   "With the same rule and zone as before, only the data changes, so this is safe\n"
		   "to repeat. DATA is up to 3840 bytes; - reads it from standard input. A missing\n"
		   "wheel is made.\n" SYNC_HELP WHEEL_HELP,
	.example = "tickwheel schedule chores report '0 3 * * mon-fri' --zone Europe/Berlin",
	.takes = TAKES(ZONE) | TAKES(NO_SYNC),
	.min_operands = 3,
	.max_operands = INT_MAX,
	.run = run_schedule,
};
