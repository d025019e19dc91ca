// SPDX-License-Identifier: GPL-2.0
/* Includes the code under test, so that the real module has to export nothing. */
#include "../module/core/all.c"
#include "../module/core/ids/all.c"
#include "../module/core/jobs/all.c"
#include "../module/core/keys/all.c"
#include "../module/port/area.c"
