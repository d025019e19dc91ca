// SPDX-License-Identifier: MIT
/* Parses a crontab rule, and says what is wrong with a bad one. */
#include "ascii.h"
#include "civil.h"
#include "rule.h"
#include "why.h"

#define QUOTE_MAX	32
#define LARGE_NUMBER	9999
#define FIVE_FIELDS	"minute, hour, day of month, month and weekday"

enum { MINUTE, HOUR, DAY, MONTH, WEEKDAY, FIELDS };

static const char *const month_names[] = {
	"january", "february", "march", "april", "may", "june", "july", "august", "september",
	"october", "november", "december", NULL,
};

static const char *const weekday_names[] = {
	"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", NULL,
};

static const struct field {
	const char *title, *values;
	int first, last;
	const char *const *names;
} fields[FIELDS] = {
	[MINUTE] = { "minute", "0 to 59", 0, 59, NULL },
	[HOUR] = { "hour", "0 to 23", 0, 23, NULL },
	[DAY] = { "day of month", "1 to 31, or L for the last", 1, 31, NULL },
	[MONTH] = { "month", "1 to 12, or jan to dec", 1, 12, month_names },
	[WEEKDAY] = { "weekday", "0 to 7, or sun to sat", 0, 6, weekday_names },
};

static const char *const nicknames[][2] = {
	{ "@hourly", "0 * * * *" }, { "@daily", "0 0 * * *" }, { "@midnight", "0 0 * * *" },
	{ "@weekly", "0 0 * * 0" }, { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" },
	{ "@annually", "0 0 1 1 *" },
};

/*
 * Copies @string in lower case, with one space between its words and none beside a comma.
 * Returns false if only its start fits.
 */
static bool tidy(const char *string, char text[TWL_SCHEDULE_SIZE])
{
	size_t len = 0;
	bool gap = false;

	for (; *string; string++) {
		if (ascii_is_blank(*string)) {
			gap = len && text[len - 1] != ',';
			continue;
		}
		gap = gap && *string != ',';
		if (len + gap + 1 >= TWL_SCHEDULE_SIZE)
			break;
		if (gap)
			text[len++] = ' ';
		text[len++] = ascii_lower(*string);
		gap = false;
	}
	text[len] = '\0';
	return !*string;
}

/* Returns how much of the word at @at a message quotes. */
static int quoted(const char *at)
{
	size_t len = strcspn(at, " ");

	return len < QUOTE_MAX ? len : QUOTE_MAX;
}

/* Takes a number, or three letters or more of a name. Returns -1 if the field has no such value. */
static int take_value(const struct field *field, const char **at)
{
	const char *word = *at;
	int value;

	if (ascii_is_digit(*word)) {
		value = ascii_take_number(at, field->last + (field == &fields[WEEKDAY]));
		return value >= field->first ? value : -1;
	}
	while (ascii_is_letter(**at))
		++*at;
	for (value = 0; *at - word >= 3 && field->names && field->names[value]; value++)
		if (!strncmp(field->names[value], word, *at - word))
			return field->first + value;
	return -1;
}

/* One item of a list allows every @step-th value from @low to @high. */
struct range {
	int low, high, step;
};

/* Returns false if the item is malformed. The range that it takes may still make no sense. */
static bool take_range(const struct field *field, const char **at, struct range *range)
{
	if (field == &fields[DAY] && **at == 'l') {
		++*at;
		*range = (struct range){ RULE_LAST_DAY, RULE_LAST_DAY, 1 };
		return true;
	}
	*range = (struct range){ field->first, field->last, 1 };
	if (**at == '*') {
		++*at;
	} else {
		range->low = take_value(field, at);
		if (**at == '-') {
			++*at;
			range->high = take_value(field, at);
		} else if (**at != '/') {
			range->high = range->low;
		}
	}
	if (**at == '/') {
		++*at;
		range->step = ascii_take_number(at, LARGE_NUMBER);
	}
	if (range->low < 0 || range->high < 0 || range->step < 0)
		return false;

	/* Sunday is both 0 and 7, so it can begin a range and end one. */
	if (field == &fields[WEEKDAY] && range->low > range->high) {
		if (range->low == 7)
			range->low = 0;
		else if (!range->high)
			range->high = 7;
	}
	return true;
}

static int parse_field(const struct field *field, const char *word, uint64_t *set, char *why)
{
	int size = field->last - field->first + 1;
	const char *at = word;
	struct range range;

	*set = 0;
	do {
		if (!take_range(field, &at, &range) || (*at && *at != ' ' && *at != ','))
			return twl_refuse(why, EINVAL,
					  "the %s field '%.*s': expected %s, as *, A, A-B, A-B/STEP or a list",
					  field->title, quoted(word), word, field->values);
		if (range.low > range.high)
			return twl_refuse(why, EINVAL,
					  "the %s field '%.*s': a range cannot run backwards; write %d-%d,%d-%d",
					  field->title, quoted(word), word, range.low, field->last,
					  field->first, range.high);
		/* cron takes a step of 90 minutes to mean each hour, which nobody intends. */
		if (!range.step || range.step > size)
			return twl_refuse(why, EINVAL,
					  "the %s field '%.*s': a step is 1 to %d, as it counts within its field; for a longer one, use a period",
					  field->title, quoted(word), word, size);
		for (int value = range.low; value <= range.high; value += range.step)
			*set |= UINT64_C(1) << value;
	} while (*at++ == ',');
	return 0;
}

/* Whether the words at @at could be further fields, as other schedulers have, and no command. */
static bool looks_like_fields(const char *at)
{
	if (*at == '/')
		return false;
	while (*at) {
		if (ascii_is_digit(*at) || strchr(" *?,-/#", *at) || (*at == 'l' && at[-1] != ' '))
			at++;
		else if (take_value(&fields[WEEKDAY], &at) < 0)
			return false;
	}
	return true;
}

static int split(const char *text, bool whole, const char *words[FIELDS], char *why)
{
	const char *at = *text ? text : NULL;
	int count;

	for (count = 0; at && count < FIELDS; count++) {
		words[count] = at;
		at = strchr(at, ' ');
		if (at)
			at++;
	}
	if (count && memchr(text, '=', strcspn(text, " ")))
		return twl_refuse(why, EINVAL,
				  "a rule sets no variable; give only its five fields, and any zone apart from them");
	if (at && looks_like_fields(at))
		return twl_refuse(why, EINVAL,
				  "this has six fields or more, and a rule has five: " FIVE_FIELDS
				  "; leave out seconds and years");
	if (at)
		return twl_refuse(why, EINVAL,
				  "this looks like a whole crontab line; give only its five fields, with no user, command or zone after them");
	if (!whole)
		return twl_refuse(why, EINVAL, "the rule is too long; shorten its lists to ranges");
	if (count < FIELDS)
		return twl_refuse(why, EINVAL,
				  "a rule has five fields, and this has %d; write " FIVE_FIELDS
				  ", as in '0 3 * * mon-fri'", count);
	return 0;
}

/* Points *@text at the five fields that its nickname stands for. */
static int expand_nickname(const char **text, char *why)
{
	size_t len = strcspn(*text, " ");

	for (size_t i = 0; i < sizeof(nicknames) / sizeof(nicknames[0]); i++) {
		if (strncmp(nicknames[i][0], *text, len) || nicknames[i][0][len])
			continue;
		if ((*text)[len])
			return twl_refuse(why, EINVAL,
					  "this looks like a whole crontab line; give only %s, with no user, command or zone after it",
					  nicknames[i][0]);
		*text = nicknames[i][1];
		return 0;
	}
	return twl_refuse(why, EINVAL,
			  "'%.*s' names no times; expected @hourly, @daily, @weekly, @monthly, @yearly or five fields",
			  quoted(*text), *text);
}

/* Each date falls on each weekday in some year, so only a month that is too short can fail. */
static bool has_a_day(const struct twl_rule *rule)
{
	const int leap_year = 2000;

	for (int month = 1; month <= 12; month++)
		if (rule->months >> month & 1 &&
		    __builtin_ctz(rule->days) <= civil_month_length(leap_year, month))
			return true;
	return rule->either_day;
}

int twl_rule_parse(const char *string, struct twl_rule *rule, char text[TWL_SCHEDULE_SIZE],
		   char why[TICKWHEEL_WHY_SIZE])
{
	const char *words[FIELDS], *expanded = text;
	bool whole = tidy(string, text);
	uint64_t sets[FIELDS];
	int err;

	err = text[0] == '@' ? expand_nickname(&expanded, why) : 0;
	err = err ?: split(expanded, whole, words, why);
	for (int i = 0; !err && i < FIELDS; i++)
		err = parse_field(&fields[i], words[i], &sets[i], why);
	if (err)
		return err;

	*rule = (struct twl_rule){
		.minutes = sets[MINUTE],
		.hours = sets[HOUR],
		.days = sets[DAY],
		.months = sets[MONTH],
		.weekdays = (sets[WEEKDAY] | sets[WEEKDAY] >> 7) & 0x7f,
		.either_day = words[DAY][0] != '*' && words[WEEKDAY][0] != '*',
		.fixed = words[MINUTE][0] != '*' && words[HOUR][0] != '*',
	};
	if (!has_a_day(rule))
		return twl_refuse(why, EINVAL,
				  "the rule never matches, as the month '%.*s' has no day of month '%.*s'; write L for the last day",
				  quoted(words[MONTH]), words[MONTH], quoted(words[DAY]),
				  words[DAY]);

	/* A small L reads as a one. */
	if (rule->days >> RULE_LAST_DAY & 1)
		for (char *at = text + (words[DAY] - text); *at != ' '; at++)
			*at = *at == 'l' ? 'L' : *at;
	return 0;
}
