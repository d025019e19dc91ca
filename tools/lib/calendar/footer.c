// SPDX-License-Identifier: MIT
/* Reads and applies the POSIX rule that ends a TZif file, such as CET-1CEST,M3.5.0,M10.5.0/3. */
#include <string.h>

#include "ascii.h"
#include "tzif.h"

#define MEAN_YEAR		31556952
#define MAX_OFFSET_HOURS	24
#define MAX_CHANGE_HOURS	167

static bool take(const char **at, char c)
{
	if (**at != c)
		return false;
	++*at;
	return true;
}

static bool take_abbreviation(const char **at)
{
	const char *start = *at;

	if (take(at, '<')) {
		*at += strcspn(*at, ">");
		return take(at, '>');
	}
	while (ascii_is_letter(**at))
		++*at;
	return *at - start >= 3;
}

/* Takes [+-]H[:M[:S]]. */
static bool take_time(const char **at, int most_hours, int32_t *time)
{
	bool negative = !take(at, '+') && take(at, '-');
	int hours = ascii_take_number(at, most_hours);
	int minutes = take(at, ':') ? ascii_take_number(at, 59) : 0;
	int seconds = take(at, ':') ? ascii_take_number(at, 59) : 0;

	*time = (hours * CIVIL_HOUR + minutes * CIVIL_MINUTE + seconds) * (negative ? -1 : 1);
	return hours >= 0 && minutes >= 0 && seconds >= 0;
}

/* POSIX counts an offset westwards. */
static bool take_offset(const char **at, int32_t *offset)
{
	bool taken = take_time(at, MAX_OFFSET_HOURS, offset);

	*offset = -*offset;
	return taken;
}

static bool take_change(const char **at, struct twl_change *change)
{
	if (!take(at, ','))
		return false;
	if (take(at, 'M')) {
		change->form = CHANGE_WEEKDAY;
		change->month = ascii_take_number(at, 12);
		change->week = take(at, '.') ? ascii_take_number(at, 5) : -1;
		change->day = take(at, '.') ? ascii_take_number(at, 6) : -1;
		if (change->month < 1 || change->week < 1)
			return false;
	} else {
		change->form = take(at, 'J') ? CHANGE_JULIAN : CHANGE_DAY_OF_YEAR;
		change->day = ascii_take_number(at, 365);
	}
	if (change->day < (change->form == CHANGE_JULIAN ? 1 : 0))
		return false;
	change->time = 2 * CIVIL_HOUR;
	return !take(at, '/') || take_time(at, MAX_CHANGE_HOURS, &change->time);
}

bool twl_footer_parse(const char *string, struct twl_footer *footer)
{
	const char *at = string;

	if (!take_abbreviation(&at) || !take_offset(&at, &footer->standard))
		return false;
	footer->summer = footer->standard;
	if (!*at)
		return true;
	footer->summer += CIVIL_HOUR;
	return take_abbreviation(&at) && (*at == ',' || take_offset(&at, &footer->summer)) &&
	       take_change(&at, &footer->start) && take_change(&at, &footer->end) && !*at;
}

static int day_of_change(const struct twl_change *change, int year)
{
	struct civil_month month;
	int day;

	if (change->form == CHANGE_DAY_OF_YEAR)
		return civil_month(year, 1).first_day + change->day;
	/* This form counts from 1, and never counts 29 February. */
	if (change->form == CHANGE_JULIAN)
		return civil_month(year, 1).first_day + change->day - 1 +
		       (change->day >= 60 && civil_is_leap(year));

	month = civil_month(year, change->month);
	day = (change->day - civil_weekday(month.first_day) + 7) % 7 + 7 * (change->week - 1);
	return month.first_day + (day < month.length ? day : day - 7);
}

/*
 * A change can fall a week outside its year, so we try two years on each side. Summer time that
 * lasts all year ends at the instant when the next one starts, and then the later year wins.
 */
struct twl_span twl_footer_span(const struct twl_footer *footer, int64_t time)
{
	const struct twl_change *changes[] = { &footer->start, &footer->end };
	const int32_t offsets[] = { footer->standard, footer->summer };
	struct twl_span span = { INT64_MAX, footer->standard };
	int middle = 1970 + time / MEAN_YEAR;
	int64_t latest = INT64_MIN;

	if (footer->summer == footer->standard)
		return span;
	for (int year = middle - 2; year <= middle + 2; year++) {
		for (int i = 0; i < 2; i++) {
			int64_t at = (int64_t)day_of_change(changes[i], year) * CIVIL_DAY +
				     changes[i]->time - offsets[i];

			if (at > time && at < span.end) {
				span.end = at;
			} else if (at <= time && at >= latest) {
				latest = at;
				span.offset = offsets[!i];
			}
		}
	}
	return span;
}
