// SPDX-License-Identifier: GPL-2.0
/* Reads a WHEN, refuses the numbers that people mistake for one, and converts it to a clock. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <linux/tickwheel.h>

#include "time/clock.h"
#include "time/when.h"
#include "time/zone.h"

/*
 * This is the year 2000 as a Unix time. No machine has been up for so long, so it tells
 * a Unix time from a delay, and from a time since boot.
 */
#define THIRTY_YEARS_NS	(946684800 * NS_PER_S)

const char *when_check_period(const struct when *when, uint64_t interval_ns)
{
	const char *why;
	uint64_t now;

	if (!when->local || !interval_ns || interval_ns % NS_PER_DAY)
		return NULL;
	if (!zone_load(when->zone, &why))
		return why;
	now = clock_read(CLOCK_REALTIME);
	if (!zone_changes_in_a_year(when->ns > now ? when->ns : now))
		return NULL;
	return "summer time would move this time of day by an hour; use 'tickwheel schedule' "
	       "for a local time, or add an offset such as Z";
}

__attribute__((format(printf, 2, 3)))
static int refuse(const char **why, const char *format, ...)
{
	static char message[160];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	*why = message;
	return -EINVAL;
}

/* Refuses a time of day that lacks its colon: 9, 0300, 030000 or 15.30. */
static int check_time_of_day(struct text text, uint64_t ns, const char **why)
{
	struct text hour = text_take_digits(&text), minute = text_of("0");
	uint64_t hours, minutes;

	if (hour.len == 6 && hour.at[0] == '0')
		hour.len = 4;
	if (text_take(&text, ".")) {
		minute = text_take_digits(&text);
		if (minute.len != 2)
			return 0;
	} else if (hour.len > 2) {
		hour.len -= 2;
		minute = (struct text){ hour.at + hour.len, 2 };
	}
	if (text.len || hour.len > 2 || !text_to_number(hour, 10, 24, &hours) ||
	    !text_to_number(minute, 10, hours < 24 ? 59 : 0, &minutes))
		return 0;
	if (!ns)
		return refuse(why, "this is ambiguous; write @00:00 for midnight, or now");
	return refuse(why, "a time of day needs a colon, and seconds need a unit; write @%02u:%02u",
		      (unsigned int)hours, (unsigned int)minutes);
}

/* Refuses a date that lacks its dashes: 20310504, alone or followed by 0900 or 090000. */
static int check_digits_of_date(struct text text, const char **why)
{
	struct text rest = text;
	char day[16] = "", time[16] = "";
	struct tm tm = { 0 };
	const char *end;

	if ((text.len != 8 && text.len != 12 && text.len != 14) ||
	    text_take_digits(&rest).len != text.len)
		return 0;
	memcpy(day, text.at, 8);
	end = strptime(day, "%Y%m%d", &tm);
	if (!end || *end || tm.tm_year < 100 || tm.tm_year >= 200)
		return 0;
	if (text.len > 8)
		sprintf(time, "T%.2s:%.2s:%.2s", text.at + 8, text.at + 10,
			text.len > 12 ? text.at + 12 : "00");
	return refuse(why, "a date needs dashes, and seconds need a unit; write @%.4s-%.2s-%.2s%s",
		      day, day + 4, day + 6, time);
}

/* A Unix time in any unit but seconds is out of range until it is given that unit. */
static void explain_range(struct text text, const char **why)
{
	static const char *const units[][2] = {
		[13] = { "milliseconds", "ms" },
		[16] = { "microseconds", "us" },
		[19] = { "nanoseconds", "ns" },
	};
	struct text rest = text;
	size_t digits = text_take_digits(&rest).len;

	if ((rest.len && rest.at[0] != '.') || check_digits_of_date(text, why))
		return;
	if (digits < ARRAY_SIZE(units) && units[digits][0])
		refuse(why, "this looks like %s since 1970; write @%.*s%s, on the real-time clock",
		       units[digits][0], (int)digits, text.at, units[digits][1]);
}

/* A Unix time has ten digits or more, or an exponent as awk prints it. 15000d has neither. */
static bool has_form_of_unix_time(struct text text)
{
	text_skip_blanks(&text);
	text_take(&text, "+");
	if (text_take_digits(&text).len >= 10)
		return true;
	text_take(&text, ".");
	text_take_digits(&text);
	return text_take_keyword(&text, "e");
}

static int check_delay(struct text text, uint64_t ns, const char **why)
{
	if (ns > THIRTY_YEARS_NS && has_form_of_unix_time(text))
		return refuse(why, "as a delay this is over 30 years; for a Unix time, write @%s",
			      date_short(ns).text);
	return check_digits_of_date(text, why);
}

static int check_time_on_clock(struct text text, unsigned int clock, uint64_t ns, const char **why)
{
	int err;

	/* A lone 0 is the clock's start, and a way to say "at once". */
	if (text_is_keyword(text, "0"))
		return 0;
	err = check_time_of_day(text, ns, why) ?: check_digits_of_date(text, why);
	if (err)
		return err;

	if (clock != TICKWHEEL_CLOCK_REALTIME) {
		if (ns > THIRTY_YEARS_NS &&
		    ns - THIRTY_YEARS_NS > (uint64_t)clock_read(CLOCK_BOOTTIME))
			return refuse(why,
				      "this clock counts from boot; for a Unix time, write @%s",
				      date_short(ns).text);
	} else if (ns && ns < THIRTY_YEARS_NS &&
		   clock_read(CLOCK_REALTIME) >= (int64_t)THIRTY_YEARS_NS) {
		return refuse(why, "on the real-time clock this is in %.4s; for a delay, write %s",
			      date_short(ns).text, duration_exact(ns).text);
	}
	return 0;
}

/* Reads a delay, or what follows the @ of a time on the clock. */
static int parse_number(struct text text, unsigned int clock, struct when *when, const char **why)
{
	struct text number = text;
	int err;

	/* After an @, the checks below judge a leading zero, and give better advice. */
	while (when->kind == WHEN_CLOCK && number.len > 1 && number.at[0] == '0' &&
	       number.at[1] >= '0' && number.at[1] <= '9')
		text_skip(&number, 1);
	err = duration_parse(number, &when->ns, why);
	if (err == -ERANGE && clock != TICKWHEEL_CLOCK_MANUAL)
		explain_range(text, why);
	if (err || clock == TICKWHEEL_CLOCK_MANUAL || clock == CLOCK_UNKNOWN)
		return err;
	if (when->kind == WHEN_DELAY)
		return check_delay(text, when->ns, why);
	return check_time_on_clock(text, clock, when->ns, why);
}

static bool parse_word(struct text text, struct when *when)
{
	if (text_is_keyword(text, "now"))
		*when = (struct when){ .kind = WHEN_DELAY };
	else if (text_is_keyword(text, "never") || text_is_keyword(text, "infinity") ||
		 text_is_keyword(text, "inf") || text_is_keyword(text, "+inf"))
		*when = (struct when){ .kind = WHEN_CLOCK, .ns = TICKWHEEL_NEVER };
	else
		return false;
	return true;
}

/* Without an @, 1:30 is more likely a duration than a time of day. */
static bool may_be_date(struct text text, bool at)
{
	text_take_digits(&text);
	return at || !text_take(&text, ":");
}

int when_parse(struct text text, unsigned int clock, struct when *when, const char **why)
{
	bool at = text_take(&text, "@");
	int err = -EINVAL, date_err;
	struct date date;

	if (parse_word(text, when))
		return 0;
	*when = (struct when){ .kind = at ? WHEN_CLOCK : WHEN_DELAY };
	*why = "expected a time such as @15:00";
	if (!at || !memchr(text.at, ':', text.len))
		err = parse_number(text, clock, when, why);
	if (err != -EINVAL || !may_be_date(text, at))
		return err;
	date_err = date_parse(text, clock_read(CLOCK_REALTIME), &date, why);
	/* A word such as @noon is no duration that went wrong. */
	if (date_err == -ENOMSG && at && text.len && isalpha((unsigned char)text.at[0]))
		*why = "expected a date, or a time of day such as @12:00";
	if (date_err)
		return date_err == -ENOMSG ? err : date_err;

	*when = (struct when){ WHEN_DATE, date.ns, date.local, date.any_day, "" };
	stpcpy(when->zone, date.zone);
	if (clock != TICKWHEEL_CLOCK_MANUAL)
		return 0;
	*why = "the manual clock has no calendar; write a time since its start, as in @90s";
	return -EOPNOTSUPP;
}

static int64_t shift(int64_t ns, int64_t by)
{
	if (__builtin_add_overflow(ns, by, &ns) || ns == TICKWHEEL_NEVER)
		return TICKWHEEL_NEVER - 1;
	return ns;
}

int64_t when_on_clock(const struct when *when, unsigned int clock)
{
	return when->kind == WHEN_DATE ? shift(when->ns, -clock_epoch(clock)) : (int64_t)when->ns;
}

unsigned int when_for_wheel(const struct when *when, unsigned int clock, uint64_t *ns)
{
	int64_t time = when_on_clock(when, clock);

	*ns = time > 0 ? time : 0;
	return when->kind == WHEN_DELAY ? 0 : TICKWHEEL_ABSOLUTE;
}

struct label when_exact(int64_t ns, unsigned int clock)
{
	struct label label = { "@" };
	int64_t date;

	if (ns == TICKWHEEL_NEVER)
		return (struct label){ "never" };
	if (clock == TICKWHEEL_CLOCK_MANUAL) {
		stpcpy(label.text + 1, duration_seconds(ns).text);
	} else {
		date = shift(ns, clock_epoch(clock));
		stpcpy(label.text + 1, date_exact(date > 0 ? date : 0).text);
	}
	return label;
}
