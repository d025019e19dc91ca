// SPDX-License-Identifier: GPL-2.0
/* Takes words, keywords, times and escaped text from the front of a line. */
#include <errno.h>
#include <string.h>

#include "jobs/word.h"
#include "protocol/parser.h"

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

bool parser_keyword(struct parser *parser, const char *keyword)
{
	struct text ahead = parser->rest;

	if (!text_is_keyword(parser_word(&ahead, false), keyword))
		return false;
	parser->rest = ahead;
	return true;
}

int parser_unescape(struct parser *parser, struct text word, char out[NAME_MAX_BYTES + 1])
{
	int len = word_decode(word, out, NAME_MAX_BYTES);

	if (len == -E2BIG)
		return parser_refuse(parser, ENAMETOOLONG, word, NAME_TOO_LONG);
	if (len < 0 || memchr(out, '\0', len))
		return parser_refuse(parser, EINVAL, word, "expected \\x01 to \\xff after a \\");
	out[len] = '\0';
	return 0;
}
