/* SPDX-License-Identifier: GPL-2.0 */
/* Taking a line of "tickwheel pipe" apart, whether it is about timers or jobs. */
#ifndef CLI_PARSER_H
#define CLI_PARSER_H

#include "time/when.h"

#define NAME_MAX_BYTES	255
#define NAME_TOO_LONG	"the name is too long; the most is 255 bytes"
#define MESSAGE_SIZE	256

struct parser {
	struct text rest;
	unsigned int clock;
	const char *const *keywords;	/* those that end a time; then NULL */
	const char *usage;		/* what to say if a word is missing */
	bool escaped;
	struct text culprit;		/* what an error quotes */
	const char *why;
};

/* Empty at the end of the line or at a comment. Only a name may have a # inside. */
struct text parser_word(struct text *rest, bool is_name);

/* These return 0, or a negative errno that parser_explain() has the message for. */
int parser_refuse(struct parser *parser, int error, struct text culprit, const char *why);
int parser_check_text(struct parser *parser);
int parser_unescape(struct parser *parser, struct text word, char out[NAME_MAX_BYTES],
		    struct text *name);
int parser_when(struct parser *parser, struct when *when);
int parser_duration(struct parser *parser, uint64_t *ns);
int parser_period(struct parser *parser, uint64_t *ns);

void parser_explain(const struct parser *parser, char message[MESSAGE_SIZE]);

#endif
