// SPDX-License-Identifier: GPL-2.0
// runs: host
// needs: tzdata
/* Checks the reader of zone files against libc, for every zone and each form of footer. */
#include <inttypes.h>

#include "calendar/zone.h"
#include "scratch.h"
#include "tzdata.h"

static void assert_offset(const struct twl_zone *zone, int64_t time)
{
	if (twl_zone_span(zone, time).offset != libc_offset(time))
		fail_msg("%s at %" PRId64 ": %d, not %ld", zone->name, time,
			 twl_zone_span(zone, time).offset, libc_offset(time));
}

/* Each span must be right at both ends, and at a sample of times in between. */
static void compare_years(const struct twl_zone *zone, int from, int to)
{
	int64_t time = start_of_year(from) + 2 * DAY_S, stop = start_of_year(to);
	int64_t step = (getenv("TW_FULL_SIZE") ? 1 : 100) * DAY_S;

	while (time < stop) {
		int64_t end = twl_zone_span(zone, time).end;

		assert_true(end > time);
		for (; time < end && time < stop; time += step)
			assert_offset(zone, time);
		if (end < stop)
			assert_offset(zone, end - 1);
		time = end;
	}
}

static void compare_zone(const char *name)
{
	char why[TICKWHEEL_WHY_SIZE];
	struct twl_zone *zone;

	if (twl_zone_get(name, &zone, why))
		fail_msg("%s", why);
	compare_years(zone, 1970, 2102);
	compare_years(zone, 2260, 2263);
	twl_zone_put(zone);
}

TEST(every_installed_zone_agrees_with_libc)
{
	visit_zones(ZONEINFO, true, compare_zone);
}

/* A slim file leaves to its footer all that it can. A fat one lists transitions until 2037. */
TEST(every_zone_agrees_with_libc_as_a_slim_file_and_as_a_fat_one)
{
	static const char *const forms[] = { "slim", "fat" };
	char command[PATH_MAX + 128];

	scratch_begin();
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		setenv("TZDIR", scratch_path(forms[i]), 1);
		snprintf(command, sizeof(command), "PATH=$PATH:/usr/sbin zic -b %s -d %s %s",
			 forms[i], getenv("TZDIR"), ZONEINFO "/tzdata.zi");
		assert_int_equal(system(command), 0);
		visit_zones(getenv("TZDIR"), false, compare_zone);
	}
}

static int load_footer(const char *footer, struct twl_zone **zone)
{
	struct twl_stamp stamp;

	write_zone(scratch_path("Zone"), footer);
	return twl_zoneinfo_read(scratch_path("Zone"), zone, &stamp);
}

TEST(each_form_of_footer_agrees_with_libc)
{
	static const char *const footers[] = {
		"<+0330>-3:30<+0430>,J79/24,J263/24", "AAA3BBB,J59,J60/12",
		"AAA3BBB,59,300/0:30:15",
		"AAA-10BBB-12:15,M10.1.0,M4.5.6/167", "AAA+2BBB,M3.5.0/-167,M10.5.0/0",
		"IST-1GMT0,M10.5.0,M3.5.0/1", "AAA-5:45:30",
	};
	struct twl_zone *zone;

	scratch_begin();
	for (size_t i = 0; i < ARRAY_SIZE(footers); i++) {
		assert_int_equal(load_footer(footers[i], &zone), 0);
		setenv("TZ", footers[i], 1);
		tzset();
		compare_years(zone, 2030, 2110);
		free(zone);
	}
}

/* RFC 8536 gives this footer for the purpose. */
TEST(summer_time_can_last_all_year)
{
	struct twl_zone *zone;

	scratch_begin();
	assert_int_equal(load_footer("EST5EDT,0/0,J365/25", &zone), 0);
	for (int64_t time = start_of_year(2031); time < start_of_year(2034); time += 1800)
		assert_int_equal(twl_zone_span(zone, time).offset, -4 * 3600);
	free(zone);
}

TEST(a_bad_footer_is_refused)
{
	static const char *const footers[] = {
		"CET", "C-1", "<+01-1", "CET-25", "CET-1:60", "CET-1CEST", "CET-1CEST,M3.5.0",
		"CET-1CEST,M13.5.0,J1", "CET-1CEST,M3.0.0,J1", "CET-1CEST,M3.5.7,J1",
		"CET-1CEST,J0,J1", "CET-1CEST,366,J1", "CET-1CEST,1/168,J1", "CET-1CEST,J1,J2,",
	};
	struct twl_zone *zone;

	scratch_begin();
	for (size_t i = 0; i < ARRAY_SIZE(footers); i++)
		if (load_footer(footers[i], &zone) != -EBADMSG)
			fail_msg("%s was accepted", footers[i]);
}

TEST(a_file_that_is_cut_short_anywhere_is_refused)
{
	FILE *file = fopen(ZONEINFO "/Europe/Berlin", "r");
	uint8_t whole[8192];
	size_t size = fread(whole, 1, sizeof(whole), file);
	uint8_t *end = (uint8_t *)guarded_alloc(size) + size;
	struct twl_zone *zone;

	fclose(file);
	for (size_t len = 0; len <= size; len++)
		assert_int_equal(twl_tzif_parse(memcpy(end - len, whole, len), len, &zone),
				 len < size ? -EBADMSG : 0);
	free(zone);
}

TEST(a_file_that_counts_leap_seconds_is_refused)
{
	char command[PATH_MAX + 128], why[TICKWHEEL_WHY_SIZE];
	struct twl_zone *zone;

	scratch_begin();
	snprintf(command, sizeof(command),
		 "echo Zone Leap 1 - CET | PATH=$PATH:/usr/sbin zic -L %s -d %s - 2>/dev/null",
		 ZONEINFO "/leapseconds", scratch_path(""));
	assert_int_equal(system(command), 0);
	assert_int_equal(twl_zone_get("Leap", &zone, why), -EBADMSG);
	assert_non_null(strstr(why, "leap seconds"));
}

TEST_MAIN()
