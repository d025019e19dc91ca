// SPDX-License-Identifier: GPL-2.0
/*
 * Gives the offsets of a zone. The calendar reads one that has a name. The C library reads the
 * local one, which need not have a name, once we have checked that it exists.
 */

/* Without these, a 32-bit program's dates would end in 2038. No time_t leaves this file. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _FILE_OFFSET_BITS	64
#define _TIME_BITS		64

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "calendar/zone.h"
#include "time/duration.h"
#include "time/zone.h"

#define LOCALTIME	"/etc/localtime"
#define FORTNIGHT	(14 * 86400)

/* This is the chosen zone, or NULL for the local one. */
static struct twl_zone *named;

static bool is_zone_file(const char *name)
{
	char path[PATH_MAX], magic[5] = "";
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", twl_zoneinfo_dir(), name);
	file = fopen(name[0] == '/' ? name : path, "re");
	if (!file)
		return false;
	if (!fgets(magic, sizeof(magic), file))
		magic[0] = '\0';
	fclose(file);
	return !strcmp(magic, "TZif");
}

/* UTC, and a rule such as CET-1CEST or <+07>-7, mean what they say with no file. */
static bool needs_no_file(const char *name)
{
	static const char *const utc[] = { "", "UTC", "GMT", "Etc/UTC", "Etc/GMT" };
	char letters[4], next[2];

	for (size_t i = 0; i < ARRAY_SIZE(utc); i++)
		if (!strcasecmp(name, utc[i]))
			return true;
	if (sscanf(name, "<%*[^>]>%1[-+0-9]", next) == 1)
		return true;
	return sscanf(name, "%3[A-Za-z]", letters) == 1 && strlen(letters) == 3 &&
	       sscanf(name, "%*[A-Za-z]%1[-+0-9]", next) == 1;
}

static bool load_local(char why[TICKWHEEL_WHY_SIZE])
{
	const char *name = getenv("TZ"), *source = name ? "TZ" : LOCALTIME, *tail;
	char target[PATH_MAX] = "";

	tzset();
	if (name) {
		name += name[0] == ':';
		if (needs_no_file(name) || is_zone_file(name))
			return true;
	} else {
		/* To have no link at all is the usual way to choose UTC. */
		if (!access(LOCALTIME, R_OK) || readlink(LOCALTIME, target, sizeof(target) - 1) < 0)
			return true;
		tail = strstr(target, "zoneinfo/");
		name = tail ? tail + strlen("zoneinfo/") : target;
		if (needs_no_file(name))
			return true;
	}
	snprintf(why, TICKWHEEL_WHY_SIZE,
		 "the time zone '%.64s' of %s is unknown; correct it, install tzdata, or add an "
		 "offset such as Z", name, source);
	return false;
}

bool zone_load(const char *name, const char **why)
{
	static char message[TICKWHEEL_WHY_SIZE];

	if (named)
		twl_zone_put(named);
	named = NULL;
	if (name[0] ? !twl_zone_get(name, &named, message) : load_local(message))
		return true;
	*why = message;
	return false;
}

static struct tm local_time(int64_t seconds)
{
	time_t time = seconds;
	struct tm tm = { .tm_zone = "" };

	localtime_r(&time, &tm);
	return tm;
}

long zone_offset(int64_t seconds)
{
	return named ? twl_zone_span(named, seconds).offset : local_time(seconds).tm_gmtoff;
}

bool zone_is_called(const char *abbreviation, int64_t seconds)
{
	return !named && !strcasecmp(abbreviation, local_time(seconds).tm_zone);
}

bool zone_changes_in_a_year(uint64_t ns)
{
	int64_t seconds = ns / NS_PER_S;
	long offset = zone_offset(seconds);

	for (int i = 1; i <= 26; i++)
		if (zone_offset(seconds + i * FORTNIGHT) != offset)
			return true;
	return false;
}
