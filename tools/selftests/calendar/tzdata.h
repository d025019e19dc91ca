/* SPDX-License-Identifier: GPL-2.0 */
/* The zones of tzdata, as libc reads them. */
#ifndef SELFTEST_TZDATA_H
#define SELFTEST_TZDATA_H

#include <fts.h>
#include <limits.h>

#include "selftest.h"

#define ZONEINFO	"/usr/share/zoneinfo"
#define DAY_S		86400

static inline int64_t start_of_year(int year)
{
	return timegm(&(struct tm){ .tm_year = year - 1900, .tm_mday = 1 });
}

static inline void libc_use_zone(const char *dir, const char *name)
{
	char tz[PATH_MAX];

	snprintf(tz, sizeof(tz), ":%s/%s", dir, name);
	assert_ok(access(tz + 1, R_OK));
	setenv("TZ", tz, 1);
	tzset();
}

static inline long libc_offset(time_t time)
{
	struct tm tm;

	return localtime_r(&time, &tm)->tm_gmtoff;
}

static inline int by_name(const FTSENT **one, const FTSENT **other)
{
	return strcmp((*one)->fts_name, (*other)->fts_name);
}

/* Calls @visit with libc set to each zone under @dir. Only the names of zones have capitals. */
static inline void visit_zones(const char *dir, bool links, void (*visit)(const char *name))
{
	char *root = (char *)dir, *roots[] = { root, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
	size_t count = 0;
	FTSENT *entry;

	while ((entry = fts_read(tree))) {
		if (entry->fts_level && (entry->fts_name[0] < 'A' || entry->fts_name[0] > 'Z')) {
			fts_set(tree, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_F || (links && entry->fts_info == FTS_SL)) {
			libc_use_zone(dir, entry->fts_path + strlen(dir) + 1);
			visit(entry->fts_path + strlen(dir) + 1);
			count++;
		}
	}
	fts_close(tree);
	note("%zu zones", count);
	assert_at_least(count, 300);
}

#endif
