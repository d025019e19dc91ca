// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "jobs/word.h"
#include "pipe/parser.h"

#define QUOTE_MAX_BYTES	40

int parser_refuse(struct parser *parser, int error, struct text culprit, const char *why)
{
	parser->culprit = culprit;
	parser->why = why;
	return -error;
}

struct text parser_word(struct text *rest, bool is_name)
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

int parser_check_text(struct parser *parser)
{
	struct text line = parser->rest, none = { 0 };

	if (text_take(&line, "\xff\xfe") || text_take(&line, "\xfe\xff"))
		return parser_refuse(parser, EILSEQ, none, "the input is UTF-16; save it as UTF-8");
	if (memchr(line.at, '\0', line.len))
		return parser_refuse(parser, EILSEQ, none,
				     "the line has NUL bytes, as UTF-16 does; save it as UTF-8");
	return 0;
}

int parser_unescape(struct parser *parser, struct text word, char out[NAME_MAX_BYTES],
		    struct text *name)
{
	int len = word_decode(word, out, NAME_MAX_BYTES);

	if (len == -E2BIG)
		return parser_refuse(parser, ENAMETOOLONG, word, NAME_TOO_LONG);
	if (len < 0 || memchr(out, '\0', len))
		return parser_refuse(parser, EINVAL, word, "expected \\x01 to \\xff after a \\");
	*name = (struct text){ out, len };
	return 0;
}

static bool ends_phrase(const struct parser *parser, struct text word)
{
	for (const char *const *keyword = parser->keywords; *keyword; keyword++)
		if (text_is_keyword(word, *keyword))
			return true;
	return !word.len;
}

/* The words up to a keyword as one, in the culprit, so that "1m 30s" is read, or quoted, whole. */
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

int parser_when(struct parser *parser, struct when *when)
{
	return take_phrase(parser) ?:
	       when_parse(parser->culprit, parser->clock, when, &parser->why);
}

int parser_duration(struct parser *parser, uint64_t *ns)
{
	return take_phrase(parser) ?: duration_parse(parser->culprit, ns, &parser->why);
}

int parser_period(struct parser *parser, uint64_t *ns)
{
	int err = parser_duration(parser, ns);

	if (!err && !*ns)
		return parser_refuse(parser, EINVAL, parser->culprit,
				     "a period must be above zero");
	return err;
}

void parser_explain(const struct parser *parser, char message[MESSAGE_SIZE])
{
	struct text quote = text_clip(parser->culprit, QUOTE_MAX_BYTES);

	if (quote.len)
		snprintf(message, MESSAGE_SIZE, "'%.*s%s': %s", (int)quote.len, quote.at,
			 quote.len < parser->culprit.len ? "..." : "", parser->why);
	else
		snprintf(message, MESSAGE_SIZE, "%s", parser->why);
}
