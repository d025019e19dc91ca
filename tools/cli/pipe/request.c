// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pipe/dump.h"
#include "pipe/lines.h"
#include "pipe/request.h"
#include "time/clock.h"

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
	[VERB_DUMP]	= { "dump", false, false, "expected dump, or dump quit" },
	[VERB_SAVE]	= { "save", false, false, "expected save alone" },
	[VERB_ADVANCE]	= { "advance", false, true, "expected advance DURATION" },
	[VERB_SYNC]	= { "sync", true, false, "expected sync TOKEN" },
	[VERB_QUIT]	= { "quit", false, false, "expected quit alone" },
};

struct parser {
	struct text rest;
	unsigned int clock;
	bool escaped;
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

/* In an "escaped" line, \xNN is a byte of the name. It can spell no name that a word cannot. */
static int unescape(struct parser *parser, struct text *name, char out[NAME_MAX_BYTES + 1])
{
	struct text rest = *name, word = *name;

	for (*name = (struct text){ out, 0 }; rest.len && name->len <= NAME_MAX_BYTES;) {
		char byte = rest.at[0];

		if (!text_take(&rest, "\\x")) {
			text_skip(&rest, 1);
		} else if (rest.len >= 2 && isxdigit((unsigned char)rest.at[0]) &&
			   isxdigit((unsigned char)rest.at[1])) {
			byte = strtol((char []){ rest.at[0], rest.at[1], '\0' }, NULL, 16);
			text_skip(&rest, 2);
		} else {
			byte = '\0';
		}
		if (!byte || (byte == '\\' && rest.at[-1] == '\\'))
			return refuse(parser, EINVAL, word, "expected \\x01 to \\xff after a \\");
		out[name->len++] = byte;
	}
	rest = *name;
	if (take_word(&rest, true).len != name->len)
		return refuse(parser, EINVAL, word, "a name cannot hold a blank or begin with #");
	return 0;
}

static int parse_name(struct parser *parser, struct request *request)
{
	struct text name = take_word(&parser->rest, true);
	int err = parser->escaped ? unescape(parser, &name, request->unescaped) : 0;

	if (err)
		return err;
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

/* A WHEN if there is a @when to fill, or else a duration. */
static int parse_time(struct parser *parser, enum verb verb, struct when *when, uint64_t *ns)
{
	struct text phrase = take_phrase(&parser->rest);

	if (!phrase.len)
		return refuse(parser, EINVAL, phrase, forms[verb].usage);
	if (!text_is_utf8(phrase))
		return refuse(parser, EILSEQ, phrase, "the duration is not valid UTF-8");
	parser->culprit = phrase;
	if (when)
		return when_parse(phrase, parser->clock, when, &parser->why);
	return duration_parse(phrase, ns, &parser->why);
}

static int parse_times(struct parser *parser, struct request *request)
{
	int err;

	if (request->verb == VERB_ADVANCE)
		return parse_time(parser, request->verb, NULL, &request->when.ns);

	err = parse_time(parser, request->verb, &request->when, NULL);
	/* Only "every" can follow a phrase. */
	if (err || !take_word(&parser->rest, false).len)
		return err;
	err = parse_time(parser, request->verb, NULL, &request->interval_ns);
	if (!err && !request->interval_ns)
		return refuse(parser, EINVAL, parser->culprit, "a period must be above zero");
	if (!err)
		when_repeat(&request->when, request->interval_ns);
	return err;
}

/* As text_take(), but any run of blanks stands for a space. */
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
	if (version.len && (version.len > 1 || version.at[0] - '0' > DUMP_VERSION))
		return refuse(parser, EOPNOTSUPP, version,
			      "a dump of this version needs a newer tickwheel");
	if (version.len)
		request->verb = VERB_DUMP_BEGINS;
	if (!take_words(rest, DUMP_CLOCK) || !clock_parse(take_word(rest, false), &request->clock))
		request->clock = parser->clock;
	return 0;
}

static int parse_verb(struct parser *parser, struct text word, struct request *request)
{
	parser->escaped = text_is_keyword(word, "escaped");
	if (parser->escaped)
		word = take_word(&parser->rest, false);
	for (size_t verb = VERB_ADD; verb < ARRAY_SIZE(forms); verb++) {
		if (text_is_keyword(word, forms[verb].keyword)) {
			request->verb = verb;
			return 0;
		}
	}
	if (word.len && (word.at[0] == '{' || word.at[0] == '['))
		return refuse(parser, EINVAL, word, "the input is not JSON; write add NAME WHEN");
	if (word.len && word.at[0] == '\033')
		return refuse(parser, EINVAL, word, "the line has a terminal's colour codes");
	return refuse(parser, EINVAL, word, "unknown command; see tickwheel pipe --help");
}

static int parse_line(struct parser *parser, struct request *request)
{
	struct text word = take_word(&parser->rest, false);
	const struct form *form;
	int err;

	if (!word.len)
		return parse_comment(parser, request);
	err = parse_verb(parser, word, request);
	form = &forms[request->verb];
	if (!err && form->named)
		err = parse_name(parser, request);
	if (!err && form->timed)
		err = parse_times(parser, request);
	if (err)
		return err;

	word = take_word(&parser->rest, false);
	request->then_quit = request->verb == VERB_DUMP && text_is_keyword(word, "quit");
	if (request->then_quit)
		word = take_word(&parser->rest, false);
	return word.len ? refuse(parser, EINVAL, word, form->usage) : 0;
}

/* Whether @name opens a quotation, or ends in a backslash, that was meant to take in a blank. */
static bool is_half_quoted(struct text name)
{
	static const char *const quotes[][2] = {
		{ "\"", "\"" }, { "'", "'" }, { "\u201c", "\u201d" }, { "\u2018", "\u2019" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++)
		if (text_take(&name, quotes[i][0]))
			return !memmem(name.at, name.len, quotes[i][1], strlen(quotes[i][1]));
	return name.len && name.at[name.len - 1] == '\\';
}

int request_parse(struct text line, unsigned int clock, struct request *request,
		  char message[MESSAGE_SIZE])
{
	struct parser parser = { .rest = line, .clock = clock };
	struct text quote;
	int err;

	memset(request, 0, offsetof(struct request, unescaped));
	err = check_line(&parser);
	if (!err)
		err = parse_line(&parser, request);
	if (!err)
		return 0;

	if (err == -EINVAL && is_half_quoted(request->name))
		refuse(&parser, EINVAL, request->name,
		       "names have no quoting; write one word, as in my_tea");
	quote = text_clip(parser.culprit, QUOTE_MAX_BYTES);
	if (quote.len)
		snprintf(message, MESSAGE_SIZE, "'%.*s%s': %s", (int)quote.len, quote.at,
			 quote.len < parser.culprit.len ? "..." : "", parser.why);
	else
		snprintf(message, MESSAGE_SIZE, "%s", parser.why);
	return err;
}
