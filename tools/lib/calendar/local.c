// SPDX-License-Identifier: MIT
/*
 * Finds the name of the local time zone.
 *
 * libc goes by the contents of /etc/localtime, and what names that file can be wrong: a container
 * may have its host's file mounted there, and /etc/timezone is often stale. So a name counts only
 * if its zone agrees with the file.
 */

/* Without these, a 32-bit program's dates would end in 2038. No time_t leaves this file. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _FILE_OFFSET_BITS	64
#define _TIME_BITS		64

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "why.h"
#include "zone.h"

#define LOCALTIME	"/etc/localtime"
#define GIVE_ONE	"give a zone by name, such as Europe/Berlin"

static bool copy_name(const char *from, char name[ZONE_NAME_SIZE])
{
	if (!strncmp(from, "posix/", strlen("posix/")))
		from += strlen("posix/");
	return snprintf(name, ZONE_NAME_SIZE, "%s", from) < ZONE_NAME_SIZE;
}

static bool name_in_path(const char *path, char name[ZONE_NAME_SIZE])
{
	const char *dir = twl_zoneinfo_dir(), *tail = strstr(path, "zoneinfo/");
	size_t len = strlen(dir);

	if (!strncmp(path, dir, len) && path[len] == '/')
		return copy_name(path + len + 1, name);
	return tail && copy_name(tail + strlen("zoneinfo/"), name);
}

/* The link's own target comes first, as the file at the end of all links may be another city's. */
static bool name_of_file(const char *path, char name[ZONE_NAME_SIZE])
{
	char target[PATH_MAX] = "";

	return name_in_path(path, name) ||
	       (readlink(path, target, sizeof(target) - 1) > 0 && name_in_path(target, name)) ||
	       (realpath(path, target) && name_in_path(target, name));
}

static bool name_in_etc_timezone(char name[ZONE_NAME_SIZE])
{
	FILE *file = fopen("/etc/timezone", "re");
	bool found = file && fscanf(file, "%63s", name) == 1;

	if (file)
		fclose(file);
	return found;
}

/* The two may come from different releases of tzdata, so only the coming year is compared. */
static bool agree(const struct twl_zone *one, const struct twl_zone *other)
{
	int64_t now = time(NULL);

	for (int64_t at = now; at < now + 366 * CIVIL_DAY;) {
		struct twl_span a = twl_zone_span(one, at), b = twl_zone_span(other, at);

		if (a.offset != b.offset)
			return false;
		at = a.end < b.end ? a.end : b.end;
	}
	return true;
}

/* Returns 0 if @name is a name for @local, or -ENOENT, or an error of the system. */
static int check_name(const char *name, const struct twl_zone *local)
{
	struct twl_stamp stamp;
	struct twl_zone *named;
	int err = twl_zoneinfo_load(name, &named, &stamp, NULL);

	if (err)
		return twl_zone_error_lasts(err) ? -ENOENT : err;
	err = agree(named, local) ? 0 : -ENOENT;
	free(named);
	return err;
}

static int find_name(const char *path, char name[ZONE_NAME_SIZE])
{
	struct twl_stamp stamp;
	struct twl_zone *local;
	int err = twl_zoneinfo_read(path, &local, &stamp);

	/* A link to a missing file still names its zone. To have no link is to choose UTC. */
	if (err == -ENOENT &&
	    (name_of_file(path, name) || (!strcmp(path, LOCALTIME) && copy_name("UTC", name))))
		return 0;
	if (err)
		return err;

	err = name_of_file(path, name) ? check_name(name, local) : -ENOENT;
	if (err == -ENOENT && name_in_etc_timezone(name))
		err = check_name(name, local);
	if (err == -ENOENT && copy_name("UTC", name))
		err = check_name(name, local);
	free(local);
	return err;
}

/* TZ may hold a rule, as in CET-1CEST, which no update of tzdata would reach. */
static int check_tz(const char *tz, char name[ZONE_NAME_SIZE], char *why)
{
	struct twl_stamp stamp;
	struct twl_zone *zone;
	int err;

	if (!*tz || !strcmp(tz, "UTC0") || !strcmp(tz, "GMT0"))
		tz = "UTC";
	err = copy_name(tz, name) ? twl_zoneinfo_load(name, &zone, &stamp, why) : -EINVAL;
	if (!err)
		free(zone);
	if (err == -EINVAL || err == -ENOENT)
		return twl_refuse(why, ENOENT,
				  "TZ is '%.64s', which names no zone in the installed tzdata; "
				  GIVE_ONE, tz);
	return err;
}

int twl_local_zone_name(char name[ZONE_NAME_SIZE], char why[TICKWHEEL_WHY_SIZE])
{
	const char *tz = getenv("TZ") ?: LOCALTIME;
	int err;

	tz += *tz == ':';
	if (*tz != '/')
		return check_tz(tz, name, why);
	err = find_name(tz, name);
	if (twl_zone_error_lasts(err))
		return twl_refuse(why, ENOENT,
				  "the local time zone, in %.64s, has no name in the installed tzdata; "
				  GIVE_ONE, tz);
	if (!err)
		return 0;
	errno = -err;
	return twl_refuse(why, -err, "cannot read the local time zone, in %.64s: %m", tz);
}
