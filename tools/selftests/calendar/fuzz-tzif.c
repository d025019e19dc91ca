// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target: any bytes are either refused as a zone, or give times that agree with their
 * count. It stands in for the cache, so that the schedules use the zone that it has just read.
 */
#include <assert.h>
#include <stdlib.h>

#include "calendar/zone.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct twl_zone *fuzzed;

int twl_zone_get(const char *name, struct twl_zone **zone, char why[TICKWHEEL_WHY_SIZE])
{
	*zone = fuzzed;
	return 0;
}

void twl_zone_put(struct twl_zone *zone)
{
}

static void check_times(const char *text, uint64_t from)
{
	uint64_t now = from, next, count;

	for (uint64_t runs = 0; runs < 6; runs++, now = next) {
		if (twl_schedule_times(text, from, now, &next, &count, NULL))
			return;
		assert(next > now && count == runs);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int64_t time = 0;

	if (twl_tzif_parse(data, size, &fuzzed))
		return 0;
	for (size_t i = 0; i < fuzzed->span_count + 4 && time < CIVIL_END; i++) {
		struct twl_span span = twl_zone_span(fuzzed, time);
		uint64_t before = (time > 7200 ? time - 7200 : 0) * UINT64_C(1000000000);

		assert(span.end > time && abs(span.offset) <= ZONE_MAX_OFFSET);
		if (i < 4 || i >= fuzzed->span_count) {
			check_times("30 0-23 * * * Zone", before);
			check_times("30 * * * * Zone", before);
		}
		time = span.end;
	}
	free(fuzzed);
	return 0;
}
