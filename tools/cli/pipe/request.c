// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "pipe/dump.h"
#include "pipe/lines.h"
#include "pipe/request.h"
#include "time/clock.h"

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

/* An "escaped" line can spell no name that a word cannot. */
static int unescape(struct parser *parser, struct text *name, char out[NAME_MAX_BYTES])
{
	struct text word = *name, rest;
	int err = parser_unescape(parser, word, out, name);

	if (err)
		return err;
	rest = *name;
	if (parser_word(&rest, true).len != name->len)
		return parser_refuse(parser, EINVAL, word,
				     "a name cannot hold a blank or begin with #");
	return 0;
}

static int parse_name(struct parser *parser, struct request *request)
{
	struct text name = parser_word(&parser->rest, true);
	int err = parser->escaped ? unescape(parser, &name, request->unescaped) : 0;

	if (err)
		return err;
	if (!name.len)
		return parser_refuse(parser, EINVAL, name, parser->usage);
	if (name.len > NAME_MAX_BYTES)
		return parser_refuse(parser, ENAMETOOLONG, name, NAME_TOO_LONG);
	if (!text_is_utf8(name))
		return parser_refuse(parser, EILSEQ, name, "the name is not valid UTF-8");
	request->name = name;
	return 0;
}

static int parse_times(struct parser *parser, struct request *request)
{
	int err;

	if (request->verb == VERB_ADVANCE)
		return parser_duration(parser, &request->when.ns);

	err = parser_when(parser, &request->when);
	/* Only "every" can follow a phrase. */
	if (err || !parser_word(&parser->rest, false).len)
		return err;
	err = parser_period(parser, &request->interval_ns);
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
		return parser_refuse(parser, EOPNOTSUPP, version,
				     "a dump of this version needs a newer tickwheel");
	if (version.len)
		request->verb = VERB_DUMP_BEGINS;
	if (!take_words(rest, DUMP_CLOCK) ||
	    !clock_parse(parser_word(rest, false), &request->clock))
		request->clock = parser->clock;
	return 0;
}

static int parse_verb(struct parser *parser, struct text word, struct request *request)
{
	parser->escaped = text_is_keyword(word, "escaped");
	if (parser->escaped)
		word = parser_word(&parser->rest, false);
	for (size_t verb = VERB_ADD; verb < ARRAY_SIZE(forms); verb++) {
		if (text_is_keyword(word, forms[verb].keyword)) {
			request->verb = verb;
			return 0;
		}
	}
	if (word.len && (word.at[0] == '{' || word.at[0] == '['))
		return parser_refuse(parser, EINVAL, word,
				     "the input is not JSON; write add NAME WHEN");
	if (word.len && word.at[0] == '\033')
		return parser_refuse(parser, EINVAL, word,
				     "the line has a terminal's colour codes");
	return parser_refuse(parser, EINVAL, word, "unknown command; see tickwheel pipe --help");
}

static int parse_line(struct parser *parser, struct request *request)
{
	struct text word = parser_word(&parser->rest, false);
	const struct form *form;
	int err;

	if (!word.len)
		return parse_comment(parser, request);
	err = parse_verb(parser, word, request);
	form = &forms[request->verb];
	parser->usage = form->usage;
	if (!err && form->named)
		err = parse_name(parser, request);
	if (!err && form->timed)
		err = parse_times(parser, request);
	if (err)
		return err;

	word = parser_word(&parser->rest, false);
	request->then_quit = request->verb == VERB_DUMP && text_is_keyword(word, "quit");
	if (request->then_quit)
		word = parser_word(&parser->rest, false);
	return word.len ? parser_refuse(parser, EINVAL, word, form->usage) : 0;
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
	static const char *const keywords[] = { "every", NULL };
	struct parser parser = { .rest = line, .clock = clock, .keywords = keywords };
	int err;

	memset(request, 0, offsetof(struct request, unescaped));
	err = parser_check_text(&parser);
	if (!err && line.len > LINE_MAX_BYTES)
		err = parser_refuse(&parser, E2BIG, text_of(""),
				    "the line is too long; the most is 4096 bytes");
	if (!err)
		err = parse_line(&parser, request);
	if (!err)
		return 0;

	if (err == -EINVAL && is_half_quoted(request->name))
		parser_refuse(&parser, EINVAL, request->name,
			      "names have no quoting; write one word, as in my_tea");
	parser_explain(&parser, message);
	return err;
}
