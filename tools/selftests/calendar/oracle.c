// SPDX-License-Identifier: GPL-2.0
// runs: host
// needs: tzdata
/*
 * Checks next times and counts against an oracle that walks the clock a minute at a time with
 * libc. It makes its own rules, so it shares no parser, calendar or zone reader with the library.
 * TW_FULL_SIZE=1 tries every transition of every zone, and not a sample.
 */
#include <inttypes.h>

#include "calendar/calendar.h"
#include "tzdata.h"

#define HOUR_S		3600

/* The oracle knows nothing of the time before its walk, so it is not asked about the start. */
#define WARM_UP_S	(4 * HOUR_S)

enum { MINUTES, HOURS, DAYS, MONTHS, WEEKDAYS, FIELDS };

struct rule {
	bool allows[FIELDS][60], star[FIELDS], last_day;
	char text[TWL_SCHEDULE_SIZE];
};

struct reading {
	int64_t wall;
	uint8_t values[FIELDS];
	bool last_day;
};

/* A walk has a reading of the zone's clock for each @step seconds from @start. */
struct walk {
	int64_t start, step;
	size_t count;
	struct reading *readings;
};

static uint64_t seed, transitions, questions;

static int pick(int low, int high)
{
	return low + random_below(&seed, high - low + 1);
}

static struct reading reading_of(time_t wall)
{
	static struct tm today, tomorrow;
	static time_t midnight = 1;

	if (midnight != wall - wall % DAY_S) {
		midnight = wall - wall % DAY_S;
		gmtime_r(&midnight, &today);
		gmtime_r(&(time_t){ midnight + DAY_S }, &tomorrow);
	}
	return (struct reading){
		wall, { wall / 60 % 60, wall / HOUR_S % 24, today.tm_mday, today.tm_mon + 1,
			today.tm_wday },
		tomorrow.tm_mday == 1,
	};
}

static bool matches(const struct rule *rule, struct reading at)
{
	bool day = rule->allows[DAYS][at.values[DAYS]] || (rule->last_day && at.last_day);
	bool weekday = rule->allows[WEEKDAYS][at.values[WEEKDAYS]] ||
		       (!at.values[WEEKDAYS] && rule->allows[WEEKDAYS][7]);

	return at.wall % 60 == 0 && rule->allows[MINUTES][at.values[MINUTES]] &&
	       rule->allows[HOURS][at.values[HOURS]] && rule->allows[MONTHS][at.values[MONTHS]] &&
	       (rule->star[DAYS] || rule->star[WEEKDAYS] ? day && weekday : day || weekday);
}

static char *write_value(char *at, int field, int value)
{
	struct tm tm = { .tm_mon = value - 1, .tm_wday = value % 7 };

	if (field < MONTHS || value == 7 || pick(0, 1))
		return at + sprintf(at, "%d", value);
	return at + strftime(at, 4, field == MONTHS ? "%b" : "%^a", &tm);
}

/* Writes one item of a list. It mostly begins close to @near, so that the rule has work to do. */
static char *write_item(struct rule *rule, char *at, int field, int near)
{
	static const int firsts[] = { 0, 0, 1, 1, 0 }, lasts[] = { 59, 23, 31, 12, 6 };
	int first = firsts[field], last = lasts[field], form = pick(0, 7), step = 1;
	int low = pick(0, 3) ? near + pick(-1, 1) : pick(first, last), high = last;

	low = low < first ? first : low > last ? last : low;
	if (form == 0 && field == DAYS) {
		rule->last_day = true;
		return stpcpy(at, "L");
	}
	if (form == 0 && field == WEEKDAYS) {
		low = 7;
		high = 7;
		at = stpcpy(at, "7");
	} else if (form <= 3) {
		high = low;
		at = write_value(at, field, low);
	} else if (form <= 5) {
		high = pick(low, last + (field == WEEKDAYS));
		at = write_value(stpcpy(write_value(at, field, low), "-"), field, high);
	} else if (form == 6) {
		at = write_value(at, field, low);
	} else {
		low = first;
		at = stpcpy(at, "*");
	}
	if (form >= 5) {
		step = pick(1, last / 2);
		at += sprintf(at, "/%d", step);
	}
	for (; low <= high; low += step)
		rule->allows[field][low] = true;
	return at;
}

/* Makes a rule about the time @near. @any_day in 4 of its fields for the date are a plain star. */
static void make_rule(struct rule *rule, struct reading near, int any_day, const char *zone)
{
	char *at = rule->text;

	*rule = (struct rule){ 0 };
	for (int field = 0; field < FIELDS; field++) {
		const char *word = at;

		if (field < DAYS ? !pick(0, 7) : pick(1, 4) <= any_day) {
			memset(rule->allows[field], true, sizeof(rule->allows[field]));
			at = stpcpy(at, "* ");
		} else {
			for (int items = pick(1, 3); items--;)
				at = stpcpy(write_item(rule, at, field, near.values[field]),
					    items ? "," : " ");
		}
		rule->star[field] = *word == '*';
	}
	stpcpy(at, zone);
}

/* Stores for each reading how many times the rule has been due, up to and with that one. */
static void run_oracle(const struct walk *walk, const struct rule *rule, uint32_t *so_far)
{
	int64_t highest = walk->readings[0].wall;

	so_far[0] = 0;
	for (size_t i = 1; i < walk->count; i++) {
		struct reading now = walk->readings[i];
		bool due = matches(rule, now);

		if (!rule->star[MINUTES] && !rule->star[HOURS]) {
			due = due && now.wall > highest;
			for (int64_t gap = highest + walk->step; gap < now.wall; gap += walk->step)
				due = due || matches(rule, reading_of(gap));
		}
		if (now.wall > highest)
			highest = now.wall;
		so_far[i] = so_far[i - 1] + due;
	}
}

/* Returns an instant from reading @i until just before the next, and often one of those two. */
static uint64_t instant_in(const struct walk *walk, size_t i)
{
	uint64_t length = walk->step * SEC;

	return (walk->start + i * walk->step) * SEC +
	       (pick(0, 2) ? pick(0, 1) * (length - 1) : random_below(&seed, length));
}

/* Asks for the count in (@from, @now] and the time after @now. Returns the oracle's next one. */
static size_t ask(const struct walk *walk, const struct rule *rule, const uint32_t *so_far,
		  size_t from, size_t now)
{
	uint64_t from_ns = instant_in(walk, from), now_ns = instant_in(walk, now), next_ns, count;
	char why[TICKWHEEL_WHY_SIZE];
	size_t next = now + 1;
	uint64_t expected;

	while (next < walk->count && so_far[next] == so_far[now])
		next++;
	expected = (walk->start + next * walk->step) * SEC;
	questions++;
	if (twl_schedule_times(rule->text, from_ns, now_ns, &next_ns, &count, why)) {
		if (next < walk->count || !strstr(why, "never matches"))
			fail_msg("%s after %" PRIu64 ": %s", rule->text, now_ns, why);
	} else if (count != so_far[now] - so_far[from]) {
		fail_msg("%s in (%" PRIu64 ", %" PRIu64 "]: %" PRIu64 " times, not %u", rule->text,
			 from_ns, now_ns, count, so_far[now] - so_far[from]);
	} else if (next < walk->count ? next_ns != expected : next_ns < expected) {
		fail_msg("%s after %" PRIu64 ": %" PRIu64 ", not %" PRIu64, rule->text, now_ns,
			 next_ns, expected);
	}
	return next;
}

static void question(const struct walk *walk, const struct rule *rule, const uint32_t *so_far)
{
	size_t first = WARM_UP_S / walk->step, middle = walk->count / 2, now;

	for (now = middle - 2; now <= middle + 1; now++) {
		ask(walk, rule, so_far, pick(first, now), now);
		ask(walk, rule, so_far, now, pick(now, walk->count - 1));
	}
	/* From each of a few places, go from one time to the next as a worker does. */
	for (int i = 0; i < 4; i++) {
		now = i ? middle + pick(-150, 90) : (size_t)pick(first, walk->count - 1);
		for (int runs = 0; runs < 4 && now < walk->count; runs++)
			now = ask(walk, rule, so_far, pick(first, now), now);
	}
}

/* Tries @rules rules on the clock of @zone, for @reach seconds on each side of @middle. */
static void check_around(const char *zone, int64_t middle, int64_t reach, int rules)
{
	struct walk walk = { .start = middle - reach };
	uint32_t *so_far;
	struct rule rule;

	/* Until 1972, Liberia's minutes began half way through those of UTC. */
	walk.step = libc_offset(walk.start) % 60 ? 30 : 60;
	walk.count = 2 * reach / walk.step;
	walk.readings = calloc(walk.count, sizeof(*walk.readings));
	so_far = calloc(walk.count, sizeof(*so_far));
	for (size_t i = 0; i < walk.count; i++) {
		int64_t time = walk.start + i * walk.step;

		walk.readings[i] = reading_of(time + libc_offset(time));
	}
	while (rules--) {
		make_rule(&rule, walk.readings[walk.count / 2 - pick(0, 1)],
			  reach > 7 * DAY_S ? 1 : 3, zone);
		run_oracle(&walk, &rule, so_far);
		question(&walk, &rule, so_far);
	}
	free(so_far);
	free(walk.readings);
}

/* Has libc find the transitions of @years years from @year, and tries @rules rules at each. */
static void check_years(const char *zone, int year, int years, int rules)
{
	int64_t day = start_of_year(year), end = start_of_year(year + years);

	for (day = day ?: 3 * DAY_S; day < end; day += DAY_S) {
		int64_t before = day, after = day + DAY_S;
		long offset = libc_offset(before);

		if (libc_offset(after) == offset)
			continue;
		while (after - before > 1) {
			int64_t half = (before + after) / 2;

			*(libc_offset(half) == offset ? &before : &after) = half;
		}
		check_around(zone, after, 30 * HOUR_S, rules);
		transitions++;
	}
}

/* Morocco's transitions are listed until 2087. After that, every zone only repeats itself. */
static void check_zone(const char *zone)
{
	if (getenv("TW_FULL_SIZE")) {
		check_years(zone, 1970, 132, 8);
		check_years(zone, 2260, 2, 8);
	} else {
		check_years(zone, pick(1970, 2037), 1, 6);
		check_years(zone, pick(2038, 2261), 1, 6);
	}
}

TEST(times_and_counts_are_right_around_the_transitions_of_every_zone)
{
	seed = random_seed();
	visit_zones(ZONEINFO, false, check_zone);
	note("%" PRIu64 " transitions, %" PRIu64 " questions", transitions, questions);
	assert_at_least(transitions, 300);
}

TEST(times_and_counts_are_right_around_the_oddest_transitions)
{
	static const struct {
		const char *zone;
		int year;
	} cases[] = {
		{ "Pacific/Apia", 2011 },		/* It skipped a whole day. */
		{ "Australia/Lord_Howe", 2040 },	/* Its clocks move by half an hour. */
		{ "Antarctica/Troll", 2031 },		/* Its clocks move by two hours. */
		{ "America/Sao_Paulo", 2018 },		/* It changed at midnight. */
		{ "America/St_Johns", 2006 },		/* It went back from 00:01 to yesterday. */
		{ "Africa/Monrovia", 1972 },		/* Its offset had seconds. */
		{ "America/Nuuk", 2050 },		/* It changes at the hour -1. */
	};

	seed = random_seed();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		transitions = 0;
		libc_use_zone(ZONEINFO, cases[i].zone);
		check_years(cases[i].zone, cases[i].year, 1, 100);
		assert_at_least(transitions, 1);
	}
}

TEST(times_and_counts_are_right_over_months_and_leap_years)
{
	static const int years[] = { 2000, 2038, 2100 };
	bool full = getenv("TW_FULL_SIZE");

	seed = random_seed();
	libc_use_zone(ZONEINFO, "America/New_York");
	for (size_t i = 0; i < ARRAY_SIZE(years); i++)
		check_around("America/New_York", start_of_year(years[i]) + 59 * DAY_S,
			     (full ? 800 : 100) * DAY_S, full ? 100 : 20);
}

TEST_MAIN()
