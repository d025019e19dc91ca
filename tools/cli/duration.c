// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <linux/tickwheel.h>

#include "duration.h"

#define NS_PER_MINUTE	(60 * NS_PER_S)

/* Largest first. The first spelling is the one printed. */
static const struct unit {
	uint64_t ns;
	const char *spellings[7];
} units[] = {
	{ 1440 * NS_PER_MINUTE,	{ "d", "day", "days" } },
	{ 60 * NS_PER_MINUTE,	{ "h", "hr", "hrs", "hour", "hours" } },
	{ NS_PER_MINUTE,	{ "m", "min", "mins", "minute", "minutes" } },
	{ NS_PER_S,		{ "s", "sec", "secs", "second", "seconds" } },
	{ NS_PER_MS,		{ "ms", "msec", "millisecond", "milliseconds" } },
	/* The micro sign and the Greek letter mu look the same. */
	{ NS_PER_US,		{ "us", "\u00b5s", "\u03bcs", "usec", "microsecond",
				  "microseconds" } },
	{ 1,			{ "ns", "nsec", "nanosecond", "nanoseconds" } },
};

/* One number and its unit, such as the 30m of 1h30m. */
struct term {
	struct text whole;
	struct text fraction;
	struct text unit;
};

static bool starts_number(struct text text)
{
	return text.len && (isdigit((unsigned char)text.at[0]) || text.at[0] == '.');
}

static struct text take_digits(struct text *text)
{
	struct text digits = { text->at, 0 };

	while (digits.len < text->len && isdigit((unsigned char)text->at[digits.len]))
		digits.len++;
	text_skip(text, digits.len);
	return digits;
}

static struct term take_term(struct text *text)
{
	struct term term = { .whole = take_digits(text) };

	if (text_take(text, "."))
		term.fraction = take_digits(text);
	text_skip_blanks(text);
	term.unit.at = text->at;
	for (; text->len && !starts_number(*text) && !text_blank(*text); text_skip(text, 1))
		term.unit.len++;
	text_skip_blanks(text);
	return term;
}

/* Nanoseconds in the unit, or 0 if there is no such unit. */
static uint64_t unit_size(struct text name)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		for (const char *const *spelling = units[i].spellings; *spelling; spelling++)
			if (text_is_keyword(name, *spelling))
				return units[i].ns;
	return 0;
}

/* Integers only: a double cannot hold a time of day to the nanosecond. */
static bool add_term(uint64_t *sum, const struct term *term, uint64_t unit)
{
	uint64_t whole = 0, part = 0;

	for (size_t i = 0; i < term->whole.len; i++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, term->whole.at[i] - '0', &whole))
			return false;
	for (size_t i = term->fraction.len; i--;)
		part = (part + (term->fraction.at[i] - '0') * unit + 9) / 10;

	return !__builtin_mul_overflow(whole, unit, &whole) &&
	       !__builtin_add_overflow(*sum + part, whole, sum) && *sum < TICKWHEEL_NEVER;
}

static int refuse(const char **why, const char *cause)
{
	*why = cause;
	return -EINVAL;
}

int duration_parse(struct text text, uint64_t *ns, const char **why)
{
	uint64_t previous = 0;

	text_skip_blanks(&text);
	if (text_take(&text, "-") || text_take(&text, "\u2212"))
		return refuse(why, "a duration cannot be negative");
	text_take(&text, "+");
	if (memchr(text.at, ',', text.len))
		return refuse(why, "a comma is ambiguous; write 1.5s or 1500s");
	if (memchr(text.at, ':', text.len))
		return refuse(why, "a colon is ambiguous; write 1h30m or 1m30s");

	*ns = 0;
	do {
		struct term term = take_term(&text);
		uint64_t unit = term.unit.len ? unit_size(term.unit) : NS_PER_S;

		if (!term.whole.len && !term.fraction.len)
			return refuse(why, "expected a duration such as 250ms, 1.5s or 1h30m");
		if (!unit)
			return refuse(why, "unknown unit; use ns, us, ms, s, m, h or d");
		if (!term.unit.len && (previous || text.len))
			return refuse(why, "each of several numbers needs a unit, as in 1m30s");
		if (previous && unit >= previous)
			return refuse(why, "units must go from larger to smaller, as in 1h30m");
		if (!add_term(ns, &term, unit)) {
			*why = "too large; the most is 292 years";
			return -ERANGE;
		}
		previous = unit;
	} while (text.len);
	return 0;
}

int duration_parse_when(struct text text, uint64_t *ns, bool *absolute, const char **why)
{
	*absolute = text_take(&text, "@");
	return duration_parse(text, ns, why);
}

static const struct unit *largest_unit(uint64_t ns)
{
	const struct unit *unit = units;

	while (unit->ns > (ns ? ns : NS_PER_S))
		unit++;
	return unit;
}

static char *put_number(char *out, uint64_t number)
{
	if (number >= 10)
		out = put_number(out, number / 10);
	*out = '0' + number % 10;
	return out + 1;
}

/* @unit is a power of ten. */
static void put_decimal(char *out, uint64_t ns, uint64_t unit, const char *name)
{
	out = put_number(out, ns / unit);
	ns %= unit;
	if (ns)
		*out++ = '.';
	for (; ns; ns %= unit) {
		unit /= 10;
		*out++ = '0' + ns / unit;
	}
	stpcpy(out, name);
}

struct label duration_exact(uint64_t ns)
{
	const struct unit *unit = largest_unit(ns);
	struct label label;
	char *end = label.text;

	for (; unit->ns > NS_PER_S; unit++) {
		if (ns >= unit->ns)
			end = stpcpy(put_number(end, ns / unit->ns), unit->spellings[0]);
		ns %= unit->ns;
	}
	if (ns || end == label.text)
		put_decimal(end, ns, unit->ns, unit->spellings[0]);
	return label;
}

struct label duration_seconds(uint64_t ns)
{
	struct label label;

	put_decimal(label.text, ns, NS_PER_S, "s");
	return label;
}

struct label duration_rough(uint64_t ns)
{
	const struct unit *unit = largest_unit(ns);
	double value = (double)ns / unit->ns;
	struct label label;

	snprintf(label.text, sizeof(label.text), value < 100 ? "%.3g%s" : "%.0f%s", value,
		 unit->spellings[0]);
	return label;
}
