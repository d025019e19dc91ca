/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes that came from a user: taking them apart, and making them safe to print. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

#define PRINTF_LIKE(index)	__attribute__((format(printf, index, (index) + 1)))

/* This is room enough for @len bytes once they are escaped, and for a NUL. */
#define TEXT_ESCAPED_SIZE(len)	(6 * (len) + 1)

/* A text is a view of bytes that it does not own. They need not end in a NUL. */
struct text {
	const char *at;
	size_t len;
};

static inline void text_skip(struct text *text, size_t len)
{
	text->at += len;
	text->len -= len;
}

struct text text_of(const char *string);
bool text_take(struct text *text, const char *prefix);
struct text text_take_digits(struct text *text);

/* Whether @text is digits alone, and at most @most. */
bool text_to_number(struct text text, unsigned int base, uint64_t most, uint64_t *value);

/* @keyword is in lower case; @text may be in any. */
static inline bool text_take_keyword(struct text *text, const char *keyword)
{
	size_t len;

	for (len = 0; keyword[len]; len++) {
		char byte = len < text->len ? text->at[len] : '\0';

		if (keyword[len] != (byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte))
			return false;
	}
	text_skip(text, len);
	return true;
}

static inline bool text_is_keyword(struct text text, const char *keyword)
{
	return text_take_keyword(&text, keyword) && !text.len;
}

/* Returns the length of the first character, or 0 if it is not well-formed UTF-8. */
size_t text_decode(struct text text, uint32_t *code);
bool text_is_utf8(struct text text);

/* Returns the longest start of @text within @len bytes that splits no character. */
struct text text_clip(struct text text, size_t len);

/* Whether @text starts with a blank. Only ASCII's white space counts as one. */
static inline bool text_blank(struct text text)
{
	return text.len && (text.at[0] == ' ' || (text.at[0] >= '\t' && text.at[0] <= '\r'));
}

void text_skip_blanks(struct text *text);

/* Whether the character drives a terminal, breaks a line or reorders what follows it. */
bool text_is_control(uint32_t code);

/*
 * Whether the character is not ASCII, and shows as a space or as nothing. It separates no
 * words, so it is escaped in names and messages, where a reader would think that it did.
 */
bool text_looks_blank(uint32_t code);

/* Writes @text for a terminal, or for the inside of a JSON string. Returns @out. */
char *text_escape(char *out, struct text text, bool json);

#endif
