// SPDX-License-Identifier: GPL-2.0
/* tickwheel-bench: the command line, and a process for each measurement. */
#include <getopt.h>
#include <linux/tickwheel.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"
#include "meter.h"

#define BIT(n)		(1U << (n))
#define OPERATIONS	(BIT(WORK_ADD) | BIT(WORK_POSTPONE) | BIT(WORK_CANCEL))
#define EXIT_USAGE	2

struct options opt = {
	.timers = 100000,
	.batch = 256,
	.slots = TICKWHEEL_DEFAULT_SLOTS,
	.levels = TICKWHEEL_DEFAULT_LEVELS,
	.tick = TICKWHEEL_DEFAULT_TICK_NS,
	.prefetch = true,
	.workloads = OPERATIONS | BIT(WORK_EXPIRE),
};

static const struct impl *const impls[] = {
	&impl_tickwheel_keyed, &impl_tickwheel_local, &impl_timeouts, &impl_timeouts_local,
	&impl_keyed_driven, &impl_local_driven, &impl_timeouts_driven, &impl_timeouts_local_driven,
	&impl_tickwheel, &impl_tickwheel_ioctl, &impl_userwheel, &impl_timerfd, &impl_posix,
	&impl_libev, &impl_libev_lazy, &impl_libuv, &impl_libevent, &impl_none,
};

static const char *const workload_names[] = {
	[WORK_ADD] = "add", [WORK_POSTPONE] = "postpone", [WORK_CANCEL] = "cancel",
	[WORK_EXPIRE] = "expire", [WORK_IDLE] = "idle", [WORK_PURGATORY] = "purgatory",
	[WORK_TTL] = "ttl", [WORK_RPC] = "rpc", [WORK_LATENESS] = "lateness",
	[WORK_WAKEUPS] = "wakeups", [WORK_PAUSES] = "pauses",
};

static const struct measurement {
	void (*run)(void);
	u32 workloads;
	bool needs_expiries;
	bool needs_timeouts;
} measurements[] = {
	{ .run = run_operations, .workloads = OPERATIONS },
	{ .run = run_expire, .workloads = BIT(WORK_EXPIRE), .needs_expiries = true },
	{ .run = run_idle, .workloads = BIT(WORK_IDLE) },
	{ .run = run_purgatory_few, .workloads = BIT(WORK_PURGATORY) },
	{ .run = run_purgatory_half, .workloads = BIT(WORK_PURGATORY) },
	{ .run = run_ttl, .workloads = BIT(WORK_TTL) },
	{ .run = run_rpc, .workloads = BIT(WORK_RPC) },
	{ .run = run_lateness, .workloads = BIT(WORK_LATENESS), .needs_expiries = true },
	{ .run = run_wakeups, .workloads = BIT(WORK_WAKEUPS) },
	{ .run = run_pauses_one_tick, .workloads = BIT(WORK_PAUSES), .needs_timeouts = true },
	{ .run = run_pauses_many_ticks, .workloads = BIT(WORK_PAUSES), .needs_timeouts = true },
};

static u32 chosen_impls = BIT(ARRAY_SIZE(impls)) - 1;
static u32 repeats = 1;

static const char help[] =
"Usage: tickwheel-bench [OPTION]...\n"
"Measure tickwheel beside other timers. Run it on an otherwise idle machine.\n"
"\n"
"  --impl LIST      keys: tickwheel-keyed, tickwheel-local\n"
"                   timeouts: tickwheel-timeouts, tickwheel-timeouts-local\n"
"                   each of those with -driven, in a loop with its own sleep\n"
"                   ids: tickwheel, tickwheel-ioctl, userwheel\n"
"                   peers: timerfd, posix, libev, libev-lazy, libuv, libevent,\n"
"                   none (all)\n"
"  --workload LIST  operations: add, postpone, cancel, expire (these four)\n"
"                   whole jobs: idle, purgatory, ttl, rpc\n"
"                   studies: lateness, wakeups, pauses\n"
"  --timers N       1k to 10M; for purgatory, requests a second (100k)\n"
"  --repeat N       rounds, in each of which everything runs once (1)\n"
"  --seconds S      length of a job; limit on a postpone or cancel pass (1 or 2)\n"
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
	const char *impl_names[ARRAY_SIZE(impls)];

	switch (letter) {
	case 'i':
		for (u32 i = 0; i < ARRAY_SIZE(impls); i++)
			impl_names[i] = impls[i]->name;
		chosen_impls = parse_list(name, text, impl_names, ARRAY_SIZE(impls));
		break;
	case 'w':
		opt.workloads = parse_list(name, text, workload_names, ARRAY_SIZE(workload_names));
		break;
	case 'n':
		opt.timers = parse_count(name, text, 1000, 10000000);
		break;
	case 'r':
		repeats = parse_count(name, text, 1, 1000);
		break;
	case 's':
		opt.window = parse_number(name, text, 0.01, 300) * SEC;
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

static void parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "impl", required_argument, NULL, 'i' },
		{ "workload", required_argument, NULL, 'w' },
		{ "timers", required_argument, NULL, 'n' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "seconds", required_argument, NULL, 's' },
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
}

/* Raises a limit as far as is allowed. A peer that still runs out says so. */
static void raise_limit(int resource, rlim_t needed)
{
	struct rlimit limit;

	must(getrlimit(resource, &limit), "getrlimit");
	if (limit.rlim_max < needed && !setrlimit(resource, &(struct rlimit) { needed, needed }))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(resource, &limit);
}

static bool applies(const struct measurement *measurement, const struct impl *impl)
{
	return (measurement->workloads & opt.workloads) &&
	       !(measurement->needs_expiries && impl->no_timers) &&
	       (!measurement->needs_timeouts || impl->timeouts);
}

static bool measure(const struct measurement *measurement, const struct impl *impl)
{
	int status;

	machine_settle();
	if (!must(fork(), "fork")) {
		loop.impl = impl;
		measurement->run();
		exit(0);
	}
	must(wait(&status), "wait");
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE)
		exit(1);
	if (status)
		warnx("%s did not finish with %u timers%s%s", impl->name, opt.timers,
		      WIFSIGNALED(status) ? ": " : "",
		      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
	return !status;
}

int main(int argc, char **argv)
{
	u32 ran = 0, failed = 0;
	rlim_t most;

	parse(argc, argv);
	most = larger(opt.timers, opt.rate ?: RPC_RATE);
	raise_limit(RLIMIT_NOFILE, most + 1024);
	/* A deleted POSIX timer counts for a while longer. */
	raise_limit(RLIMIT_SIGPENDING, 2 * most + 1024);

	/* Rounds are outermost, so that a change in the machine's speed reaches all alike. */
	for (u32 round = 0; round < repeats; round++) {
		for (u32 m = 0; m < ARRAY_SIZE(measurements); m++) {
			for (u32 i = 0; i < ARRAY_SIZE(impls); i++) {
				if (!(chosen_impls & BIT(i)) ||
				    !applies(&measurements[m], impls[i]))
					continue;
				ran++;
				failed += !measure(&measurements[m], impls[i]);
			}
		}
	}
	if (!ran)
		errx(EXIT_USAGE, "no such workload applies to those implementations");
	return !!failed;
}
