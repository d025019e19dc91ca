// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "jobs/word.h"
#include "pipe/lines.h"
#include "pipe/order.h"

static const struct form {
	const char *keyword;
	bool named;
	const char *usage;
} forms[] = {
	[ORDER_PUT]	= { "put", true, "expected put NAME WHEN [every DURATION] "
					 "[max-delay DURATION] [if-new] [data TEXT]" },
	[ORDER_CANCEL]	= { "cancel", true, "expected cancel NAME" },
	[ORDER_TAKE]	= { "take", false, "expected take [lease DURATION]" },
	[ORDER_DONE]	= { "done", true, "expected done NAME" },
	[ORDER_RETRY]	= { "retry", true, "expected retry NAME WHEN" },
	[ORDER_RENEW]	= { "renew", true, "expected renew NAME DURATION" },
	[ORDER_ADVANCE]	= { "advance", false, "expected advance DURATION" },
	[ORDER_SYNC]	= { "sync", true, "expected sync TOKEN" },
	[ORDER_QUIT]	= { "quit", false, "expected quit alone" },
};

static bool take_keyword(struct parser *parser, const char *keyword)
{
	struct text ahead = parser->rest;

	if (!text_is_keyword(parser_word(&ahead, false), keyword))
		return false;
	parser->rest = ahead;
	return true;
}

static int parse_name(struct parser *parser, struct order *order)
{
	struct text name;
	int err;

	order->word = parser_word(&parser->rest, true);
	if (!order->word.len)
		return parser_refuse(parser, EINVAL, order->word, parser->usage);
	err = parser_unescape(parser, order->word, order->name, &name);
	if (!err)
		order->name[name.len] = '\0';
	return err;
}

/* The rest of the line, # and all, less the blanks around it. */
static int parse_data(struct parser *parser, struct order *order)
{
	struct text data;
	int len;

	text_skip_blanks(&parser->rest);
	data = parser->rest;
	text_skip(&parser->rest, data.len);
	while (data.len && text_blank((struct text){ data.at + data.len - 1, 1 }))
		data.len--;
	len = word_decode(data, order->data, sizeof(order->data));
	if (len == -E2BIG)
		return parser_refuse(parser, E2BIG, text_of(""), TOO_MUCH_DATA);
	if (len < 0)
		return parser_refuse(parser, EINVAL, data, "in data, write a backslash as \\x5c");
	order->put.data_size = len;
	return 0;
}

static int parse_put(struct parser *parser, struct order *order)
{
	struct tickwheel_put *put = &order->put;
	int err = parser_when(parser, &order->when);

	while (!err) {
		if (take_keyword(parser, "every"))
			err = parser_period(parser, &put->interval_ns);
		else if (take_keyword(parser, "max-delay"))
			err = parser_period(parser, &put->max_delay_ns);
		else if (take_keyword(parser, "if-new"))
			put->flags |= TICKWHEEL_IF_NEW;
		else if (take_keyword(parser, "data"))
			err = parse_data(parser, order);
		else
			break;
	}
	when_repeat(&order->when, put->interval_ns);
	return err;
}

static int parse_operands(struct parser *parser, struct order *order)
{
	switch (order->verb) {
	case ORDER_PUT:
		return parse_put(parser, order);
	case ORDER_TAKE:
		return take_keyword(parser, "lease") ? parser_duration(parser, &order->ns) : 0;
	case ORDER_RETRY:
		return parser_when(parser, &order->when);
	case ORDER_RENEW:
	case ORDER_ADVANCE:
		return parser_duration(parser, &order->ns);
	default:
		return 0;
	}
}

static int parse_line(struct parser *parser, struct order *order)
{
	struct text word = parser_word(&parser->rest, false);
	int err;

	if (!word.len)
		return 0;
	for (size_t verb = ORDER_PUT; verb < ARRAY_SIZE(forms); verb++)
		if (text_is_keyword(word, forms[verb].keyword))
			order->verb = verb;
	if (!order->verb)
		return parser_refuse(parser, EINVAL, word,
				     "unknown command for a job wheel; see tickwheel pipe --help");

	parser->usage = forms[order->verb].usage;
	err = forms[order->verb].named ? parse_name(parser, order) : 0;
	err = err ?: parse_operands(parser, order);
	if (err)
		return err;
	word = parser_word(&parser->rest, false);
	return word.len ? parser_refuse(parser, EINVAL, word, parser->usage) : 0;
}

int order_parse(struct text line, unsigned int clock, struct order *order,
		char message[MESSAGE_SIZE])
{
	static const char *const keywords[] = { "every", "max-delay", "if-new", "data", NULL };
	struct parser parser = { .rest = line, .clock = clock, .keywords = keywords };
	int err = parser_check_text(&parser);

	memset(order, 0, offsetof(struct order, name));
	order->put.name = order->name;
	order->put.data = order->data;
	if (!err && line.len > JOB_LINE_MAX_BYTES)
		err = parser_refuse(&parser, E2BIG, text_of(""),
				    "the line is too long; a job has 4096 bytes of data at most");
	err = err ?: parse_line(&parser, order);
	if (err)
		parser_explain(&parser, message);
	return err;
}
