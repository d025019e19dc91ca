/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A job's name and data are any bytes. In a line of text they are written with
 * \xNN for a backslash, a control character or a byte that is not UTF-8, and for
 * a blank or a # where it would not be read back as itself.
 */
#ifndef CLI_WORD_H
#define CLI_WORD_H

#include "util/text.h"

#define WORD_SIZE(len)	(4 * (len) + 1)

#define TOO_MUCH_DATA	"the data is over 4096 bytes; keep it in a file, and put the file's name"

/* Each returns @out. A name is one word; data is the rest of a line. */
char *word_of_name(char *out, struct text name);
char *word_of_data(char *out, struct text data);

/* Returns the length in @out; or -EINVAL for a bad escape, or -E2BIG for more than @room. */
int word_decode(struct text word, char *out, size_t room);

#endif
