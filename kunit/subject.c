// SPDX-License-Identifier: GPL-2.0
/* The code under test, built in here so that the module has to export nothing. */
#include "../module/geometry.c"
#include "../module/table.c"
#include "../module/buckets.c"
#include "../module/wheel.c"
