// SPDX-License-Identifier: GPL-2.0
/* The code under test, built in here so that the module has to export nothing. */
#include "../module/core/all.c"
#include "../module/core/ids/all.c"
#include "../module/core/jobs/all.c"
#include "../module/core/keys/all.c"
#include "../module/port/area.c"
