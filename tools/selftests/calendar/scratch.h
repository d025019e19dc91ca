/* SPDX-License-Identifier: GPL-2.0 */
/* A zoneinfo directory of a case's own, with small zones in it. */
#ifndef SELFTEST_SCRATCH_H
#define SELFTEST_SCRATCH_H

#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>

#include "selftest.h"

#define BERLIN	"CET-1CEST,M3.5.0,M10.5.0/3"

static char scratch[32];

static inline int remove_one(const char *path, const struct stat *st UNUSED, int type UNUSED,
			     struct FTW *place UNUSED)
{
	return remove(path);
}

static inline void scratch_end(void *object UNUSED, size_t size UNUSED)
{
	nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS);
	unsetenv("TZDIR");
	unsetenv("TZ");
}

/* Returns the path of @name in the directory. It is valid until the thread's next call. */
static inline const char *scratch_path(const char *name)
{
	static __thread char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/zones%s%s", scratch, *name ? "/" : "", name);
	return path;
}

/* Makes the directory, and points TZDIR at it until the case ends. */
static inline void scratch_begin(void)
{
	stpcpy(scratch, "/tmp/calendar.XXXXXX");
	assert_non_null(mkdtemp(scratch));
	release_at_end(scratch_end, scratch, 0);
	assert_ok(mkdir(scratch_path(""), 0755));
	assert_ok(mkdir(scratch_path("Area"), 0755));
	setenv("TZDIR", scratch_path(""), 1);
	unsetenv("TZ");
}

/* Replaces @path, as a package manager would, by a zone that has only the POSIX rule @footer. */
static inline void write_zone(const char *path, const char *footer)
{
	static const char block[44 + 6 + 1] = { 'T', 'Z', 'i', 'f', '2', [39] = 1, [43] = 1 };
	char temporary[PATH_MAX + 8];
	FILE *file;

	snprintf(temporary, sizeof(temporary), "%s.new", path);
	file = fopen(temporary, "w");
	assert_non_null(file);
	fwrite(block, sizeof(block), 1, file);
	fwrite(block, sizeof(block), 1, file);
	fprintf(file, "\n%s\n", footer);
	assert_ok(fclose(file));
	assert_ok(rename(temporary, path));
}

#endif
