// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <linux/tickwheel.h>

#include "time/clock.h"
#include "time/date.h"
#include "time/when.h"
#include "time/zone.h"

/* Unix time has been above this since 2001, and no machine has been up for so long. */
#define UNIX_TIME_NS	(1000000000 * NS_PER_S)

static const char looks_like_date[] = "this looks like a date; write one as @2031-05-04T09:00";

const char *when_doubt_message(const struct when *when)
{
	static char time_of_day[64];
	static const char *const messages[] = {
		[DOUBT_UNIX_DELAY] =
			"this waits for decades; a Unix time needs @ and --clock realtime",
		[DOUBT_UNIX_CLOCK] =
			"this clock counts from boot; a Unix time needs --clock realtime",
		[DOUBT_DIGITS_OF_DATE] = looks_like_date,
		[DOUBT_TIME_OF_DAY] = time_of_day,
		[DOUBT_SUMMER_TIME] =
			"a period has a fixed length, so its local time will move by an hour "
			"when summer time starts or ends",
	};

	snprintf(time_of_day, sizeof(time_of_day),
		 "this looks like a time of day; write @%02u:%02u", when->hour, when->minute);
	return messages[when->doubt];
}

/* A period that divides a day, or is whole days, is meant to keep its times of day. */
void when_repeat(struct when *when, uint64_t interval_ns)
{
	if (when->local && interval_ns > 3600 * NS_PER_S &&
	    !(interval_ns % NS_PER_DAY && NS_PER_DAY % interval_ns) &&
	    zone_changes_in_a_year(when->ns))
		when->doubt = DOUBT_SUMMER_TIME;
}

/* 9, 0300 or 15.30 */
static bool is_time_of_day(struct text text, struct when *when)
{
	struct text hour = text_take_digits(&text), minute = text_of("0");
	uint64_t hours, minutes;

	if (text_take(&text, ".")) {
		minute = text_take_digits(&text);
		if (minute.len != 2)
			return false;
	} else if (hour.len > 2) {
		hour.len -= 2;
		minute = (struct text){ hour.at + hour.len, 2 };
	}
	if (text.len || hour.len > 2 || !text_to_number(hour, 10, 24, &hours) ||
	    !text_to_number(minute, 10, hours < 24 ? 59 : 0, &minutes))
		return false;
	when->hour = hours;
	when->minute = minutes;
	return true;
}

/* 20310504, or that and 0900 or 090000 */
static bool is_digits_of_date(struct text text)
{
	struct text rest = text;
	char string[16] = "";
	struct tm tm = { 0 };
	const char *end;

	if ((text.len != 8 && text.len != 12 && text.len != 14) ||
	    text_take_digits(&rest).len != text.len)
		return false;
	memcpy(string, text.at, 8);
	end = strptime(string, "%Y%m%d", &tm);
	return end && !*end && tm.tm_year >= 100 && tm.tm_year < 200;
}

/* A time on the clock that is out of range, as Unix time is in any unit but seconds. */
static void explain_range(struct text text, const char **why)
{
	struct text rest = text;
	size_t digits = text_take_digits(&rest).len;

	if (rest.len && rest.at[0] != '.')
		return;
	if (is_digits_of_date(text))
		*why = looks_like_date;
	else if (digits == 13)
		*why = "this looks like milliseconds; add the unit ms, with --clock realtime";
	else if (digits == 16)
		*why = "this looks like microseconds; add the unit us, with --clock realtime";
	else if (digits == 19)
		*why = "this looks like nanoseconds; add the unit ns, with --clock realtime";
}

static enum when_doubt find_doubt(struct text text, unsigned int clock, struct when *when)
{
	if (clock == TICKWHEEL_CLOCK_MANUAL)
		return DOUBT_NONE;
	if (when->kind == WHEN_DELAY)
		return when->ns >= UNIX_TIME_NS && text_take_digits(&text).len >= 10 ?
		       DOUBT_UNIX_DELAY : DOUBT_NONE;
	/* A lone 0 is the clock's start, and a way to say "at once". */
	if (!text_is_keyword(text, "0") && is_time_of_day(text, when))
		return DOUBT_TIME_OF_DAY;
	if (when->ns >= UNIX_TIME_NS)
		return clock == TICKWHEEL_CLOCK_REALTIME ? DOUBT_NONE : DOUBT_UNIX_CLOCK;
	/* A machine that has been up for eight months has such times on its own clock. */
	if (is_digits_of_date(text) &&
	    (clock == TICKWHEEL_CLOCK_REALTIME ||
	     when->ns > 2 * (uint64_t)clock_read(CLOCK_BOOTTIME)))
		return DOUBT_DIGITS_OF_DATE;
	return DOUBT_NONE;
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
	int err = -EINVAL, date_err = -ENOMSG;

	if (parse_word(text, when))
		return 0;
	*when = (struct when){ .kind = at ? WHEN_CLOCK : WHEN_DELAY };
	*why = "expected a time such as @15:00";
	if (!at || !memchr(text.at, ':', text.len))
		err = duration_parse(text, &when->ns, why);
	if (!err)
		when->doubt = find_doubt(text, clock, when);
	else if (err == -ERANGE && at)
		explain_range(text, why);
	else if (err == -EINVAL && may_be_date(text, at))
		date_err = date_parse(text, clock_read(CLOCK_REALTIME), &when->ns, &when->local,
				      why);
	if (date_err)
		return date_err == -ENOMSG ? err : date_err;

	when->kind = WHEN_DATE;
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
