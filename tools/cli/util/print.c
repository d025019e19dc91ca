// SPDX-License-Identifier: GPL-2.0
/* Formats text into the queue of standard output. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/output.h"

void print(const char *format, ...)
{
	size_t room = 128, len;
	va_list args;

	for (;; room = len + 1) {
		va_start(args, format);
		len = vsnprintf(output_reserve(room), room, format, args);
		va_end(args);
		if (len < room)
			break;
	}
	output_commit(len);
}

void print_string(const char *string)
{
	size_t len = strlen(string);

	memcpy(output_reserve(len + 1), string, len);
	output_commit(len);
}

void print_text(struct text text, bool json)
{
	char *room = output_reserve(TEXT_ESCAPED_SIZE(text.len));

	output_commit(strlen(text_escape(room, text, json)));
}
