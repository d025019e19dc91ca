// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Id wheels, to include after ../all.c. */
#include "ids.c"
#include "ops.c"
#include "table.c"
#include "timer.c"
