/* SPDX-License-Identifier: MIT */
/* Time zones by name. A function that fails returns a negative errno, and the reason in @why. */
#ifndef TICKWHEEL_ZONE_H
#define TICKWHEEL_ZONE_H

#include <errno.h>

#include "calendar.h"
#include "tzif.h"

/* The cache, in cache.c */

/* Lends the zone @name, in any letter case, or the local one for NULL, until twl_zone_put(). */
int twl_zone_get(const char *name, struct twl_zone **zone, char why[TICKWHEEL_WHY_SIZE]);
void twl_zone_put(struct twl_zone *zone);

/* The files, in zoneinfo.c */

/* A file that is replaced or rewritten gets another stamp. */
struct twl_stamp {
	uint64_t device, inode, size, changed_ns;
};

const char *twl_zoneinfo_dir(void);

/* Makes the zone @name, for free(). The name need not be trusted. */
int twl_zoneinfo_load(const char *name, struct twl_zone **zone, struct twl_stamp *stamp,
		      char why[TICKWHEEL_WHY_SIZE]);

/* Whether the file from which @zone was loaded still has @stamp. */
bool twl_zoneinfo_is_current(const struct twl_zone *zone, const struct twl_stamp *stamp);

/* Makes a zone with no name from the file at a trusted @path. */
int twl_zoneinfo_read(const char *path, struct twl_zone **zone, struct twl_stamp *stamp);

/* The local zone, in local.c */

int twl_local_zone_name(char name[ZONE_NAME_SIZE], char why[TICKWHEEL_WHY_SIZE]);

/* Whether @error is about a zone's name or its file, and not a passing lack of resources. */
static inline bool twl_zone_error_lasts(int error)
{
	return error == -EINVAL || error == -ENOENT || error == -EBADMSG;
}

#endif /* TICKWHEEL_ZONE_H */
