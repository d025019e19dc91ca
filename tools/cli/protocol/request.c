// SPDX-License-Identifier: GPL-2.0
/* Parses one line about timers or jobs. The operands of the lines on jobs are in job_lines.c. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "protocol/dump.h"
#include "protocol/job_lines.h"
#include "time/clock.h"
#include "util/lines.h"

#define QUOTE_MAX_BYTES	40
#define FOR_BOTH	(FOR_TIMERS | FOR_JOBS)

static const struct form {
	const char *keyword;
	enum dialect dialects;
	bool named;
	const char *usage;
} forms[] = {
	[VERB_ADD] = { "add", FOR_TIMERS, true, "expected add NAME WHEN [every DURATION]" },
	[VERB_RESET] = { "reset", FOR_TIMERS, true, "expected reset NAME WHEN [every DURATION]" },
	[VERB_SET] = { "set", FOR_TIMERS, true, "expected set NAME WHEN [every DURATION]" },
	[VERB_CANCEL] = { "cancel", FOR_TIMERS, true, "expected cancel NAME" },
	[VERB_QUERY] = { "query", FOR_TIMERS, true, "expected query NAME" },
	[VERB_LIST] = { "list", FOR_TIMERS, false, "expected list alone" },
	[VERB_DUMP] = { "dump", FOR_TIMERS, false, "expected dump, or dump quit" },
	[VERB_SAVE] = { "save", FOR_BOTH, false, "expected save alone" },
	[VERB_PUT] = { "put", FOR_JOBS, true, "expected put NAME WHEN [every DURATION] "
					      "[max-delay DURATION] [if-new] [reply] [data TEXT]" },
	[VERB_SCHEDULE] = { "schedule", FOR_JOBS, true,
			    "expected schedule NAME RULE [zone ZONE] [reply] [data TEXT]" },
	[VERB_PAUSE] = { "pause", FOR_JOBS, false, "expected pause alone" },
	[VERB_RESUME] = { "resume", FOR_JOBS, false, "expected resume alone" },
	[VERB_GET] = { "get", FOR_JOBS, true, "expected get NAME" },
	[VERB_LIST_JOBS] = { "list", FOR_JOBS, false, "expected list [state STATE] [match GLOB]" },
	[VERB_STATUS] = { "status", FOR_JOBS, false, "expected status alone" },
	[VERB_ADD_JOB] = { "add", FOR_JOBS, false,
			   "expected add WHEN [every DURATION] [data TEXT]" },
	[VERB_MOVE] = { "move", FOR_JOBS, true, "expected move NAME WHEN" },
	[VERB_CANCEL_JOB] = { "cancel", FOR_JOBS, true, "expected cancel NAME" },
	[VERB_TAKE] = { "take", FOR_JOBS, false, "expected take [lease DURATION] [details]" },
	[VERB_DONE] = { "done", FOR_JOBS, true, "expected done NAME" },
	[VERB_FAIL] = { "fail", FOR_JOBS, true, "expected fail NAME [reason TEXT]" },
	[VERB_RETRY] = { "retry", FOR_JOBS, true, "expected retry NAME [WHEN [reason TEXT]]" },
	[VERB_SNOOZE] = { "snooze", FOR_JOBS, true, "expected snooze NAME WHEN" },
	[VERB_RENEW] = { "renew", FOR_JOBS, true, "expected renew NAME DURATION" },
	[VERB_ADVANCE] = { "advance", FOR_BOTH, false, "expected advance DURATION" },
	[VERB_SYNC] = { "sync", FOR_BOTH, true, "expected sync TOKEN" },
	[VERB_QUIT] = { "quit", FOR_BOTH, false, "expected quit alone" },
};

static int parser_check_text(struct parser *parser)
{
	struct text line = parser->rest, none = { 0 };

	if (memchr(line.at, '\0', line.len))
		return parser_refuse(parser, EILSEQ, none,
				     "the line has a NUL byte; save the input as UTF-8 text");
	if (parser->jobs && line.len > JOB_LINE_MAX_BYTES)
		return parser_refuse(parser, E2BIG, none,
				     "the line is too long; a job has 4096 bytes of data at most");
	if (!parser->jobs && line.len > LINE_MAX_BYTES)
		return parser_refuse(parser, E2BIG, none,
				     "the line is too long; the most is 4096 bytes");
	return 0;
}

static void parser_explain(const struct parser *parser, char message[MESSAGE_SIZE])
{
	struct text quote = text_clip(parser->culprit, QUOTE_MAX_BYTES);

	if (quote.len)
		snprintf(message, MESSAGE_SIZE, "'%.*s%s': %s", (int)quote.len, quote.at,
			 quote.len < parser->culprit.len ? "..." : "", parser->why);
	else
		snprintf(message, MESSAGE_SIZE, "%s", parser->why);
}

/* A job's name is any bytes. A timer's is a word of UTF-8, even if its line is "escaped". */
static int parse_name(struct parser *parser, struct request *request)
{
	struct text word = parser_word(&parser->rest, true), name = word, rest;
	int err;

	if (!word.len)
		return parser_refuse(parser, EINVAL, word, parser->usage);
	if (parser->jobs) {
		request->name = word;
		return parser_unescape(parser, word, request->unescaped);
	}
	if (parser->escaped) {
		err = parser_unescape(parser, word, request->unescaped);
		if (err)
			return err;
		name = text_of(request->unescaped);
		rest = name;
		if (parser_word(&rest, true).len != name.len)
			return parser_refuse(parser, EINVAL, word,
					     "a name cannot hold a blank or begin with #");
	}
	if (name.len > NAME_MAX_BYTES)
		return parser_refuse(parser, ENAMETOOLONG, name, NAME_TOO_LONG);
	if (!text_is_utf8(name))
		return parser_refuse(parser, EILSEQ, name, "the name is not valid UTF-8");
	request->name = name;
	return 0;
}

/* Reads what follows the verb and any name. */
static int parse_operands(struct parser *parser, struct request *request)
{
	struct when *when = &request->when;
	int err;

	switch (request->verb) {
	case VERB_ADD:
	case VERB_RESET:
	case VERB_SET:
		err = parser_when(parser, when);
		if (err || !parser_keyword(parser, "every"))
			return err;
		return parser_period(parser, &request->interval_ns);
	case VERB_ADVANCE:
		return parser_duration(parser, &when->ns);
	case VERB_DUMP:
		request->then_quit = parser_keyword(parser, "quit");
		return 0;
	default:
		return job_lines_parse(parser, request);
	}
}

/* This is like text_take(), but any run of blanks matches a space in @words. */
static bool take_words(struct text *text, const char *words)
{
	struct text rest = *text;

	for (; *words; words++) {
		if (*words == ' ' && text_blank(rest))
			text_skip_blanks(&rest);
		else if (rest.len && rest.at[0] == *words)
			text_skip(&rest, 1);
		else
			return false;
	}
	*text = rest;
	return true;
}

static int parse_comment(struct parser *parser, struct request *request)
{
	struct text *rest = &parser->rest, version;

	if (take_words(rest, DUMP_LAST_LINE))
		request->verb = VERB_DUMP_ENDS;
	if (!take_words(rest, DUMP_FIRST_LINE))
		return 0;
	version = text_take_digits(rest);
	if (version.len)
		request->verb = VERB_DUMP_BEGINS;
	if (version.len && (version.len > 1 || version.at[0] - '0' > DUMP_VERSION))
		return parser_refuse(parser, EOPNOTSUPP, version,
				     "a dump of this version needs a newer tickwheel");
	if (!take_words(rest, DUMP_CLOCK) ||
	    !clock_parse(parser_word(rest, false), &request->clock))
		request->clock = parser->clock;
	return 0;
}

static int parse_verb(struct parser *parser, struct text word, struct request *request)
{
	enum dialect dialect = parser->jobs ? FOR_JOBS : FOR_TIMERS;
	const char *why = "unknown command; see tickwheel pipe --help";

	parser->escaped = !parser->jobs && text_is_keyword(word, "escaped");
	if (parser->escaped)
		word = parser_word(&parser->rest, false);
	for (size_t verb = VERB_ADD; verb < ARRAY_SIZE(forms); verb++) {
		if (forms[verb].dialects & dialect && text_is_keyword(word, forms[verb].keyword)) {
			request->verb = verb;
			parser->usage = forms[verb].usage;
			return 0;
		}
	}
	if (parser->jobs)
		why = "unknown command for a job wheel; see tickwheel pipe --help";
	return parser_refuse(parser, EINVAL, word, why);
}

static int parse_line(struct parser *parser, struct request *request)
{
	struct text word = parser_word(&parser->rest, false);
	const char *why;
	int err;

	if (!word.len)
		return parser->jobs ? 0 : parse_comment(parser, request);
	err = parse_verb(parser, word, request);
	if (!err && forms[request->verb].named)
		err = parse_name(parser, request);
	err = err ?: parse_operands(parser, request);
	if (err)
		return err;

	word = parser_word(&parser->rest, false);
	if (word.len)
		return parser_refuse(parser, EINVAL, word, parser->usage);
	why = when_check_period(&request->when, request->interval_ns);
	return why ? parser_refuse(parser, EINVAL, word, why) : 0;
}

/* Whether @name opens a quotation, or ends in a backslash, that was meant to take in a blank. */
static bool is_half_quoted(struct text name)
{
	if (!name.len)
		return false;
	if (name.at[0] == '"' || name.at[0] == '\'')
		return !memchr(name.at + 1, name.at[0], name.len - 1);
	return name.at[name.len - 1] == '\\';
}

/* Whether @phrase is a word and then a time, as in the "add" of a timer. */
static bool begins_with_name(struct text phrase)
{
	struct when when;
	const char *why;

	if (!phrase.len || !isalpha((unsigned char)phrase.at[0]))
		return false;
	parser_word(&phrase, true);
	text_skip_blanks(&phrase);
	return !when_parse(phrase, CLOCK_UNKNOWN, &when, &why);
}

int request_parse(struct text line, enum dialect dialect, unsigned int clock,
		  struct request *request)
{
	struct parser parser = { .rest = line, .jobs = dialect == FOR_JOBS, .clock = clock };
	int err;

	memset(request, 0, offsetof(struct request, unescaped));
	err = parser_check_text(&parser) ?: parse_line(&parser, request);
	if (!err)
		return 0;

	if (err == -EINVAL && !parser.jobs && is_half_quoted(request->name))
		parser_refuse(&parser, EINVAL, request->name,
			      "names have no quoting; write one word, as in my_tea");
	if (err == -EINVAL && request->verb == VERB_ADD_JOB && begins_with_name(parser.culprit))
		parser.why = "a job that is added has no name; write add WHEN, or put NAME WHEN";
	parser_explain(&parser, request->message);
	return err;
}
