// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Includes the core of id wheels. Include ../all.c first. */
#include "ids.c"
#include "ops.c"
#include "table.c"
#include "timer.c"
