/* SPDX-License-Identifier: GPL-2.0 */
/* This header declares the command's verbs and their options. Each verb has a file in verbs/. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <sys/types.h>

#include <tickwheel.h>

#include "util/output.h"

enum {
	OPT_TICK, OPT_SLOTS, OPT_LEVELS, OPT_MAX_TIMERS, OPT_CLOCK, OPT_NAME, OPT_LOCAL,
	OPT_MODE, OPT_GROUP, OPT_EVERY, OPT_MAX_DELAY, OPT_IF_NEW, OPT_NO_SYNC,
	OPT_ZONE, OPT_FROM, OPT_TIMES, OPT_STATES, OPT_MATCH, OPT_ALL,
	OPT_JOBS, OPT_TIMEOUT, OPT_BACKOFF, OPT_MAX_ATTEMPTS,
	OPT_PARK_ON, OPT_SNOOZE_ON, OPT_SNOOZE_FOR, OPT_IDLE, OPT_PATIENCE, OPT_COUNT,
	OPT_WHEEL, OPT_STATE, OPT_FOLLOW, OPT_BACKLOG, OPT_WATCH, OPT_OUTPUT, OPT_JSON,
	OPT_STORE, OPT_SIZE, OPT_HELP,
};

/* A set of options is a bit mask, and TAKES() gives an option's bit. */
#define TAKES(option)	(UINT64_C(1) << OPT_##option)
#define TAKES_GEOMETRY	(TAKES(TICK) | TAKES(SLOTS) | TAKES(LEVELS) | TAKES(MAX_TIMERS) | \
			 TAKES(CLOCK))
#define TAKES_CONFIG	(TAKES_GEOMETRY | TAKES(NAME) | TAKES(LOCAL))

#define WHEN_HELP \
	"WHEN is a DURATION (250ms, 1.5s, 1h30m; a bare number is seconds), now, never,\n" \
	"a date (@15:00, @2031-05-04T09:00+02:00), or a time on the wheel's clock (@90s).\n"

#define WHEEL_HELP	"WHEEL is a path, or a name in $TICKWHEEL_DIR or else in /run/tickwheel.\n"

#define SYNC_HELP \
	"With a journal, it returns once the change is on the disk. Exit status 3 means\n" \
	"that the change was made, but may not survive a power cut.\n"

/* GIVEN() is nonzero if the user gave the option. */
#define GIVEN(options, option)	((options)->given & TAKES(option))

/* What an exit status other than 0 means to the runner. */
enum verdict { VERDICT_FAIL, VERDICT_PARK, VERDICT_SNOOZE };

struct options {
	const struct command *command;
	uint64_t given;
	struct tickwheel_config config;
	mode_t mode;
	gid_t group;
	uint64_t every_ns, max_delay_ns;
	const char *zone, *from, *match;
	unsigned int states;	/* as in struct selection */
	uint64_t jobs, max_attempts;
	uint64_t timeout_ns, backoff_ns, snooze_ns, idle_ns;
	uint8_t verdicts[256];	/* an enum verdict for each exit status */
	uint64_t count;		/* 0 means no limit. */
	uint64_t watch_ns;	/* 0 means that the output is printed once. */
	size_t backlog_bytes;
	uint64_t size_bytes;
	const char *wheel, *state, *output, *store;
	bool json;
	char **operands;
	int operand_count;
	int after_dashes;	/* This many of the operands follow a "--". */
};

struct command {
	const char *name;
	const char *operands;
	const char *summary;
	const char *details;
	const char *example;
	uint64_t takes;
	int min_operands, max_operands;
	/*
	 * This runs the verb, and exits on failure. It need free nothing, as the process then ends.
	 */
	void (*run)(const struct options *options);
};

extern const struct command after_command, every_command, pipe_command;
extern const struct command put_command, add_command, run_command, take_command;
extern const struct command cancel_command, move_command, retry_command, next_command;
extern const struct command schedule_command, pause_command, resume_command;
extern const struct command create_command, save_command, restore_command;
extern const struct command journal_command, serve_command, export_command;
extern const struct command list_command, show_command, metrics_command;

/* Parses a verb's arguments into @options. It exits after --help and on a usage error. */
void options_parse(const struct command *command, int argc, char **argv, struct options *options);
void options_help(const struct command *command);

/* Returns the retry policy that --backoff and --max-attempts ask for. */
struct tickwheel_policy options_policy(const struct options *options);

PRINTF_LIKE(2) _Noreturn void usage_error(const struct command *command, const char *format, ...);

#endif
