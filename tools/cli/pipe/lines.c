// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "pipe/lines.h"

static bool finish_line(struct lines *lines, struct text *line)
{
	*line = (struct text){ lines->partial, lines->len };
	if (line->len)
		lines->utf16 = memchr(line->at, '\0', line->len);
	lines->len = 0;
	lines->number++;
	return true;
}

bool lines_next(struct lines *lines, struct text *input, struct text *line)
{
	while (input->len) {
		bool after_end = lines->after_end, after_cr = lines->after_cr;
		char byte = input->at[0];

		text_skip(input, 1);
		lines->after_end = byte == '\n' || byte == '\r';
		/* UTF-16 is refused, but with true line numbers and no harm to the next line. */
		if (!byte && after_end && lines->utf16)
			continue;
		lines->after_cr = byte == '\r';
		if (byte == '\n' && after_cr)
			continue;
		if (lines->after_end)
			return finish_line(lines, line);
		if (lines->len < sizeof(lines->partial))
			lines->partial[lines->len++] = byte;
	}
	return false;
}

struct text lines_rest(struct lines *lines)
{
	struct text rest = { lines->partial, 0 };

	if (lines->len)
		finish_line(lines, &rest);
	lines->after_cr = false;
	return rest;
}
