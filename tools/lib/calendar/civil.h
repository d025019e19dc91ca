/* SPDX-License-Identifier: MIT */
/* The Gregorian calendar. A day is numbered from 1970-01-01, and a month from January as 1. */
#ifndef TICKWHEEL_CIVIL_H
#define TICKWHEEL_CIVIL_H

#include <stdbool.h>
#include <stdint.h>

#define CIVIL_MINUTE	60
#define CIVIL_HOUR	3600
#define CIVIL_DAY	86400

/* This is the first second that a wheel's clock cannot show. It is in April 2262. */
#define CIVIL_END	(INT64_MAX / 1000000000 + 1)

struct civil_month {
	int year, month;
	int first_day, length;
};

static inline int64_t civil_divide_down(int64_t number, int divisor)
{
	return (number < 0 ? number - divisor + 1 : number) / divisor;
}

static inline bool civil_is_leap(unsigned int year)
{
	return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int civil_month_length(int year, int month)
{
	static const uint8_t lengths[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

	return lengths[month - 1] + (month == 2 && civil_is_leap(year));
}

static inline struct civil_month civil_month(int year, int month)
{
	static const short before[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334 };
	/* The leap days so far are those up to this year, less the 477 that came before 1970. */
	unsigned int through = year - (month <= 2);
	int leap_days = (int)(through / 4 - through / 100 + through / 400) - 477;

	return (struct civil_month){
		.year = year,
		.month = month,
		.first_day = (year - 1970) * 365 + leap_days + before[month - 1],
		.length = civil_month_length(year, month),
	};
}

static inline void civil_next_month(struct civil_month *month)
{
	month->first_day += month->length;
	month->year += month->month == 12;
	month->month = month->month == 12 ? 1 : month->month + 1;
	month->length = civil_month_length(month->year, month->month);
}

static inline struct civil_month civil_month_of(int day)
{
	/* There are 4,800 months in 146,097 days. Starting a little early, we never overshoot. */
	int months = 1970 * 12 + civil_divide_down((int64_t)(day - 5) * 4800, 146097);
	struct civil_month month = civil_month(months / 12, months % 12 + 1);

	while (day >= month.first_day + month.length)
		civil_next_month(&month);
	return month;
}

/* Sunday is 0. */
static inline int civil_weekday(int day)
{
	return (day % 7 + 11) % 7;
}

#endif /* TICKWHEEL_CIVIL_H */
