// SPDX-License-Identifier: GPL-2.0
/* Reads the command line of tickwheel-bench into @opt. */
#include <getopt.h>
#include <linux/tickwheel.h>
#include <stdio.h>
#include <stdlib.h>

#include "options.h"

#define JOBS		(BIT(WORK_IDLE) | BIT(WORK_PURGATORY) | BIT(WORK_TTL) | BIT(WORK_RPC))

struct options opt = {
	.impls = BIT(IMPLS) - 1,
	.repeats = 1,
	.timers = 100000,
	.batch = 256,
	.slots = TICKWHEEL_DEFAULT_SLOTS,
	.levels = TICKWHEEL_DEFAULT_LEVELS,
	.tick = TICKWHEEL_DEFAULT_TICK_NS,
	.prefetch = true,
	.workloads = OPERATIONS | BIT(WORK_EXPIRE),
};

const struct impl *const impls[] = {
	&impl_tickwheel_keyed, &impl_tickwheel_local, &impl_timeouts, &impl_timeouts_local,
	&impl_keyed_driven, &impl_local_driven, &impl_timeouts_driven, &impl_timeouts_local_driven,
	&impl_tickwheel, &impl_tickwheel_ioctl, &impl_userwheel, &impl_intrusive,
	&impl_intrusive_deep, &impl_timerfd, &impl_posix, &impl_libev, &impl_libev_lazy,
	&impl_libuv, &impl_libevent, &impl_none,
};

static const char *const workload_names[] = {
	[WORK_ADD] = "add", [WORK_POSTPONE] = "postpone", [WORK_CANCEL] = "cancel",
	[WORK_EXPIRE] = "expire", [WORK_IDLE] = "idle", [WORK_PURGATORY] = "purgatory",
	[WORK_TTL] = "ttl", [WORK_RPC] = "rpc", [WORK_LATENESS] = "lateness",
	[WORK_WAKEUPS] = "wakeups", [WORK_PAUSES] = "pauses",
};

static const char help[] =
"Usage: tickwheel-bench [OPTION]...\n"
"Measure tickwheel beside other timers. Run it on an otherwise idle machine.\n"
"\n"
"  --impl LIST      keys: tickwheel-keyed, tickwheel-local\n"
"                   timeouts: tickwheel-timeouts, tickwheel-timeouts-local\n"
"                   each of those with -driven, in a loop with its own sleep\n"
"                   ids: tickwheel, tickwheel-ioctl, userwheel\n"
"                   peers: intrusive, intrusive-deep, timerfd, posix, libev,\n"
"                   libev-lazy, libuv, libevent, none (all)\n"
"  --workload LIST  operations: add, postpone, cancel, expire (these four)\n"
"                   whole jobs: idle, purgatory, ttl, rpc\n"
"                   studies: lateness, wakeups, pauses\n"
"  --timers N       1k to 10M; for purgatory, requests a second (100k)\n"
"  --repeat N       rounds, in each of which everything runs once (1)\n"
"  --seconds S      length of a job; limit on a postpone or cancel pass (1 or 2)\n"
"  --warm-up S      run a job for at least this long before measuring it\n"
"  --relay          run a round's implementations in turns of 64 ms, for a close\n"
"                   comparison; only for whole jobs and local, driven loops\n"
"  --threaded       have a second thread, so that keys need locked instructions\n"
"  --rate N         a job's operations a second (a fifth of --timers;\n"
"                   for rpc, 200k)\n"
"  --batch N        operations handed over at once, up to 4096 (256)\n"
"  --no-prefetch    do not fetch a batch's timers ahead of postponing or\n"
"                   cancelling them; an id wheel does so all the same\n"
"  --tick-us N, --slots N, --levels N\n"
"                   the wheels' geometry (1000, 256, 4)\n"
"  --scope SCOPE    whose CPU time and memory count: machine, process (machine);\n"
"                   process misses what the kernel does in the background\n"
"  --json           print one object a line\n"
"\n"
"Example: tickwheel-bench --impl tickwheel-local,libev,none --workload rpc\n";

static double parse_number(const char *option, const char *text, double least, double most)
{
	char *end;
	double value = strtod(text, &end);

	if (end > text && *end && strchr("kKmM", *end))
		value *= strchr("kK", *end++) ? 1e3 : 1e6;
	if (end == text || *end || !(value >= least && value <= most))
		errx(EXIT_USAGE, "--%s takes a number from %.10g to %.10g", option, least, most);
	return value;
}

static u32 parse_count(const char *option, const char *text, u32 least, u32 most)
{
	double value = parse_number(option, text, least, most);

	if (value != (u32)value)
		errx(EXIT_USAGE, "--%s takes a whole number", option);
	return value;
}

static u32 parse_name(const char *option, const char *text, const char *const *names, u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (!strcasecmp(text, names[i]))
			return i;
	fprintf(stderr, "%s: --%s takes", program_invocation_short_name, option);
	for (u32 i = 0; i < count; i++)
		fprintf(stderr, " %s%c", names[i], i + 1 < count ? ',' : '\n');
	exit(EXIT_USAGE);
}

static u32 parse_list(const char *option, char *text, const char *const *names, u32 count)
{
	u32 chosen = 0;

	if (!strcasecmp(text, "all"))
		return BIT(count) - 1;
	while (text)
		chosen |= BIT(parse_name(option, strsep(&text, ","), names, count));
	return chosen;
}

static void parse_option(int letter, const char *name, char *text)
{
	static const char *const scopes[] = { "machine", "process" };
	const char *impl_names[IMPLS];

	switch (letter) {
	case 'i':
		for (u32 i = 0; i < IMPLS; i++)
			impl_names[i] = impls[i]->name;
		opt.impls = parse_list(name, text, impl_names, IMPLS);
		break;
	case 'w':
		opt.workloads = parse_list(name, text, workload_names, ARRAY_SIZE(workload_names));
		break;
	case 'n':
		opt.timers = parse_count(name, text, 1000, 10000000);
		break;
	case 'r':
		opt.repeats = parse_count(name, text, 1, 1000);
		break;
	case 's':
		opt.window = parse_number(name, text, 0.01, 300) * SEC;
		break;
	case 'W':
		opt.warm_up = parse_number(name, text, 0, 300) * SEC;
		break;
	case 'y':
		opt.relay = true;
		break;
	case 'T':
		opt.threaded = true;
		break;
	case 'R':
		opt.rate = parse_count(name, text, 1000, 10000000);
		break;
	case 'b':
		opt.batch = parse_count(name, text, 1, MAX_BATCH);
		break;
	case 'P':
		opt.prefetch = false;
		break;
	case 't':
		opt.tick = parse_count(name, text, TICKWHEEL_MIN_TICK_NS / USEC, 1000000) * USEC;
		break;
	case 'S':
		opt.slots = parse_count(name, text, 2, TICKWHEEL_MAX_SLOTS);
		break;
	case 'l':
		opt.levels = parse_count(name, text, 1, TICKWHEEL_MAX_LEVELS);
		break;
	case 'c':
		opt.process_only = parse_name(name, text, scopes, ARRAY_SIZE(scopes));
		break;
	case 'j':
		opt.json = true;
		break;
	case 'h':
		fputs(help, stdout);
		exit(0);
	default:
		errx(EXIT_USAGE, "try --help");
	}
}

static void check_relay(void)
{
	if (opt.workloads & ~JOBS)
		errx(EXIT_USAGE, "--relay takes only whole jobs as its --workload");
	if (!opt.process_only)
		errx(EXIT_USAGE, "--relay needs --scope process");
	for (u32 i = 0; i < IMPLS; i++)
		if (opt.impls & BIT(i) && !impls[i]->relays)
			errx(EXIT_USAGE, "--relay cannot stop the clock of %s", impls[i]->name);
}

void options_parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "impl", required_argument, NULL, 'i' },
		{ "workload", required_argument, NULL, 'w' },
		{ "timers", required_argument, NULL, 'n' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "seconds", required_argument, NULL, 's' },
		{ "warm-up", required_argument, NULL, 'W' },
		{ "relay", no_argument, NULL, 'y' },
		{ "threaded", no_argument, NULL, 'T' },
		{ "rate", required_argument, NULL, 'R' },
		{ "batch", required_argument, NULL, 'b' },
		{ "no-prefetch", no_argument, NULL, 'P' },
		{ "tick-us", required_argument, NULL, 't' },
		{ "slots", required_argument, NULL, 'S' },
		{ "levels", required_argument, NULL, 'l' },
		{ "scope", required_argument, NULL, 'c' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int letter, index = 0;

	while ((letter = getopt_long(argc, argv, "h", options, &index)) != -1)
		parse_option(letter, options[index].name, optarg);
	if (optind < argc)
		errx(EXIT_USAGE, "only options are taken; try --help");
	if (opt.relay)
		check_relay();
}
