/* SPDX-License-Identifier: MIT */
/* Classes of characters. Those of <ctype.h> depend on the locale of the program that calls us. */
#ifndef TICKWHEEL_ASCII_H
#define TICKWHEEL_ASCII_H

#include <stdbool.h>

static inline bool ascii_is_blank(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool ascii_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline char ascii_lower(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool ascii_is_letter(char c)
{
	return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

/* Whether two strings differ in letter case at most. */
static inline bool ascii_alike(const char *one, const char *other)
{
	for (; ascii_lower(*one) == ascii_lower(*other); one++, other++)
		if (!*one)
			return true;
	return false;
}

/* Takes the digits at *@at, and returns their value, or -1 if there are none or it is too large. */
static inline int ascii_take_number(const char **at, int most)
{
	int value = ascii_is_digit(**at) ? 0 : -1;

	for (; ascii_is_digit(**at); ++*at)
		if (value <= most)
			value = value * 10 + (**at - '0');
	return value <= most ? value : -1;
}

#endif /* TICKWHEEL_ASCII_H */
