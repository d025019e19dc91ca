// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "duration.h"
#include "lines.h"
#include "request.h"

#define QUOTE_MAX_BYTES	40

static const struct form {
	const char *keyword;
	bool named;
	bool timed;
	const char *usage;
} forms[] = {
	[VERB_ADD]	= { "add", true, true, "expected add NAME WHEN [every DURATION]" },
	[VERB_RESET]	= { "reset", true, true, "expected reset NAME WHEN [every DURATION]" },
	[VERB_SET]	= { "set", true, true, "expected set NAME WHEN [every DURATION]" },
	[VERB_CANCEL]	= { "cancel", true, false, "expected cancel NAME" },
	[VERB_QUERY]	= { "query", true, false, "expected query NAME" },
	[VERB_LIST]	= { "list", false, false, "expected list alone" },
	[VERB_ADVANCE]	= { "advance", false, true, "expected advance DURATION" },
	[VERB_SYNC]	= { "sync", true, false, "expected sync TOKEN" },
	[VERB_QUIT]	= { "quit", false, false, "expected quit alone" },
};

struct parser {
	struct text rest;
	struct text culprit;	/* what an error quotes */
	const char *why;
};

static int refuse(struct parser *parser, int error, struct text culprit, const char *why)
{
	parser->culprit = culprit;
	parser->why = why;
	return -error;
}

/* Empty at the end of the line or at a comment. Only a name may have a # inside. */
static struct text take_word(struct text *rest, bool is_name)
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

/* The words up to "every" as one, so that "1m 30s" is read, or quoted, whole. */
static struct text take_phrase(struct text *rest)
{
	struct text phrase;

	text_skip_blanks(rest);
	phrase = (struct text){ rest->at, 0 };
	for (;;) {
		struct text ahead = *rest, word = take_word(&ahead, false);

		if (!word.len || text_is_keyword(word, "every"))
			return phrase;
		*rest = ahead;
		phrase.len = rest->at - phrase.at;
	}
}

static int check_line(struct parser *parser)
{
	struct text line = parser->rest, none = { 0 };

	if (text_take(&line, "\xff\xfe") || text_take(&line, "\xfe\xff"))
		return refuse(parser, EILSEQ, none, "the input is UTF-16; save it as UTF-8");
	if (memchr(line.at, '\0', line.len))
		return refuse(parser, EILSEQ, none,
			      "the line has NUL bytes, as UTF-16 does; save it as UTF-8");
	if (line.len > LINE_MAX_BYTES)
		return refuse(parser, E2BIG, none, "the line is too long; the most is 4096 bytes");
	return 0;
}

static int parse_name(struct parser *parser, struct request *request)
{
	struct text name = take_word(&parser->rest, true);

	if (!name.len)
		return refuse(parser, EINVAL, name, forms[request->verb].usage);
	if (name.len > NAME_MAX_BYTES)
		return refuse(parser, ENAMETOOLONG, name,
			      "the name is too long; the most is 255 bytes");
	if (!text_is_utf8(name))
		return refuse(parser, EILSEQ, name, "the name is not valid UTF-8");
	request->name = name;
	return 0;
}

/* @absolute is NULL where only a duration will do. */
static int parse_time(struct parser *parser, enum verb verb, uint64_t *ns, bool *absolute)
{
	struct text phrase = take_phrase(&parser->rest);

	if (!phrase.len)
		return refuse(parser, EINVAL, phrase, forms[verb].usage);
	if (!text_is_utf8(phrase))
		return refuse(parser, EILSEQ, phrase, "the duration is not valid UTF-8");
	parser->culprit = phrase;
	if (absolute)
		return duration_parse_when(phrase, ns, absolute, &parser->why);
	return duration_parse(phrase, ns, &parser->why);
}

static int parse_times(struct parser *parser, struct request *request)
{
	int err;

	if (request->verb == VERB_ADVANCE)
		return parse_time(parser, request->verb, &request->when_ns, NULL);

	err = parse_time(parser, request->verb, &request->when_ns, &request->absolute);
	/* Only "every" can follow a phrase. */
	if (err || !take_word(&parser->rest, false).len)
		return err;
	err = parse_time(parser, request->verb, &request->interval_ns, NULL);
	if (!err && !request->interval_ns)
		return refuse(parser, EINVAL, parser->culprit, "a period must be above zero");
	return err;
}

static int parse_line(struct parser *parser, struct request *request)
{
	struct text word = take_word(&parser->rest, false);
	const struct form *form;
	int err = 0;

	if (!word.len)
		return 0;
	for (size_t verb = VERB_ADD; verb < ARRAY_SIZE(forms) && !request->verb; verb++)
		if (text_is_keyword(word, forms[verb].keyword))
			request->verb = verb;
	if (!request->verb)
		return refuse(parser, EINVAL, word, "unknown command; see tickwheel pipe --help");

	form = &forms[request->verb];
	if (form->named)
		err = parse_name(parser, request);
	if (!err && form->timed)
		err = parse_times(parser, request);
	if (err)
		return err;

	word = take_word(&parser->rest, false);
	return word.len ? refuse(parser, EINVAL, word, form->usage) : 0;
}

int request_parse(struct text line, struct request *request, char message[MESSAGE_SIZE])
{
	struct parser parser = { .rest = line };
	struct text quote;
	int err;

	*request = (struct request){ 0 };
	err = check_line(&parser);
	if (!err)
		err = parse_line(&parser, request);
	if (!err)
		return 0;

	quote = text_clip(parser.culprit, QUOTE_MAX_BYTES);
	if (quote.len)
		snprintf(message, MESSAGE_SIZE, "'%.*s%s': %s", (int)quote.len, quote.at,
			 quote.len < parser.culprit.len ? "..." : "", parser.why);
	else
		snprintf(message, MESSAGE_SIZE, "%s", parser.why);
	return err;
}
