// SPDX-License-Identifier: MIT
/* Finds and counts the readings of a wall clock that match a rule, a month at a time. */
#include "civil.h"
#include "wall.h"

#define MINUTES_A_DAY	(24 * 60)

/* Multiplying by this repeats seven bits five times. */
#define EACH_WEEK	UINT64_C(0x10204081)

struct moment {
	int day, minute;
};

static uint64_t bits_below(int bit)
{
	return (UINT64_C(1) << bit) - 1;
}

/* Rounds @reading up to a whole minute. */
static struct moment moment_of(int64_t reading)
{
	int minutes = civil_divide_down(reading + CIVIL_MINUTE - 1, CIVIL_MINUTE);
	int day = civil_divide_down(minutes, MINUTES_A_DAY);

	return (struct moment){ day, minutes - day * MINUTES_A_DAY };
}

/* Returns the days of @month that match, with its first day as bit 0. */
static uint32_t matching_days(const struct twl_rule *rule, const struct civil_month *month)
{
	uint32_t by_date, by_weekday;

	if (!(rule->months >> month->month & 1))
		return 0;
	by_date = rule->days >> 1 | (rule->days >> RULE_LAST_DAY & 1) << (month->length - 1);
	by_weekday = (rule->weekdays * EACH_WEEK | (uint64_t)rule->weekdays << 35) >>
		     civil_weekday(month->first_day);
	return (rule->either_day ? by_date | by_weekday : by_date & by_weekday) &
	       bits_below(month->length);
}

/* The parser has refused any rule for which this would not end. */
static int first_day(const struct twl_rule *rule, int day)
{
	struct civil_month month = civil_month_of(day);
	uint32_t days = matching_days(rule, &month) & ~bits_below(day - month.first_day);

	while (!days) {
		civil_next_month(&month);
		days = matching_days(rule, &month);
	}
	return month.first_day + __builtin_ctz(days);
}

/* Returns the first matching minute of a day from @minute on, or -1. */
static int first_minute(const struct twl_rule *rule, int minute)
{
	uint64_t minutes = rule->minutes & ~bits_below(minute % 60);
	int hour = minute / 60;
	uint32_t later_hours = rule->hours & ~bits_below(hour + 1);

	if (rule->hours >> hour & 1 && minutes)
		return hour * 60 + __builtin_ctzll(minutes);
	return later_hours ? __builtin_ctz(later_hours) * 60 + __builtin_ctzll(rule->minutes) : -1;
}

int64_t twl_wall_first(const struct twl_rule *rule, int64_t reading)
{
	struct moment from = moment_of(reading);
	int minute = first_minute(rule, from.minute);
	int day = first_day(rule, from.day + (minute < 0));

	if (day != from.day)
		minute = first_minute(rule, 0);
	return (int64_t)day * CIVIL_DAY + minute * CIVIL_MINUTE;
}

/* Returns how many minutes of a matching day match before @minute. */
static int count_in_day(const struct twl_rule *rule, int minute)
{
	int hour = minute / 60;
	uint64_t minutes = rule->hours >> hour & 1 ? rule->minutes & bits_below(minute % 60) : 0;

	return __builtin_popcount(rule->hours & bits_below(hour)) *
	       __builtin_popcountll(rule->minutes) + __builtin_popcountll(minutes);
}

/* Returns how many minutes of @month match before @end, which is not before the month. */
static int count_in_month(const struct twl_rule *rule, const struct civil_month *month,
			  struct moment end)
{
	uint32_t days = matching_days(rule, month);
	int day = end.day - month->first_day, count = 0;

	if (day < month->length) {
		count = days >> day & 1 ? count_in_day(rule, end.minute) : 0;
		days &= bits_below(day);
	}
	return count + __builtin_popcount(days) * count_in_day(rule, MINUTES_A_DAY);
}

uint64_t twl_wall_count(const struct twl_rule *rule, int64_t low, int64_t high)
{
	struct moment start = moment_of(low), end = moment_of(high);
	struct civil_month month = civil_month_of(start.day);
	int64_t count;

	if (low >= high)
		return 0;
	count = -count_in_month(rule, &month, start);
	for (; month.first_day <= end.day; civil_next_month(&month))
		count += count_in_month(rule, &month, end);
	return count;
}
