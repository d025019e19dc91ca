// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Keyed wheels, to include after ../all.c. */
#include "keys.c"
#include "lines.c"
#include "marks.c"
#include "scan.c"
