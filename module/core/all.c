// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The whole core, for a program or a test to include. The module builds each file by itself. */
#include "geometry.c"
#include "buckets.c"
#include "ids/table.c"
#include "ids/timer.c"
#include "ids/ops.c"
#include "keys/marks.c"
#include "keys/lines.c"
#include "keys/keys.c"
#include "read.c"
#include "wheel.c"
