// SPDX-License-Identifier: GPL-2.0
/* This file escapes a job's name and data for a line of text, and decodes them again. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jobs/word.h"

static char *encode(char *out, struct text text, bool is_name)
{
	char *end = out;

	while (text.len) {
		uint32_t code;
		size_t len = text_decode(text, &code);
		bool plain = len && code != '\\' && !text_is_control(code);

		if (text_blank(text) && (is_name || end == out || len == text.len))
			plain = false;
		if (plain && is_name && text_looks_blank(code))
			plain = false;
		if (is_name && end == out && text.at[0] == '#')
			plain = false;
		len = len ?: 1;
		for (size_t i = 0; i < len && !plain; i++)
			end += sprintf(end, "\\x%02x", (unsigned char)text.at[i]);
		if (plain)
			end = mempcpy(end, text.at, len);
		text_skip(&text, len);
	}
	*end = '\0';
	return out;
}

char *word_of_name(char *out, struct text name)
{
	return encode(out, name, true);
}

char *word_of_data(char *out, struct text data)
{
	return encode(out, data, false);
}

int word_decode(struct text word, char *out, size_t room)
{
	size_t len;

	for (len = 0; word.len; len++) {
		if (len == room)
			return -E2BIG;
		if (word.at[0] != '\\') {
			out[len] = word.at[0];
			text_skip(&word, 1);
		} else if (word.len >= 4 && word.at[1] == 'x' &&
			   isxdigit((unsigned char)word.at[2]) &&
			   isxdigit((unsigned char)word.at[3])) {
			out[len] = strtol((char []){ word.at[2], word.at[3], '\0' }, NULL, 16);
			text_skip(&word, 4);
		} else {
			return -EINVAL;
		}
	}
	return len;
}
