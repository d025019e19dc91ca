// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The shared core, for a program or a test to include. The module builds each file by itself. */
#include "buckets.c"
#include "geometry.c"
#include "stats.c"
#include "wheel.c"
