// SPDX-License-Identifier: GPL-2.0
/* Takes apart the text that users give, and escapes it for printing. */
#include <ctype.h>
#include <err.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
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

/* Unlike mbrtowc(), iconv() reads UTF-8 whatever locales are installed. */
size_t text_decode(struct text text, uint32_t *code)
{
	static iconv_t decoder;
	char *in = (char *)text.at, *out = (char *)code;
	size_t in_left = text.len < 4 ? text.len : 4, out_left = sizeof(*code);

	if (text.len && isascii(text.at[0])) {
		*code = text.at[0];
		return 1;
	}
	decoder = decoder ?: iconv_open("WCHAR_T", "UTF-8");
	if (decoder == (iconv_t)-1)
		err(EXIT_FAILURE, "cannot read UTF-8");
	iconv(decoder, &in, &in_left, &out, &out_left);
	/* glibc also accepts the codes that lie beyond Unicode. */
	return out_left || *code > 0x10ffff ? 0 : in - text.at;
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

void text_skip_blanks(struct text *text)
{
	while (text_blank(*text))
		text_skip(text, 1);
}

bool text_is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

bool text_looks_blank(uint32_t code)
{
	return code == 0xa0 || (code >= 0x2000 && code <= 0x200b) || code == 0x202f ||
	       code == 0x3000 || code == 0xfeff;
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
		} else if (text_is_control(code) || (!json && text_looks_blank(code))) {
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
