// SPDX-License-Identifier: GPL-2.0
/* Cuts a stream of bytes into lines. */
#include "util/lines.h"

static bool finish_line(struct lines *lines, struct text *line)
{
	*line = (struct text){ lines->partial, lines->len };
	/* Any line may begin with a byte-order mark, since files can be concatenated. */
	text_take(line, "\ufeff");
	lines->len = 0;
	lines->number++;
	return true;
}

bool lines_next(struct lines *lines, struct text *input, struct text *line)
{
	while (input->len) {
		bool after_cr = lines->after_cr;
		char byte = input->at[0];

		text_skip(input, 1);
		lines->after_cr = byte == '\r';
		if (byte == '\n' && after_cr)
			continue;
		if (byte == '\n' || byte == '\r')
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
