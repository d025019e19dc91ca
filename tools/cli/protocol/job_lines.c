// SPDX-License-Identifier: GPL-2.0
/* Parses the operands of the lines about jobs. */
#include <errno.h>
#include <string.h>

#include <tickwheel.h>

#include "jobs/word.h"
#include "protocol/job_lines.h"
#include "time/clock.h"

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

	if (!parser_keyword(parser, "reason"))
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
		if (parser_keyword(parser, "every"))
			err = parser_period(parser, &request->interval_ns);
		else if (named && parser_keyword(parser, "max-delay"))
			err = parser_period(parser, &request->max_delay_ns);
		else if (named && parser_keyword(parser, "if-new"))
			request->if_new = true;
		else if (named && parser_keyword(parser, "reply"))
			request->reply = true;
		else if (parser_keyword(parser, "data"))
			err = parse_data(parser, request);
		else
			break;
	}
	return err;
}

static int parse_take(struct parser *parser, struct request *request)
{
	int err = 0;

	request->details = parser_keyword(parser, "details");
	if (parser_keyword(parser, "lease"))
		err = parser_duration(parser, &request->when.ns);
	request->details |= parser_keyword(parser, "details");
	return err;
}

/* People quote a rule or a glob here as they do for the shell. */
static struct text unquote(struct text text)
{
	if (text.len > 2 && strchr("'\"", text.at[0]) && text.at[text.len - 1] == text.at[0])
		return (struct text){ text.at + 1, text.len - 2 };
	return text;
}

/* Takes one word, which may have quotes and escapes. */
static int parser_operand(struct parser *parser, char out[NAME_MAX_BYTES + 1])
{
	struct text word = parser_word(&parser->rest, true);

	if (!word.len)
		return parser_refuse(parser, EINVAL, word, parser->usage);
	return parser_unescape(parser, unquote(word), out);
}

static bool ends_rule(struct text word)
{
	return !word.len || text_is_keyword(word, "zone") || text_is_keyword(word, "reply") ||
	       text_is_keyword(word, "data") || text_is_keyword(word, "if-new");
}

/*
 * A rule is all words up to a keyword. A # within a word starts no comment, or Quartz's "5#3"
 * would be read as "5".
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
	err = parser_unescape(parser, unquote(rule), out);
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
		if (parser_keyword(parser, "zone"))
			err = parser_operand(parser, request->zone);
		else if (parser_keyword(parser, "reply"))
			request->reply = true;
		else if (parser_keyword(parser, "data"))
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
		if (parser_keyword(parser, "state"))
			err = parse_state(parser, &selection->states);
		else if (!selection->glob[0] && parser_keyword(parser, "match"))
			err = parser_operand(parser, selection->glob);
		else
			break;
	}
	return err;
}

int job_lines_parse(struct parser *parser, struct request *request)
{
	switch (request->verb) {
	case VERB_PUT:
	case VERB_ADD_JOB:
		return parse_put(parser, request);
	case VERB_SCHEDULE:
		return parse_schedule(parser, request);
	case VERB_MOVE:
	case VERB_SNOOZE:
		return parser_when(parser, &request->when);
	case VERB_RETRY:
		return parse_retry(parser, request);
	case VERB_FAIL:
		parse_reason(parser, request);
		return 0;
	case VERB_TAKE:
		return parse_take(parser, request);
	case VERB_RENEW:
		return parser_duration(parser, &request->when.ns);
	case VERB_LIST_JOBS:
		return parse_selection(parser, &request->selection);
	default:
		return 0;
	}
}
