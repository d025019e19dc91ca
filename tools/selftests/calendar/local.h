/* SPDX-License-Identifier: GPL-2.0 */
/* Assertions about the name of the local zone, which bypass the cache. */
#ifndef SELFTEST_LOCAL_H
#define SELFTEST_LOCAL_H

#include "calendar/zone.h"
#include "selftest.h"

static inline void assert_local(const char *expected)
{
	char name[ZONE_NAME_SIZE], why[TICKWHEEL_WHY_SIZE];

	if (twl_local_zone_name(name, why))
		fail_msg("%s", why);
	assert_string_equal(name, expected);
}

static inline void assert_nameless(void)
{
	char name[ZONE_NAME_SIZE], why[TICKWHEEL_WHY_SIZE];

	assert_int_equal(twl_local_zone_name(name, why), -ENOENT);
	assert_non_null(strstr(why, "give a zone by name"));
}

#endif
