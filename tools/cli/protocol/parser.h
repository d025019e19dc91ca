/* SPDX-License-Identifier: GPL-2.0 */
/* The parts that all of pipe's lines are made of. A function that fails returns -errno. */
#ifndef CLI_PARSER_H
#define CLI_PARSER_H

#include "protocol/request.h"

#define NAME_TOO_LONG	"the name is too long; the most is 255 bytes"

struct parser {
	struct text rest;
	unsigned int clock;
	bool jobs;
	const char *usage;		/* This is the message if a word is missing. */
	bool escaped;
	struct text culprit;		/* An error quotes this text. */
	const char *why;
};

/* Notes the cause of an error, and returns -@error. */
int parser_refuse(struct parser *parser, int error, struct text culprit, const char *why);

/* Takes a word, which is empty at the line's end or at a comment. Only a name may contain a #. */
struct text parser_word(struct text *rest, bool is_name);

/* Takes the next word only if it is @keyword. */
bool parser_keyword(struct parser *parser, const char *keyword);

/* These take all words up to a keyword. A period is a duration above zero. */
int parser_when(struct parser *parser, struct when *when);
int parser_duration(struct parser *parser, uint64_t *ns);
int parser_period(struct parser *parser, uint64_t *ns);

/* Decodes each \xNN of @word. */
int parser_unescape(struct parser *parser, struct text word, char out[NAME_MAX_BYTES + 1]);

#endif
