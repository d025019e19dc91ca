// SPDX-License-Identifier: MIT
/*
 * Works out the times of a rule in a zone, by walking the spans in which the zone has one offset.
 *
 * A rule that follows the clock is due whenever the clock shows a matching reading. A fixed rule
 * is due when the clock first reaches or passes one. So it is due at the end of a gap, once for
 * all that the gap skipped, and not while the clock repeats itself.
 */
#include "wall.h"
#include "why.h"
#include "zone.h"

#define NS_PER_S	UINT64_C(1000000000)

struct schedule {
	struct twl_rule rule;
	struct twl_zone *zone;
	char text[TWL_SCHEDULE_SIZE];
};

/* A walk stands at the start of the seconds [@start, @end), in which the zone has @offset. */
struct walk {
	const struct twl_zone *zone;
	int64_t start, end;
	int32_t offset;
	int64_t unreached;	/* The clock has yet to reach this reading, and all later ones. */
};

static void walk_enter(struct walk *walk, int64_t time)
{
	struct twl_span span = twl_zone_span(walk->zone, time);

	walk->start = time;
	walk->end = span.end < CIVIL_END ? span.end : CIVIL_END;
	walk->offset = span.offset;
}

/* Moves on to @time, which is after the walk's start and not after its end. */
static void walk_to(struct walk *walk, int64_t time)
{
	if (walk->unreached < time + walk->offset)
		walk->unreached = time + walk->offset;
	walk->start = time;
	if (time == walk->end)
		walk_enter(walk, time);
}

/* Returns the first whole second after @ns. */
static int64_t second_after(uint64_t ns)
{
	return ns / NS_PER_S < CIVIL_END ? (int64_t)(ns / NS_PER_S) + 1 : CIVIL_END;
}

/* The clock may lately have been set back, so we start as far back as that could matter. */
static struct walk walk_from(const struct twl_zone *zone, int64_t time)
{
	struct walk walk = { .zone = zone, .unreached = INT64_MIN };

	walk_enter(&walk, time - 2 * ZONE_MAX_OFFSET - 1);
	while (walk.start < time)
		walk_to(&walk, walk.end < time ? walk.end : time);
	return walk;
}

/* Returns the lowest reading that can still make @rule due. */
static int64_t lowest_reading(const struct walk *walk, const struct twl_rule *rule)
{
	return rule->fixed ? walk->unreached : walk->start + walk->offset;
}

/* Returns the first time from @time on, or CIVIL_END. */
static int64_t first_time(const struct schedule *schedule, int64_t time)
{
	struct walk walk = walk_from(schedule->zone, time);
	int64_t searched = INT64_MAX, match = 0;

	for (; walk.start < CIVIL_END; walk_to(&walk, walk.end)) {
		int64_t low = lowest_reading(&walk, &schedule->rule);

		/* No reading in [searched, match) matches, so a far match is found only once. */
		if (low < searched || low > match) {
			searched = low;
			match = twl_wall_first(&schedule->rule, low);
		}
		time = match - walk.offset;
		if (time < walk.end)
			return time > walk.start ? time : walk.start;
	}
	return CIVIL_END;
}

/* Returns the number of times in [@from, @to). */
static uint64_t count_times(const struct schedule *schedule, int64_t from, int64_t to)
{
	const struct twl_rule *rule = &schedule->rule;
	struct walk walk = walk_from(schedule->zone, from);
	uint64_t count = 0;

	for (; walk.start < to; walk_to(&walk, walk.end)) {
		int64_t low = lowest_reading(&walk, rule), shown = walk.start + walk.offset;
		int64_t high = (walk.end < to ? walk.end : to) + walk.offset;

		/* All that a gap skipped shares one instant with the first reading after it. */
		if (low < shown) {
			count += twl_wall_first(rule, low) <= shown;
			low = shown + 1;
		}
		count += twl_wall_count(rule, low, high);
	}
	return count;
}

/* On success, the caller must put the schedule's zone. */
static int schedule_open(struct schedule *schedule, const char *rule, const char *zone, char *why)
{
	size_t len, zone_size;
	int err;

	err = twl_rule_parse(rule ?: "", &schedule->rule, schedule->text, why) ?:
	      twl_zone_get(zone, &schedule->zone, why);
	if (err)
		return err;
	len = strlen(schedule->text);
	zone_size = strlen(schedule->zone->name) + 1;
	if (len + 1 + zone_size > sizeof(schedule->text)) {
		twl_zone_put(schedule->zone);
		return twl_refuse(why, EINVAL,
				  "the rule and its zone are too long, at over %d bytes; shorten the lists to ranges",
				  TWL_SCHEDULE_SIZE - 1);
	}
	schedule->text[len] = ' ';
	memcpy(schedule->text + len + 1, schedule->zone->name, zone_size);
	return 0;
}

static int find_times(const char *rule, const char *zone, uint64_t from_ns, uint64_t now_ns,
		      uint64_t *next_ns, uint64_t *count, char *why)
{
	struct schedule schedule;
	int err = schedule_open(&schedule, rule, zone, why);
	int64_t next;

	if (err)
		return err;
	next = first_time(&schedule, second_after(now_ns));
	if (next == CIVIL_END) {
		err = twl_refuse(why, ERANGE,
				 "the rule never matches in %s from then until 2262, when dates end",
				 schedule.zone->name);
	} else {
		*next_ns = next * NS_PER_S;
		if (count)
			*count = count_times(&schedule, second_after(from_ns),
					     second_after(now_ns));
	}
	twl_zone_put(schedule.zone);
	return err;
}

int tickwheel_schedule_next(const char *rule, const char *zone, uint64_t after_ns,
			    uint64_t *next_ns, char why[TICKWHEEL_WHY_SIZE])
{
	return find_times(rule, zone, after_ns, after_ns, next_ns, NULL, why);
}

int twl_schedule_text(const char *rule, const char *zone, char text[TWL_SCHEDULE_SIZE],
		      char why[TICKWHEEL_WHY_SIZE])
{
	struct schedule schedule;
	int err = schedule_open(&schedule, rule, zone, why);

	if (err)
		return err;
	memcpy(text, schedule.text, strlen(schedule.text) + 1);
	twl_zone_put(schedule.zone);
	return 0;
}

int twl_schedule_times(const char *text, uint64_t from_ns, uint64_t now_ns, uint64_t *next_ns,
		       uint64_t *count, char why[TICKWHEEL_WHY_SIZE])
{
	size_t len = strnlen(text, TWL_SCHEDULE_SIZE);
	const char *space = len < TWL_SCHEDULE_SIZE ? strrchr(text, ' ') : NULL;
	char rule[TWL_SCHEDULE_SIZE];

	if (!space)
		return twl_refuse(why, EINVAL, "the schedule '%.64s' is not a rule and a zone",
				  text);
	memcpy(rule, text, space - text);
	rule[space - text] = '\0';
	return find_times(rule, space + 1, from_ns, now_ns, next_ns, count, why);
}
