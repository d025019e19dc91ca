// SPDX-License-Identifier: GPL-2.0
/* Parses one line about timers or jobs. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <tickwheel.h>

#include "jobs/word.h"
#include "protocol/dump.h"
#include "protocol/request.h"
#include "time/clock.h"
#include "util/lines.h"

#define QUOTE_MAX_BYTES	40
#define NAME_TOO_LONG	"the name is too long; the most is 255 bytes"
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

struct parser {
	struct text rest;
	unsigned int clock;
	bool jobs;
	const char *usage;		/* This is the message if a word is missing. */
	bool escaped;
	struct text culprit;		/* An error quotes this text. */
	const char *why;
};

static int parser_refuse(struct parser *parser, int error, struct text culprit, const char *why)
{
	parser->culprit = culprit;
	parser->why = why;
	return -error;
}

/* Takes a word, which is empty at the line's end or at a comment. Only a name may contain a #. */
static struct text parser_word(struct text *rest, bool is_name)
{
	struct text word;

	text_skip_blanks(rest);
	word = (struct text){ rest->at, 0 };
	for (; rest->len && !text_blank(*rest); text_skip(rest, 1)) {
		if (rest->at[0] == '#' && !(is_name && word.len))
			break;
		word.len++;
	}
	return word;
}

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

static bool ends_phrase(const struct parser *parser, struct text word)
{
	if (!word.len || text_is_keyword(word, "every"))
		return true;
	return parser->jobs &&
	       (text_is_keyword(word, "max-delay") || text_is_keyword(word, "if-new") ||
		text_is_keyword(word, "data") || text_is_keyword(word, "reason") ||
		text_is_keyword(word, "reply") || text_is_keyword(word, "details"));
}

/* Takes all words up to a keyword as the culprit, so that "1m 30s" is read and quoted whole. */
static int take_phrase(struct parser *parser)
{
	struct text *phrase = &parser->culprit;

	text_skip_blanks(&parser->rest);
	*phrase = (struct text){ parser->rest.at, 0 };
	for (struct text ahead = parser->rest; !ends_phrase(parser, parser_word(&ahead, false));) {
		parser->rest = ahead;
		phrase->len = ahead.at - phrase->at;
	}
	if (!phrase->len)
		return parser_refuse(parser, EINVAL, *phrase, parser->usage);
	if (!text_is_utf8(*phrase))
		return parser_refuse(parser, EILSEQ, *phrase, "the duration is not valid UTF-8");
	return 0;
}

static int parser_when(struct parser *parser, struct when *when)
{
	return take_phrase(parser) ?:
	       when_parse(parser->culprit, parser->clock, when, &parser->why);
}

static int parser_duration(struct parser *parser, uint64_t *ns)
{
	return take_phrase(parser) ?: duration_parse(parser->culprit, ns, &parser->why);
}

static int parser_period(struct parser *parser, uint64_t *ns)
{
	int err = parser_duration(parser, ns);

	if (!err && !*ns)
		return parser_refuse(parser, EINVAL, parser->culprit,
				     "a period must be above zero");
	return err;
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

static bool take_keyword(struct parser *parser, const char *keyword)
{
	struct text ahead = parser->rest;

	if (!text_is_keyword(parser_word(&ahead, false), keyword))
		return false;
	parser->rest = ahead;
	return true;
}

static int unescape(struct parser *parser, struct text word, char out[NAME_MAX_BYTES + 1])
{
	int len = word_decode(word, out, NAME_MAX_BYTES);

	if (len == -E2BIG)
		return parser_refuse(parser, ENAMETOOLONG, word, NAME_TOO_LONG);
	if (len < 0 || memchr(out, '\0', len))
		return parser_refuse(parser, EINVAL, word, "expected \\x01 to \\xff after a \\");
	out[len] = '\0';
	return 0;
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
		return unescape(parser, word, request->unescaped);
	}
	if (parser->escaped) {
		err = unescape(parser, word, request->unescaped);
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

/* Takes the rest of the line, with any #, but without the blanks around it. */
static struct text take_rest(struct parser *parser)
{
	struct text rest;

	text_skip_blanks(&parser->rest);
	rest = parser->rest;
	text_skip(&parser->rest, rest.len);
	while (rest.len && text_blank((struct text){ rest.at + rest.len - 1, 1 }))
		rest.len--;
	return rest;
}

/*
 * A reason is never refused, because that would leave its run open. If it is too long
 * or wrongly escaped, we keep its start as it was written.
 */
static void parse_reason(struct parser *parser, struct request *request)
{
	struct text reason;
	int len;

	if (!take_keyword(parser, "reason"))
		return;
	reason = take_rest(parser);
	len = word_decode(reason, request->data, sizeof(request->data) - 1);
	if (len < 0) {
		len = text_clip(reason, TICKWHEEL_JOB_REASON_MAX).len;
		memcpy(request->data, reason.at, len);
	}
	request->data[len] = '\0';
	request->reason = request->data;
}

static int parse_retry(struct parser *parser, struct request *request)
{
	struct text ahead = parser->rest;
	int err;

	if (!parser_word(&ahead, false).len) {
		request->verb = VERB_RERUN;
		return 0;
	}
	err = parser_when(parser, &request->when);
	if (!err)
		parse_reason(parser, request);
	return err;
}

static int parse_data(struct parser *parser, struct request *request)
{
	struct text data = take_rest(parser);
	int len = word_decode(data, request->data, sizeof(request->data));

	if (len == -E2BIG)
		return parser_refuse(parser, E2BIG, text_of(""), TOO_MUCH_DATA);
	if (len < 0)
		return parser_refuse(parser, EINVAL, data, "in data, write a backslash as \\x5c");
	request->data_size = len;
	return 0;
}

static int parse_put(struct parser *parser, struct request *request)
{
	int err = parser_when(parser, &request->when);
	bool named = request->verb == VERB_PUT;

	while (!err) {
		if (take_keyword(parser, "every"))
			err = parser_period(parser, &request->interval_ns);
		else if (named && take_keyword(parser, "max-delay"))
			err = parser_period(parser, &request->max_delay_ns);
		else if (named && take_keyword(parser, "if-new"))
			request->if_new = true;
		else if (named && take_keyword(parser, "reply"))
			request->reply = true;
		else if (take_keyword(parser, "data"))
			err = parse_data(parser, request);
		else
			break;
	}
	return err;
}

static int parse_take(struct parser *parser, struct request *request)
{
	int err = 0;

	request->details = take_keyword(parser, "details");
	if (take_keyword(parser, "lease"))
		err = parser_duration(parser, &request->when.ns);
	request->details |= take_keyword(parser, "details");
	return err;
}

/* Takes one word, which may have escapes. */
static int parser_operand(struct parser *parser, char out[NAME_MAX_BYTES + 1])
{
	struct text word = parser_word(&parser->rest, true);

	if (!word.len)
		return parser_refuse(parser, EINVAL, word, parser->usage);
	return unescape(parser, word, out);
}

static bool ends_rule(struct text word)
{
	return !word.len || text_is_keyword(word, "zone") || text_is_keyword(word, "reply") ||
	       text_is_keyword(word, "data") || text_is_keyword(word, "if-new");
}

/*
 * A rule is all words up to a keyword, and may be in quotes as it is for the verb. A # within a
 * word starts no comment, or Quartz's "5#3" would be read as "5".
 */
static int parse_rule(struct parser *parser, char out[TICKWHEEL_JOB_RULE_MAX + 1])
{
	struct text rule;
	int err;

	text_skip_blanks(&parser->rest);
	rule = (struct text){ parser->rest.at, 0 };
	for (struct text ahead = parser->rest; !ends_rule(parser_word(&ahead, true));) {
		parser->rest = ahead;
		rule.len = ahead.at - rule.at;
	}
	if (!rule.len)
		return parser_refuse(parser, EINVAL, rule, parser->usage);
	if (rule.len > 2 && strchr("'\"", rule.at[0]) && rule.at[rule.len - 1] == rule.at[0])
		rule = (struct text){ rule.at + 1, rule.len - 2 };
	err = unescape(parser, rule, out);
	if (err == -ENAMETOOLONG)
		parser->why = "the rule is too long; the most is 255 bytes";
	return err;
}

static int check_schedule(struct parser *parser, const struct request *request)
{
	static char why[TICKWHEEL_WHY_SIZE];
	uint64_t next_ns;

	if (request->data_size > TICKWHEEL_SCHEDULE_DATA_MAX)
		return parser_refuse(parser, E2BIG, text_of(""),
				     "a schedule's data is over 3840 bytes; keep it in a file, and "
				     "put the file's name");
	if (tickwheel_schedule_next(request->rule, request->zone[0] ? request->zone : NULL,
				    clock_read(CLOCK_REALTIME), &next_ns, why))
		return parser_refuse(parser, EINVAL, text_of(""), why);
	return 0;
}

static int parse_schedule(struct parser *parser, struct request *request)
{
	int err = parse_rule(parser, request->rule);

	request->if_new = true;
	request->zone[0] = '\0';
	while (!err) {
		if (take_keyword(parser, "zone"))
			err = parser_operand(parser, request->zone);
		else if (take_keyword(parser, "reply"))
			request->reply = true;
		else if (take_keyword(parser, "data"))
			err = parse_data(parser, request);
		else
			return check_schedule(parser, request);
	}
	return err;
}

static const char *const state_names[] = {
	[TICKWHEEL_JOB_WAITING] = "waiting", [TICKWHEEL_JOB_DUE] = "due",
	[TICKWHEEL_JOB_RUNNING] = "running", [TICKWHEEL_JOB_PARKED] = "parked",
};

const char *request_state_name(unsigned int state)
{
	return state && state < ARRAY_SIZE(state_names) ? state_names[state] : "unknown";
}

static int parse_state(struct parser *parser, unsigned int *states)
{
	struct text word = parser_word(&parser->rest, false);

	for (size_t state = 1; state < ARRAY_SIZE(state_names); state++) {
		if (text_is_keyword(word, state_names[state])) {
			*states |= 1U << state;
			return 0;
		}
	}
	return parser_refuse(parser, EINVAL, word, "expected waiting, due, running or parked");
}

static int parse_selection(struct parser *parser, struct selection *selection)
{
	int err = 0;

	*selection = (struct selection){ 0 };
	while (!err) {
		if (take_keyword(parser, "state"))
			err = parse_state(parser, &selection->states);
		else if (!selection->glob[0] && take_keyword(parser, "match"))
			err = parser_operand(parser, selection->glob);
		else
			break;
	}
	return err;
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
		if (err || !take_keyword(parser, "every"))
			return err;
		return parser_period(parser, &request->interval_ns);
	case VERB_PUT:
	case VERB_ADD_JOB:
		return parse_put(parser, request);
	case VERB_MOVE:
	case VERB_SNOOZE:
		return parser_when(parser, when);
	case VERB_RETRY:
		return parse_retry(parser, request);
	case VERB_FAIL:
		parse_reason(parser, request);
		return 0;
	case VERB_TAKE:
		return parse_take(parser, request);
	case VERB_SCHEDULE:
		return parse_schedule(parser, request);
	case VERB_LIST_JOBS:
		return parse_selection(parser, &request->selection);
	case VERB_RENEW:
	case VERB_ADVANCE:
		return parser_duration(parser, &when->ns);
	case VERB_DUMP:
		request->then_quit = take_keyword(parser, "quit");
		return 0;
	default:
		return 0;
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
