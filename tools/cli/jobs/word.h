/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A job's name and data need not be text, so they are escaped in a line of text. \xNN stands for a
 * backslash, a control character or a byte that is not UTF-8. It also stands for a blank or a #
 * that would otherwise be read as a separator or as the start of a comment.
 */
#ifndef CLI_WORD_H
#define CLI_WORD_H

#include "util/text.h"

#define WORD_SIZE(len)	(4 * (len) + 1)

#define TOO_MUCH_DATA	"the data is over 4096 bytes; keep it in a file, and put the file's name"

/*
 * Both functions write the escaped text to @out, which needs WORD_SIZE() bytes, and return @out. A
 * name becomes one word. Data ends its line, so it keeps the spaces inside it.
 */
char *word_of_name(char *out, struct text name);
char *word_of_data(char *out, struct text data);

/*
 * Decodes @word into @out, and returns the decoded length. Returns -EINVAL for a bad escape, or
 * -E2BIG if the result is longer than @room.
 */
int word_decode(struct text word, char *out, size_t room);

#endif
