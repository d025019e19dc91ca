/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs and their options. Each verb has a file in verbs/. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <tickwheel.h>

#include "util/output.h"

enum {
	OPT_TICK, OPT_SLOTS, OPT_LEVELS, OPT_MAX_TIMERS, OPT_CLOCK, OPT_NAME, OPT_LOCAL, OPT_COUNT,
	OPT_STATE, OPT_FOLLOW, OPT_BACKLOG, OPT_WATCH, OPT_OUTPUT, OPT_JSON, OPT_HELP,
};

/* A set of options. */
#define TAKES(option)	(UINT64_C(1) << OPT_##option)
#define TAKES_GEOMETRY	(TAKES(TICK) | TAKES(SLOTS) | TAKES(LEVELS) | TAKES(MAX_TIMERS) | \
			 TAKES(CLOCK))
#define TAKES_WHEEL	(TAKES_GEOMETRY | TAKES(NAME) | TAKES(LOCAL))

#define WHEN_HELP \
	"WHEN is a DURATION (250ms, 1.5s, 1h30m; a bare number is seconds), now, never,\n" \
	"a date (@15:00, @2031-05-04T09:00+02:00), or a time on the wheel's clock (@90s).\n"

struct options {
	const struct command *command;
	struct tickwheel_config config;
	uint64_t count;		/* 0: no limit */
	uint64_t watch_ns;	/* 0: look once */
	size_t backlog_bytes;
	const char *state;
	const char *output;
	bool follow;
	bool json;
	char **operands;
	int operand_count;
};

struct command {
	const char *name;
	const char *operands;
	const char *summary;
	const char *details;
	const char *example;
	uint64_t takes;
	int min_operands, max_operands;
	int (*run)(const struct options *options);
};

extern const struct command after_command, every_command, pipe_command;
extern const struct command list_command, show_command, metrics_command;

/* Exits on --help and on a mistake. */
void options_parse(const struct command *command, int argc, char **argv, struct options *options);
void options_help(const struct command *command);
PRINTF_LIKE(2) _Noreturn void usage_error(const struct command *command, const char *format, ...);

/* Returns the end of the digits, or NULL if there are none or they exceed @most. */
const char *parse_number(const char *string, uint64_t most, uint64_t *value);

#endif
