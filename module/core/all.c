// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Includes the shared core, for the library and the tests. The module builds each file alone. */
#include "buckets.c"
#include "geometry.c"
#include "stats.c"
#include "wheel.c"
