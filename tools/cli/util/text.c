// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

bool text_take(struct text *text, const char *prefix)
{
	size_t len = strlen(prefix);

	if (text->len < len || memcmp(text->at, prefix, len))
		return false;
	text_skip(text, len);
	return true;
}

struct text text_take_digits(struct text *text)
{
	struct text digits = { text->at, 0 };

	while (digits.len < text->len && isdigit((unsigned char)text->at[digits.len]))
		digits.len++;
	text_skip(text, digits.len);
	return digits;
}

bool text_to_number(struct text text, unsigned int base, uint64_t most, uint64_t *value)
{
	*value = 0;
	for (size_t i = 0; i < text.len; i++) {
		unsigned int digit = text.at[i] - '0';

		if (digit >= base || digit > most || *value > (most - digit) / base)
			return false;
		*value = *value * base + digit;
	}
	return text.len;
}

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

size_t text_decode(struct text text, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t len;

	if (!text.len)
		return 0;
	*code = (unsigned char)text.at[0];
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code > 0xf4)
		return 0;

	len = *code < 0xe0 ? 2 : *code < 0xf0 ? 3 : 4;
	if (len > text.len)
		return 0;
	*code &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if (!is_continuation(text.at[i]))
			return 0;
		*code = *code << 6 | (text.at[i] & 0x3f);
	}
	if (*code < least[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

bool text_is_utf8(struct text text)
{
	uint32_t code;
	size_t len;

	while ((len = text_decode(text, &code)))
		text_skip(&text, len);
	return !text.len;
}

struct text text_clip(struct text text, size_t len)
{
	if (text.len <= len)
		return text;
	for (int i = 0; i < 3 && len && is_continuation(text.at[len]); i++)
		len--;
	return (struct text){ text.at, len };
}

/* Text pasted from a page has spaces that look like any other, or like nothing. */
size_t text_wide_blank(struct text text)
{
	uint32_t code;
	size_t len = text_decode(text, &code);

	if (!len)
		return 0;
	if (code == 0xa0 || (code >= 0x2000 && code <= 0x200b) || code == 0x202f ||
	    code == 0x3000 || code == 0xfeff)
		return len;
	return 0;
}

void text_skip_blanks(struct text *text)
{
	size_t len;

	while ((len = text_blank(*text)))
		text_skip(text, len);
}

bool text_is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

char *text_escape(char *out, struct text text, bool json)
{
	char *end = out;

	while (text.len) {
		uint32_t code;
		size_t len = text_decode(text, &code);

		if (!len && json) {
			end = stpcpy(end, "\\ufffd");
		} else if (!len || (!json && len == 1 && text_is_control(code))) {
			end += sprintf(end, "\\x%02x", (unsigned char)text.at[0]);
		} else if (text_is_control(code)) {
			end += sprintf(end, "\\u%04x", code);
		} else {
			if (json && (code == '"' || code == '\\'))
				*end++ = '\\';
			end = mempcpy(end, text.at, len);
		}
		text_skip(&text, len ? len : 1);
	}
	*end = '\0';
	return out;
}
