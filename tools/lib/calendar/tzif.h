/* SPDX-License-Identifier: MIT */
/* A time zone: its offset from UTC at each instant from 1970 on. Times here are in seconds. */
#ifndef TICKWHEEL_TZIF_H
#define TICKWHEEL_TZIF_H

#include <stddef.h>

#include "civil.h"

/* RFC 8536 keeps an offset within this many seconds of UTC, and the reader refuses any other. */
#define ZONE_MAX_OFFSET	(26 * CIVIL_HOUR)

#define ZONE_NAME_SIZE	64

/* From some instant until just before @end, clocks are @offset seconds ahead of UTC. */
struct twl_span {
	int64_t end;
	int32_t offset;
};

/* A change of the clocks that comes each year, in one of the three forms that POSIX has. */
struct twl_change {
	enum { CHANGE_WEEKDAY, CHANGE_JULIAN, CHANGE_DAY_OF_YEAR } form;
	int month, week, day;
	int32_t time;		/* after midnight, by the clocks before the change */
};

/* A file's footer gives the offsets after its last transition. */
struct twl_footer {
	int32_t standard, summer;	/* They are equal if the clocks never change. */
	struct twl_change start, end;
};

struct twl_zone {
	char name[ZONE_NAME_SIZE];
	unsigned int users;	/* The cache counts them; nothing else changes after loading. */
	struct twl_footer footer;
	size_t span_count;
	struct twl_span spans[];
};

/* Makes a zone with no name, for free(). Returns 0, -EBADMSG or -ENOMEM. */
int twl_tzif_parse(const uint8_t *bytes, size_t size, struct twl_zone **zone);

/* Returns the span that holds @time. The one after it may have the same offset. */
struct twl_span twl_zone_span(const struct twl_zone *zone, int64_t time);

/* These two are in footer.c. */
bool twl_footer_parse(const char *string, struct twl_footer *footer);
struct twl_span twl_footer_span(const struct twl_footer *footer, int64_t time);

#endif /* TICKWHEEL_TZIF_H */
