// SPDX-License-Identifier: MIT
/*
 * Finds and reads a zone's file. Its name comes from whoever may write to a wheel, so it can
 * lead only downwards from the zoneinfo directory, and only to a small regular file.
 */

/* Without these, stat() could fail in a 32-bit program. No off_t or time_t leaves this file. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _FILE_OFFSET_BITS	64
#define _TIME_BITS		64

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ascii.h"
#include "why.h"
#include "zone.h"

/* The largest file in tzdata has 4 KB. */
#define MAX_FILE_SIZE	65536

const char *twl_zoneinfo_dir(void)
{
	const char *dir = secure_getenv("TZDIR");

	return dir && *dir ? dir : "/usr/share/zoneinfo";
}

static bool is_utc(const char *name)
{
	if (ascii_alike(name, "UTC") || ascii_alike(name, "Etc/UTC"))
		return true;
	return ascii_alike(name, "GMT") || ascii_alike(name, "Etc/GMT") || ascii_alike(name, "Z");
}

/* No zone has a dot in its name. Some systems have "localtime", which is a link into /etc. */
static bool is_name(const char *name)
{
	const char *part = name, *at;

	for (at = name; *at; at++) {
		if (*at == '/' && at > part)
			part = at + 1;
		else if (!ascii_is_letter(*at) &&
			 (at == part || !(ascii_is_digit(*at) || strchr("_+-", *at))))
			return false;
	}
	return at > part && at - name < ZONE_NAME_SIZE && !ascii_alike(part, "localtime");
}

static bool path_of(const char *name, size_t len, char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%s/%.*s", twl_zoneinfo_dir(), (int)len, name) < PATH_MAX;
}

static int stamp_file(const char *path, struct twl_stamp *stamp)
{
	struct stat st;

	if (stat(path, &st))
		return errno == ENOTDIR ? -ENOENT : -errno;
	if (!S_ISREG(st.st_mode))
		return -ENOENT;
	*stamp = (struct twl_stamp){
		st.st_dev, st.st_ino, st.st_size,
		st.st_ctim.tv_sec * UINT64_C(1000000000) + st.st_ctim.tv_nsec,
	};
	return 0;
}

/* The stamp is taken first, so a file that changes meanwhile is read again at the next check. */
int twl_zoneinfo_read(const char *path, struct twl_zone **zone, struct twl_stamp *stamp)
{
	int fd, err = stamp_file(path, stamp);
	uint8_t *bytes;
	ssize_t size;

	if (err)
		return err;
	if (!stamp->size || stamp->size > MAX_FILE_SIZE)
		return -EBADMSG;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return -errno;
	/* The file may have been replaced by a longer one since its stamp was taken. */
	bytes = malloc(MAX_FILE_SIZE);
	size = bytes ? read(fd, bytes, MAX_FILE_SIZE) : -1;
	err = size < 0 ? -errno : twl_tzif_parse(bytes, size, zone);
	free(bytes);
	close(fd);
	return err;
}

/* Gives the part of @name that begins at @start and has @len bytes the case of its file. */
static int respell_part(char *name, size_t start, size_t len)
{
	char path[PATH_MAX], part[ZONE_NAME_SIZE] = "";
	const struct dirent *entry;
	DIR *dir;

	path_of(name, start, path);
	dir = opendir(path);
	if (!dir)
		return errno == ENOTDIR ? -ENOENT : -errno;
	memcpy(part, name + start, len);
	do {
		entry = readdir(dir);
	} while (entry && !ascii_alike(entry->d_name, part));
	if (entry)
		memcpy(name + start, entry->d_name, len);
	closedir(dir);
	return entry ? 0 : -ENOENT;
}

/* Reads the file of @name, and corrects the name's letter case if it has to. */
static int read_by_name(char *name, struct twl_zone **zone, struct twl_stamp *stamp)
{
	size_t total = strlen(name), len;
	char path[PATH_MAX];
	int err;

	if (!path_of(name, total, path))
		return -ENAMETOOLONG;
	err = twl_zoneinfo_read(path, zone, stamp);
	if (err != -ENOENT)
		return err;
	for (size_t start = 0; start < total; start += len + 1) {
		len = strcspn(name + start, "/");
		err = respell_part(name, start, len);
		if (err)
			return err;
	}
	path_of(name, total, path);
	return twl_zoneinfo_read(path, zone, stamp);
}

int twl_zoneinfo_load(const char *name, struct twl_zone **zone, struct twl_stamp *stamp,
		      char why[TICKWHEEL_WHY_SIZE])
{
	char spelling[ZONE_NAME_SIZE] = "UTC";
	int err;

	if (!is_name(name))
		return twl_refuse(why, EINVAL,
				  "'%.64s' is not the name of a time zone; expected one such as Europe/Berlin or UTC",
				  name);
	if (is_utc(name)) {
		*zone = calloc(1, sizeof(**zone));
		*stamp = (struct twl_stamp){ 0 };
		err = *zone ? 0 : -ENOMEM;
	} else {
		memcpy(spelling, name, strlen(name) + 1);
		err = read_by_name(spelling, zone, stamp);
	}

	if (err == -ENOENT)
		return twl_refuse(why, ENOENT,
				  "the time zone '%s' is unknown; write a name such as Europe/Berlin, or install tzdata",
				  name);
	if (err == -EBADMSG)
		return twl_refuse(why, EBADMSG,
				  "the file of the time zone '%s' is damaged, or counts leap seconds; name another, or reinstall tzdata",
				  name);
	if (err) {
		errno = -err;
		return twl_refuse(why, -err, "cannot read the time zone '%s': %m", name);
	}
	memcpy((*zone)->name, spelling, sizeof(spelling));
	return 0;
}

bool twl_zoneinfo_is_current(const struct twl_zone *zone, const struct twl_stamp *stamp)
{
	char path[PATH_MAX];
	struct twl_stamp now;

	if (is_utc(zone->name))
		return true;
	return path_of(zone->name, ZONE_NAME_SIZE, path) && !stamp_file(path, &now) &&
	       !memcmp(&now, stamp, sizeof(now));
}
