// SPDX-License-Identifier: GPL-2.0
/* Reading the options of every verb, and printing its help. */
#include <getopt.h>
#include <grp.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "jobs/select.h"
#include "time/clock.h"
#include "time/duration.h"

/* Keeps getopt's values clear of the short options. */
#define OPT_BASE	256

/* Each takes two descriptors, of the usual 1024. */
#define MAX_JOBS		256
#define DEFAULT_BACKLOG_MIB	16
#define MAX_BACKLOG_MIB		(SIZE_MAX >> 20 < 65536 ? 1024 : 65536)

/* A snooze uses no attempt, so only its wait keeps a command from being run in a tight loop. */
#define DEFAULT_SNOOZE_NS	(10 * NS_PER_S)
#define MIN_SNOOZE_NS		(100 * NS_PER_MS)
#define MAX_SNOOZE_NS		(365 * NS_PER_DAY)

static const struct spec {
	const char *name;
	const char *operand;	/* as the help shows it; in brackets if it is optional */
	const char *help;
} specs[] = {
	[OPT_TICK] = { "tick", " DURATION", "resolution, 10us to 1h (default 1ms)" },
	[OPT_SLOTS] = { "slots", " N", "slots a level, up to 65536 (default 256)" },
	[OPT_LEVELS] = { "levels", " N", "1 for a hashed wheel, up to 8 (default 4)" },
	[OPT_MAX_TIMERS] = { "max-timers", " N", "cap on live timers (default 16777216)" },
	[OPT_CLOCK] = { "clock", " CLOCK", "monotonic, boottime, realtime or manual" },
	[OPT_NAME] = { "name", " NAME", "what list, show and metrics call the wheel" },
	[OPT_LOCAL] = { "local", "", "run the wheel in this process, without the module" },
	[OPT_MODE] = { "mode", " MODE", "permissions, in octal (default 660 or 600)" },
	[OPT_GROUP] = { "group", " GROUP", "the wheel's group, by name or number" },
	[OPT_EVERY] = { "every", " DURATION", "repeat with this period" },
	[OPT_MAX_DELAY] = { "max-delay", " DURATION", "replacing may not delay it past this" },
	[OPT_IF_NEW] = { "if-new", "", "keep a waiting job; with --every, if it is the same" },
	[OPT_NO_SYNC] = { "no-sync", "", "do not wait for the journal's disk" },
	[OPT_ZONE] = { "zone", " ZONE", "a time zone, such as Europe/Berlin (default local)" },
	[OPT_FROM] = { "from", " WHEN", "print the times after this one (default now)" },
	[OPT_TIMES] = { "count", " N", "print N times (default 1)" },
	[OPT_STATES] = { "state", " STATE,...", "the jobs in any of these states" },
	[OPT_MATCH] = { "match", " GLOB", "the jobs whose names match, as in 'basket-*'" },
	[OPT_ALL] = { "all", "", "every job" },
	[OPT_JOBS] = { "jobs", " N", "run up to N commands at once (default 1)" },
	[OPT_TIMEOUT] = { "timeout", " DURATION", "end a command after this long" },
	[OPT_BACKOFF] = { "backoff", " DURATION", "the first wait after a failure (default 1s)" },
	[OPT_MAX_ATTEMPTS] = { "max-attempts", " N", "park a job after N (default 10; 0: never)" },
	[OPT_PARK_ON] = { "park-on", " STATUS,...", "after these exit statuses, park at once" },
	[OPT_SNOOZE_ON] = { "snooze-on", " STATUS,...", "after these, wait and use no attempt" },
	[OPT_SNOOZE_FOR] = { "snooze-for", " DURATION", "how long that wait is (default 10s)" },
	[OPT_IDLE] = { "idle", " DURATION", "exit after this long with nothing to do" },
	[OPT_PATIENCE] = { "timeout", " DURATION", "fail if no job is due within this long" },
	[OPT_COUNT] = { "count", " N", "stop after N events or runs" },
	[OPT_WHEEL] = { "wheel", " WHEEL", "work on this job wheel, not on timers" },
	[OPT_STATE] = { "state", " FILE", "restore the timers from FILE, and save them there" },
	[OPT_FOLLOW] = { "follow", "", "wait for a FIFO's next writer even with no timer left" },
	[OPT_BACKLOG] = { "backlog", " MIB", "the most that may wait for the client (default 16)" },
	[OPT_WATCH] = { "watch", "[=DURATION]", "look again every DURATION (default 1s)" },
	[OPT_OUTPUT] = { "output", " FILE", "replace FILE in one step, instead of printing" },
	[OPT_JSON] = { "json", "", "print one JSON object a line" },
	[OPT_STORE] = { "store", " DIRECTORY", "keep the journal there" },
	[OPT_SIZE] = { "size", " MIB", "the memory for jobs (default: a quarter of all)" },
	[OPT_HELP] = { "help", "", "show this help" },
};

static bool takes(const struct command *command, const struct spec *spec)
{
	return (command->takes | TAKES(HELP)) >> (spec - specs) & 1;
}

static int has_arg(const struct spec *spec)
{
	if (!spec->operand[0])
		return no_argument;
	return spec->operand[0] == '[' ? optional_argument : required_argument;
}

void options_help(const struct command *command)
{
	print("Usage: tickwheel %s [OPTION]...%s\n%s.\n\n%s\nOptions:\n", command->name,
	      command->operands, command->summary, command->details);
	for (const struct spec *spec = specs; spec < specs + ARRAY_SIZE(specs); spec++)
		if (takes(command, spec))
			print("  --%s%-*s %s\n", spec->name, 20 - (int)strlen(spec->name),
			      spec->operand, spec->help);
	print("\nExample:\n  %s\n", command->example);
}

/* To the library zero means the default, and to the user it means none. */
struct tickwheel_policy options_policy(const struct options *options)
{
	return (struct tickwheel_policy){
		.backoff_ns = options->backoff_ns ?: TICKWHEEL_NO_BACKOFF,
		.max_attempts = options->max_attempts ?: UINT32_MAX,
	};
}

void usage_error(const struct command *command, const char *format, ...)
{
	char message[512];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	complain("%s", message);
	die(EXIT_USAGE, "try 'tickwheel %s%s--help'", command ? command->name : "",
	    command ? " " : "");
}

static uint64_t number_argument(const struct command *command, int option, uint64_t least,
				uint64_t most)
{
	uint64_t value;

	if (!text_to_number(text_of(optarg), 10, most, &value) || value < least)
		usage_error(command,
			    "--%s '%s': expected a whole number from %" PRIu64 " to %" PRIu64,
			    specs[option].name, optarg, least, most);
	return value;
}

static uint64_t duration_argument(const struct command *command, int option)
{
	const char *why;
	uint64_t ns;

	if (duration_parse(text_of(optarg), &ns, &why))
		usage_error(command, "--%s '%s': %s", specs[option].name, optarg, why);
	return ns;
}

static uint64_t period_argument(const struct command *command, int option)
{
	uint64_t ns = duration_argument(command, option);

	if (!ns)
		usage_error(command, "--%s '%s': it must be above zero", specs[option].name,
			    optarg);
	return ns;
}

static mode_t mode_argument(const struct command *command)
{
	uint64_t mode;

	if (!text_to_number(text_of(optarg), 8, 0777, &mode))
		usage_error(command, "--mode '%s': expected octal permissions, such as 660",
			    optarg);
	return mode;
}

static gid_t group_argument(const struct command *command)
{
	const struct group *group = getgrnam(optarg);
	uint64_t number;

	if (!group && !text_to_number(text_of(optarg), 10, UINT32_MAX - 1, &number))
		usage_error(command, "--group '%s': there is no such group", optarg);
	return group ? group->gr_gid : number;
}

static uint32_t clock_argument(const struct command *command)
{
	unsigned int clock;

	if (clock_parse(text_of(optarg), &clock))
		return clock;
	usage_error(command, "--clock '%s': expected monotonic, boottime, realtime or manual",
		    optarg);
}

/* Takes the next item from a list with commas. After the last, @list becomes NULL. */
static struct text take_item(const char **list)
{
	struct text item = { *list, strcspn(*list, ",") };

	*list = item.at[item.len] ? item.at + item.len + 1 : NULL;
	return item;
}

static void add_states(struct options *options)
{
	for (const char *list = optarg; list;) {
		unsigned int bit = selection_state_bit(take_item(&list));

		if (!bit)
			usage_error(options->command,
				    "--state '%s': expected waiting, due, running, parked or failing",
				    optarg);
		options->states |= bit;
	}
}

static void add_verdicts(struct options *options, int option, enum verdict verdict)
{
	uint64_t status;

	for (const char *list = optarg; list;) {
		if (!text_to_number(take_item(&list), 10, 255, &status) || !status)
			usage_error(options->command,
				    "--%s '%s': expected exit statuses from 1 to 255, as in 64,65",
				    specs[option].name, optarg);
		if (options->verdicts[status] && options->verdicts[status] != verdict)
			usage_error(options->command,
				    "status %" PRIu64 " is in both --park-on and --snooze-on",
				    status);
		options->verdicts[status] = verdict;
	}
}

/* As in the library, a zero in the wheel's geometry selects the default. */
static void apply(struct options *options, int option)
{
	const struct command *command = options->command;
	struct tickwheel_config *config = &options->config;

	options->given |= UINT64_C(1) << option;
	switch (option) {
	case OPT_TICK:
		config->tick_ns = duration_argument(command, option);
		if (config->tick_ns && (config->tick_ns < TICKWHEEL_MIN_TICK_NS ||
					config->tick_ns > TICKWHEEL_MAX_TICK_NS))
			usage_error(command, "--tick '%s': expected 10us to 1h", optarg);
		break;
	case OPT_SLOTS:
		config->slots = number_argument(command, option, 0, TICKWHEEL_MAX_SLOTS);
		break;
	case OPT_LEVELS:
		config->levels = number_argument(command, option, 0, TICKWHEEL_MAX_LEVELS);
		break;
	case OPT_MAX_TIMERS:
		config->max_timers = number_argument(command, option, 0, TICKWHEEL_MAX_TIMERS);
		break;
	case OPT_CLOCK:
		config->flags = (config->flags & ~CLOCK_FLAGS) | clock_argument(command);
		break;
	case OPT_NAME:
		if (strlen(optarg) >= sizeof(config->name))
			usage_error(command, "--name '%s': the most is %zu bytes", optarg,
				    sizeof(config->name) - 1);
		strncpy(config->name, optarg, sizeof(config->name) - 1);
		break;
	case OPT_LOCAL:
		config->flags |= TICKWHEEL_LOCAL;
		break;
	case OPT_NO_SYNC:
		config->flags |= TICKWHEEL_NO_SYNC;
		break;
	case OPT_MODE:
		options->mode = mode_argument(command);
		break;
	case OPT_GROUP:
		options->group = group_argument(command);
		break;
	case OPT_EVERY:
		options->every_ns = period_argument(command, option);
		break;
	case OPT_MAX_DELAY:
		options->max_delay_ns = period_argument(command, option);
		break;
	case OPT_JOBS:
		options->jobs = number_argument(command, option, 1, MAX_JOBS);
		break;
	case OPT_TIMEOUT:
		options->timeout_ns = period_argument(command, option);
		break;
	case OPT_PATIENCE:
		options->timeout_ns = duration_argument(command, option);
		break;
	case OPT_BACKOFF:
		options->backoff_ns = duration_argument(command, option);
		break;
	case OPT_MAX_ATTEMPTS:
		options->max_attempts = number_argument(command, option, 0, INT32_MAX);
		break;
	case OPT_PARK_ON:
		add_verdicts(options, option, VERDICT_PARK);
		break;
	case OPT_SNOOZE_ON:
		add_verdicts(options, option, VERDICT_SNOOZE);
		break;
	case OPT_SNOOZE_FOR:
		options->snooze_ns = duration_argument(command, option);
		if (options->snooze_ns < MIN_SNOOZE_NS || options->snooze_ns > MAX_SNOOZE_NS)
			usage_error(command, "--snooze-for '%s': expected 100ms to 365d", optarg);
		break;
	case OPT_STATES:
		add_states(options);
		break;
	case OPT_MATCH:
		if (options->match)
			usage_error(command, "--match takes one pattern; run the command for each");
		options->match = optarg;
		break;
	case OPT_IDLE:
		options->idle_ns = duration_argument(command, option);
		break;
	case OPT_WHEEL:
		options->wheel = optarg;
		break;
	case OPT_OUTPUT:
		options->output = optarg;
		break;
	case OPT_ZONE:
		options->zone = optarg;
		break;
	case OPT_FROM:
		options->from = optarg;
		break;
	case OPT_TIMES:
	case OPT_COUNT:
		options->count = number_argument(command, option, 1, INT64_MAX);
		break;
	case OPT_STATE:
		options->state = optarg;
		break;
	case OPT_BACKLOG:
		options->backlog_bytes = number_argument(command, option, 1, MAX_BACKLOG_MIB) << 20;
		break;
	case OPT_WATCH:
		options->watch_ns = optarg ? duration_argument(command, option) : NS_PER_S;
		if (options->watch_ns < NS_PER_MS || options->watch_ns > 3600 * NS_PER_S)
			usage_error(command, "--watch '%s': expected 1ms to 1h", optarg);
		break;
	case OPT_STORE:
		options->store = optarg;
		break;
	case OPT_SIZE:
		options->size_bytes = number_argument(command, option, 1, UINT32_MAX) << 20;
		break;
	case OPT_JSON:
		options->json = true;
		break;
	case OPT_HELP:
		options_help(command);
		output_drain();
		exit(output_failed());
	}
}

/* getopt's own messages would print the word unescaped. */
static _Noreturn void refuse_option(const struct command *command, const char *word)
{
	const struct spec *spec = optopt >= OPT_BASE ? &specs[optopt - OPT_BASE] : NULL;

	if (spec)
		usage_error(command, "--%s %s value", spec->name,
			    has_arg(spec) ? "needs a" : "takes no");
	if (optopt >= '0' && optopt <= '9')
		usage_error(command, "'-%c...': a time cannot be negative; put -- before text",
			    optopt);
	if (optopt)
		usage_error(command, "unknown option '-%c'; put -- before a command or data",
			    optopt);
	usage_error(command, "unknown option '%s'", word);
}

void options_parse(const struct command *command, int argc, char **argv, struct options *options)
{
	struct option known[ARRAY_SIZE(specs) + 1] = { 0 }, *next = known;
	int option;

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		if (takes(command, &specs[i]))
			*next++ = (struct option){ specs[i].name, has_arg(&specs[i]), NULL,
						   OPT_BASE + i };

	*options = (struct options){
		.command = command,
		.config.size = sizeof(options->config),
		.jobs = 1,
		.max_attempts = TICKWHEEL_DEFAULT_ATTEMPTS,
		.backoff_ns = TICKWHEEL_DEFAULT_BACKOFF_NS,
		.snooze_ns = DEFAULT_SNOOZE_NS,
		.backlog_bytes = DEFAULT_BACKLOG_MIB << 20,
	};
	for (int i = argc - 1; i > 0; i--)
		if (!strcmp(argv[i], "--"))
			options->after_dashes = argc - 1 - i;
	opterr = 0;
	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		if (option == '?')
			refuse_option(command, argv[optind - 1]);
		apply(options, option == 'h' ? OPT_HELP : option - OPT_BASE);
	}

	options->operands = argv + optind;
	options->operand_count = argc - optind;
	if (options->operand_count < command->min_operands)
		usage_error(command, "%s needs%s", command->name, command->operands);
	if (options->operand_count > command->max_operands)
		usage_error(command, "unexpected '%s'; quote %s",
			    options->operands[command->max_operands],
			    options->match ? "the pattern" : "a time or data of several words");
}
