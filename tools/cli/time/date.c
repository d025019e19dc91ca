// SPDX-License-Identifier: GPL-2.0
/*
 * A date is [weekday] [day] [time] [zone]. strptime() reads each part, and the
 * parts make a reading of a wall clock, which the zone then places in time.
 */

/* Without these, a 32-bit program's dates would end in 2038. No time_t leaves this file. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _FILE_OFFSET_BITS	64
#define _TIME_BITS		64

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <linux/tickwheel.h>

#include "time/date.h"
#include "time/zone.h"

#define DATE_MAX_BYTES	128
#define DAY		86400
#define EXAMPLE		"@2031-05-04T09:00:00+02:00"

struct parser {
	const char *rest;	/* in upper case */
	struct tm tm;
	uint64_t fraction_ns;
	int weekday;		/* or -1 */
	int days_ahead;		/* of "today" and "tomorrow"; else -1 */
	bool has_day, has_year, has_offset;
	long offset;		/* seconds east of UTC */
	char zone[8];		/* an abbreviation, such as CEST */
	char *zone_name;	/* such as Europe/Berlin, or empty */
	bool bracketed;		/* The zone's name was in brackets. */
	const char *why;
};

static int refuse(struct parser *parser, const char *why)
{
	parser->why = why;
	return -EINVAL;
}

static int out_of_range(struct parser *parser)
{
	parser->why = "dates run from 1970 to 2262";
	return -ERANGE;
}

/* Consumes @format if all of it matches, and any year has four digits. */
static bool take(struct parser *parser, const char *format)
{
	struct tm tm = parser->tm;
	const char *end = parser->rest;

	/* Only some C libraries skip the blanks before a number. */
	if (format[0] == '%' && strchr("YdHI", format[1]))
		end += strspn(end, " ");
	end = strptime(end, format, &tm);
	if (!end || (strchr(format, 'Y') && tm.tm_year + 1900 < 1000))
		return false;
	parser->tm = tm;
	parser->rest = end;
	return true;
}

static void take_day(struct parser *parser)
{
	static const char *const forms[] = {
		"%Y-%m-%d", "%Y/%m/%d", "%Y%m%dT", "%d %b %Y", "%b %d %Y", "%b %d, %Y",
	};

	if (isalpha((unsigned char)parser->rest[0])) {
		parser->days_ahead = take(parser, "TODAY") ? 0 : take(parser, "TOMORROW") ? 1 : -1;
		if (take(parser, "%a, ") || take(parser, "%a "))
			parser->weekday = parser->tm.tm_wday;
	}
	for (size_t i = 0; i < ARRAY_SIZE(forms) && !parser->has_year; i++)
		parser->has_year = take(parser, forms[i]);
	/* date(1) puts the year last. */
	parser->has_day = parser->has_year || take(parser, "%b %d");
}

static void take_fraction(struct parser *parser)
{
	char number[DATE_MAX_BYTES] = ".";
	const char *why;
	size_t digits;

	if (parser->rest[0] != '.' && parser->rest[0] != ',')
		return;
	digits = strspn(parser->rest + 1, "0123456789");
	memcpy(number + 1, parser->rest + 1, digits);
	if (!duration_parse(text_of(number), &parser->fraction_ns, &why))
		parser->rest += 1 + digits;
}

static bool take_clock_reading(struct parser *parser, bool compact)
{
	if (take(parser, "%H:%M:%S") ||
	    (compact && strspn(parser->rest, "0123456789") == 6 && take(parser, "%H%M%S"))) {
		take_fraction(parser);
		return true;
	}
	return take(parser, "%H:%M") ||
	       (compact && strspn(parser->rest, "0123456789") == 4 && take(parser, "%H%M"));
}

/* strptime() knows no hour 24, which is the end of a day. */
static bool take_end_of_day(struct parser *parser, bool compact)
{
	struct parser ahead = *parser;

	if (take(&ahead, " 24:00:00") || (compact && take(&ahead, "240000")))
		take_fraction(&ahead);
	else if (!take(&ahead, " 24:00") && !(compact && take(&ahead, "2400")))
		return false;
	if (ahead.fraction_ns)
		return false;
	parser->rest = ahead.rest;
	parser->tm.tm_hour = 24;
	return true;
}

static bool take_time(struct parser *parser)
{
	bool compact = parser->has_year && parser->rest[-1] == 'T';

	if (parser->has_day && !take(parser, "T"))
		take(parser, ",");
	if (strchr(parser->rest, 'M') &&
	    (take(parser, "%I:%M:%S %p") || take(parser, "%I:%M %p") || take(parser, "%I %p")))
		return true;
	return take_clock_reading(parser, compact) || take_end_of_day(parser, compact);
}

/* Reads Z, +02, +0200 or +02:00 into tm_gmtoff. musl's strptime() has no %z. */
static bool take_offset(struct parser *parser)
{
	const char *at = parser->rest + strspn(parser->rest, " ");
	char sign[2], hours[3], minutes[3] = "00";
	int len = 0;

	if (*at == 'Z') {
		parser->tm.tm_gmtoff = 0;
		parser->rest = at + 1;
		return true;
	}
	if (sscanf(at, "%1[-+]%2[0-9]", sign, hours) != 2 || !hours[1])
		return false;
	at += 3;
	sscanf(at, *at == ':' ? ":%2[0-9]%n" : "%2[0-9]%n", minutes, &len);
	if (!minutes[1] || minutes[0] > '5')
		return false;
	parser->tm.tm_gmtoff = (atol(hours) * 60 + atol(minutes)) * (*sign == '-' ? -60 : 60);
	parser->rest = at + len;
	return true;
}

static void take_zone(struct parser *parser)
{
	bool like_go = !strncmp(parser->rest, " +", 2) || !strncmp(parser->rest, " -", 2);
	int len = 0;

	parser->has_offset = take(parser, " UTC") || take(parser, " GMT");
	if (take_offset(parser)) {
		parser->has_offset = true;
		parser->offset = parser->tm.tm_gmtoff;
	}
	if (!parser->rest[0])
		return;

	/* After an offset, Go and JavaScript name the zone, which adds nothing. */
	if (parser->has_offset) {
		sscanf(parser->rest, " (%*[^)])%n", &len);
		if (!len && like_go && parser->has_year && !take_offset(parser))
			sscanf(parser->rest, " %*5[A-Z]%n", &len);
	} else {
		sscanf(parser->rest, " %7[A-Z]%n", parser->zone, &len);
	}
	parser->rest += len;

	/* Go appends a reading of its monotonic clock, which we skip. */
	len = 0;
	sscanf(parser->rest, " M=%*[-+0-9.]%n", &len);
	parser->rest += len;
}

/* Finds the wall clock's reading at the start of the day, in seconds since it showed 1970. */
static int find_midnight(struct parser *parser, uint64_t now_ns, long time_of_day, int64_t *wall)
{
	struct tm *tm = &parser->tm;
	struct tm day = { .tm_year = tm->tm_year, .tm_mon = tm->tm_mon, .tm_mday = tm->tm_mday };
	int64_t now = now_ns / NS_PER_S;

	if (parser->has_day) {
		*wall = timegm(&day);
		if (day.tm_mday != tm->tm_mday)
			return refuse(parser, "that month has no such day");
		if (parser->weekday >= 0 && parser->weekday != day.tm_wday)
			return refuse(parser, "that date is on another day of the week");
		return 0;
	}

	now += parser->has_offset ? parser->offset : zone_offset(now);
	*wall = now - now % DAY;
	if (parser->days_ahead >= 0)
		*wall += parser->days_ahead * DAY;
	else if (time_of_day * NS_PER_S + parser->fraction_ns <=
		 now % DAY * NS_PER_S + now_ns % NS_PER_S)
		*wall += DAY;
	return 0;
}

/* mktime() would guess where the clocks change, so try the offset from each side. */
static int find_local_offset(struct parser *parser, int64_t wall)
{
	long offsets[] = { zone_offset(wall - DAY), zone_offset(wall + DAY) };
	int matches = 0;

	for (int i = 0; i < 1 + (offsets[0] != offsets[1]); i++) {
		int64_t time = wall - offsets[i];

		if (zone_offset(time) == offsets[i] &&
		    (!parser->zone[0] || zone_is_called(parser->zone, time))) {
			parser->offset = offsets[i];
			matches++;
		}
	}
	if (matches > 1)
		return refuse(parser, "local time shows that twice; add an offset, as in +02:00");
	if (!matches && parser->zone[0])
		return refuse(parser, "that is not the local zone; write an offset, as in +02:00");
	if (!matches)
		return refuse(parser, "local time skips that; add an offset, as in +02:00");
	return 0;
}

static int to_unix_time(struct parser *parser, uint64_t now_ns, uint64_t *ns)
{
	long time_of_day = (parser->tm.tm_hour * 60 + parser->tm.tm_min) * 60 + parser->tm.tm_sec;
	int64_t wall;
	int err;

	/* Java prints the offset, and then the zone in brackets, which adds nothing. */
	if (parser->zone_name[0] && (parser->zone[0] || (parser->has_offset && !parser->bracketed)))
		return refuse(parser, "this has two zones; give an offset or a zone's name alone");
	if (!parser->has_offset && !zone_load(parser->zone_name, &parser->why))
		return -EINVAL;
	err = find_midnight(parser, now_ns, time_of_day, &wall);
	if (!err && !parser->has_offset)
		err = find_local_offset(parser, wall + time_of_day);
	if (err)
		return err;
	if (__builtin_mul_overflow(wall + time_of_day - parser->offset, NS_PER_S, ns) ||
	    *ns >= TICKWHEEL_NEVER - parser->fraction_ns)
		return out_of_range(parser);
	*ns += parser->fraction_ns;
	return 0;
}

/* Explains text that matched no form. Returns -ENOMSG if it was not meant as a date. */
static int explain(struct parser *parser, const char *string)
{
	char first[5], mark[2], next[2];

	if (sscanf(string, "%4[0-9]%1[-/.:]%*[0-9]%1[-/.:]", first, mark, next) < 3)
		return strchr(string, ':') ? refuse(parser, "expected a time such as @15:00") :
					     -ENOMSG;
	if (mark[0] != ':' && strlen(first) < 4)
		return refuse(parser, "day and month are ambiguous; write @2031-05-04");
	if (first[0] == '0' && mark[0] != ':')
		return out_of_range(parser);
	return refuse(parser, "no such date or time; write one such as " EXAMPLE);
}

static int parse(struct parser *parser, uint64_t now_ns, uint64_t *ns)
{
	const char *string = parser->rest;
	bool has_time;

	take_day(parser);
	has_time = take_time(parser);
	if (!has_time && !parser->has_day && parser->days_ahead < 0 && parser->weekday < 0)
		return explain(parser, string);
	if (!has_time && parser->has_day && parser->rest[-1] == 'T')
		return refuse(parser, "no such time of day; write one such as " EXAMPLE);
	take_zone(parser);
	if (parser->has_day && !parser->has_year && !take(parser, " %Y"))
		return refuse(parser, "the year is missing; write a date such as " EXAMPLE);

	take(parser, " ");
	if (parser->rest[0] || parser->tm.tm_sec > 60 || labs(parser->offset) >= DAY ||
	    parser->offset != parser->tm.tm_gmtoff || (parser->weekday >= 0 && !parser->has_day))
		return refuse(parser, "expected a time such as @15:00 or " EXAMPLE);
	return to_unix_time(parser, now_ns, ns);
}

/*
 * Takes a zone's name off the end of @text, where it stands in brackets, or as a word with a
 * slash. That comes first, because strptime() would read the start of America as AM.
 */
static void take_zone_name(struct parser *parser, struct text *text)
{
	const char *end = text->at + text->len, *start, *cut;

	while (end > text->at && isspace((unsigned char)end[-1]))
		end--;
	cut = end > text->at && end[-1] == ']' ? memrchr(text->at, '[', end - text->at) : NULL;
	if (cut) {
		parser->bracketed = true;
		/* RFC 9557 marks a zone that must not be ignored with an exclamation mark. */
		start = cut + 1 + (cut[1] == '!');
		end--;
	} else {
		for (cut = end; cut > text->at && !isspace((unsigned char)cut[-1]);)
			cut--;
		start = cut;
		if (!memchr(start, '/', end - start) || !isalpha((unsigned char)*start))
			return;
	}
	if (cut == text->at || start == end || end - start >= DATE_ZONE_SIZE)
		return;
	*(char *)mempcpy(parser->zone_name, start, end - start) = '\0';
	text->len = cut - text->at;
}

int date_parse(struct text text, uint64_t now_ns, struct date *date, const char **why)
{
	char string[DATE_MAX_BYTES], *end = string;
	struct parser parser = { .rest = string, .weekday = -1, .days_ahead = -1 };
	int err;

	text_skip_blanks(&text);
	if (text.len >= sizeof(string))
		return -ENOMSG;
	date->zone[0] = '\0';
	parser.zone_name = date->zone;
	take_zone_name(&parser, &text);
	while (text.len) {
		/* Java and JavaScript print a narrow no-break space before AM and PM. */
		if (text_take(&text, "\u202f")) {
			*end++ = ' ';
			continue;
		}
		*end++ = text_blank(text) ? ' ' : toupper((unsigned char)text.at[0]);
		text_skip(&text, 1);
	}
	*end = '\0';

	err = parse(&parser, now_ns, &date->ns);
	date->local = !parser.has_offset;
	date->any_day = !parser.has_day;
	if (parser.why)
		*why = parser.why;
	return err;
}

struct label date_exact(uint64_t ns)
{
	time_t seconds = ns / NS_PER_S;
	struct label label;
	struct tm tm;
	size_t len = strftime(label.text, sizeof(label.text), "%FT%T", gmtime_r(&seconds, &tm));

	snprintf(label.text + len, sizeof(label.text) - len, ".%09uZ",
		 (unsigned int)(ns % NS_PER_S));
	return label;
}

struct label date_short(uint64_t ns)
{
	struct label label = date_exact(ns);

	if (!(ns % NS_PER_S))
		stpcpy(strchr(label.text, '.'), "Z");
	return label;
}

struct label date_with_offset(uint64_t ns, long offset)
{
	time_t seconds = (int64_t)(ns / NS_PER_S) + offset;
	struct label label;
	struct tm tm;
	size_t len;

	/* RFC 3339 has no form for an offset with seconds, which Liberia had until 1972. */
	if (offset % 60)
		return date_short(ns);
	len = strftime(label.text, sizeof(label.text), "%FT%T", gmtime_r(&seconds, &tm));
	snprintf(label.text + len, sizeof(label.text) - len, "%c%02ld:%02ld",
		 offset < 0 ? '-' : '+', labs(offset) / 3600, labs(offset) / 60 % 60);
	return label;
}
