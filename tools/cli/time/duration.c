// SPDX-License-Identifier: GPL-2.0
/* Reads and prints durations, exactly and with integers alone. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <linux/tickwheel.h>

#include "time/duration.h"

#define NS_PER_MINUTE	(60 * NS_PER_S)

/* An exponent this large puts any digit out of range, or under a nanosecond. */
#define MAX_EXPONENT	9999

enum { YEARS, MONTHS, WEEKS, DAYS, HOURS, MINUTES, SECONDS };

/* The largest comes first. We print the first spelling. Years and months have no fixed length. */
static const struct unit {
	uint64_t ns;
	const char *spellings[11];
} units[] = {
	{ 0,			{ "y", "yr", "yrs", "year", "years" } },
	{ 0,			{ "mo", "mon", "mons", "month", "months" } },
	{ 7 * NS_PER_DAY,	{ "w", "wk", "wks", "week", "weeks" } },
	{ NS_PER_DAY,		{ "d", "day", "days" } },
	{ 60 * NS_PER_MINUTE,	{ "h", "hr", "hrs", "hour", "hours" } },
	{ NS_PER_MINUTE,	{ "m", "min", "mins", "minute", "minutes" } },
	{ NS_PER_S,		{ "s", "sec", "secs", "second", "seconds" } },
	{ NS_PER_MS,		{ "ms", "msec", "msecs", "millis", "millisecond",
				  "milliseconds" } },
	/* The micro sign and the Greek letter mu look the same. */
	{ NS_PER_US,		{ "us", "\u00b5s", "\u03bcs", "usec", "usecs", "micros",
				  "microsecond", "microseconds" } },
	{ 1,			{ "ns", "nsec", "nsecs", "nanos", "nanosecond", "nanoseconds" } },
};

struct number {
	struct text whole;
	struct text fraction;
	long exponent;
};

struct parser {
	struct text rest;
	uint64_t sum;
	unsigned int seen;	/* a bit for each of units[] */
	const char *why;
};

static int refuse(struct parser *parser, const char *why)
{
	parser->why = why;
	return -EINVAL;
}

static long take_exponent(struct text *text)
{
	struct text ahead = *text, digits;
	long exponent = 0;
	bool negative;

	if (!text_take_keyword(&ahead, "e"))
		return 0;
	negative = !text_take(&ahead, "+") && text_take(&ahead, "-");
	digits = text_take_digits(&ahead);
	if (!digits.len)
		return 0;
	for (size_t i = 0; i < digits.len && exponent < MAX_EXPONENT; i++)
		exponent = 10 * exponent + digits.at[i] - '0';
	*text = ahead;
	return negative ? -exponent : exponent;
}

/* Only ISO 8601 makes it plain that a comma is a decimal one. */
static int take_number(struct parser *parser, struct number *number, bool iso)
{
	struct text *rest = &parser->rest;

	if (text_take(rest, "-"))
		return refuse(parser, "a duration cannot be negative; write 0 or now");
	*number = (struct number){ .whole = text_take_digits(rest) };
	if (text_take(rest, ".") || (iso && text_take(rest, ",")))
		number->fraction = text_take_digits(rest);
	if (!number->whole.len && !number->fraction.len)
		return refuse(parser, "expected a duration such as 250ms, 1.5s or 1h30m");
	number->exponent = take_exponent(rest);
	return 0;
}

/* @place counts from the first digit that is written. Beyond either end, the digits are 0. */
static unsigned int digit_at(const struct number *number, long place)
{
	if (place < 0 || (size_t)place >= number->whole.len + number->fraction.len)
		return 0;
	if ((size_t)place < number->whole.len)
		return number->whole.at[place] - '0';
	return number->fraction.at[place - number->whole.len] - '0';
}

/* This uses only integers, since a double cannot hold a Unix time to the nanosecond. */
static bool add_product(uint64_t *sum, const struct number *number, uint64_t unit)
{
	long point = (long)number->whole.len + number->exponent;
	uint64_t whole = 0, part = 0;

	for (long i = 0; i < point; i++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, digit_at(number, i), &whole))
			return false;
	for (long i = number->whole.len + number->fraction.len; i-- > point;)
		part = (part + digit_at(number, i) * unit + 9) / 10;

	return !__builtin_mul_overflow(whole, unit, &whole) &&
	       !__builtin_add_overflow(*sum + part, whole, sum) && *sum < TICKWHEEL_NEVER;
}

static bool is_zero(const struct number *number)
{
	uint64_t value = 0;

	return add_product(&value, number, 1) && !value;
}

static int add_term(struct parser *parser, const struct number *number, int unit)
{
	/* Minutes before days were meant as months, as in 1M2d. */
	if ((unit < WEEKS && !is_zero(number)) || (unit <= DAYS && parser->seen & 1 << MINUTES))
		return refuse(parser, "months and years vary in length; write days, as in 30d");
	if (parser->seen & 1 << unit)
		return refuse(parser, "a unit comes twice; write each once, as in 1h30m");
	parser->seen |= 1 << unit;
	if (add_product(&parser->sum, number, units[unit].ns))
		return 0;
	parser->why = "too large; the most is 292 years";
	return -ERANGE;
}

/* Reads what follows the P of an ISO 8601 duration, such as PT1H30M or P2W. */
static int parse_iso(struct parser *parser)
{
	static const char *const letters[] = { "y", "m", "w", "d", "h", "m", "s" };
	struct text *rest = &parser->rest;
	int unit = YEARS, last = DAYS, err;

	do {
		struct number number;

		if (last == DAYS && text_take_keyword(rest, "t")) {
			unit = HOURS;
			last = SECONDS;
		}
		err = take_number(parser, &number, true);
		if (err)
			return err;
		while (unit <= last && !text_take_keyword(rest, letters[unit]))
			unit++;
		if (unit > last)
			return refuse(parser, "expected an ISO 8601 duration such as P1DT2H30M");
		err = add_term(parser, &number, unit++);
	} while (!err && rest->len);
	return err;
}

static bool take_sixtieths(struct parser *parser, struct number *number)
{
	return !take_number(parser, number, false) && number->whole.len == 2 &&
	       number->whole.at[0] < '6' && !number->exponent;
}

/* Reads what follows the first colon of 1:30:00. We refuse 1:30, which may be hours or minutes. */
static int parse_colons(struct parser *parser, const struct number *hours)
{
	struct number minutes, seconds;

	if (hours->fraction.len || !take_sixtieths(parser, &minutes) || minutes.fraction.len ||
	    !text_take(&parser->rest, ":") || !take_sixtieths(parser, &seconds) || parser->rest.len)
		return refuse(parser, "a colon is ambiguous; write 1h30m, 1:30:00 or @15:00");
	return add_term(parser, hours, HOURS) ?: add_term(parser, &minutes, MINUTES) ?:
	       add_term(parser, &seconds, SECONDS);
}

static struct text take_unit(struct text *text)
{
	struct text name;

	text_skip_blanks(text);
	name = (struct text){ text->at, 0 };
	for (; text->len && !text_blank(*text); text_skip(text, 1), name.len++)
		if (isdigit((unsigned char)text->at[0]) || text->at[0] == '.' || text->at[0] == ',')
			break;
	text_skip_blanks(text);
	return name;
}

static int find_unit(struct text name)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		for (const char *const *spelling = units[i].spellings; *spelling; spelling++)
			if (text_is_keyword(name, *spelling))
				return i;
	return -1;
}

/* 0300 and 03.00 may be times of day. 05 is how programs pad a count of seconds. */
static bool may_be_time_of_day(const struct number *number)
{
	return number->whole.len > 1 && number->whole.at[0] == '0' &&
	       (number->whole.len > 2 || number->fraction.len == 2);
}

/* Reads one number and its unit, such as the 30m of 1h30m. */
static int parse_term(struct parser *parser)
{
	struct text *rest = &parser->rest, name;
	struct number number;
	int unit, err = take_number(parser, &number, false);

	if (err)
		return err;
	if (text_take(rest, ":"))
		return parse_colons(parser, &number);
	if (text_take(rest, ","))
		return refuse(parser, "a comma is ambiguous; write 1.5s or 1500s");

	name = take_unit(rest);
	if (!name.len && (parser->seen || rest->len))
		return refuse(parser, "each of several numbers needs a unit, as in 1m30s");
	if (!name.len && may_be_time_of_day(&number))
		return refuse(parser, "a leading zero is ambiguous; write a unit, as in 300s, "
				      "or a time of day, as in @03:00");
	/* Many programs write months so. Beside another unit, as in 1H30M, it is minutes. */
	if (name.len == 1 && name.at[0] == 'M' && !parser->seen && !rest->len)
		return refuse(parser, "M is ambiguous; write minutes as in 1m, or days as in 30d");
	unit = name.len ? find_unit(name) : SECONDS;
	if (unit < 0)
		return refuse(parser, "unknown unit; use ns, us, ms, s, m, h, d or w");
	return add_term(parser, &number, unit);
}

/* Reads a sum, such as "1h30m", "1 hour and 30 minutes" or "2 days, 1:30:00". */
static int parse_terms(struct parser *parser)
{
	for (;;) {
		int err = parse_term(parser);

		if (err || !parser->rest.len)
			return err;
		text_take(&parser->rest, ",");
		text_skip_blanks(&parser->rest);
		text_take_keyword(&parser->rest, "and");
		text_skip_blanks(&parser->rest);
	}
}

int duration_parse(struct text text, uint64_t *ns, const char **why)
{
	struct parser parser = { .rest = text };
	int err;

	text_skip_blanks(&parser.rest);
	text_take(&parser.rest, "+");
	err = text_take_keyword(&parser.rest, "p") ? parse_iso(&parser) : parse_terms(&parser);
	*ns = parser.sum;
	*why = parser.why;
	return err;
}

static const struct unit *largest_unit(uint64_t ns)
{
	const struct unit *unit = &units[DAYS];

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
