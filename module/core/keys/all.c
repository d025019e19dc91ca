// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Includes the core of keyed wheels. Include ../all.c first. */
#include "keys.c"
#include "lines.c"
#include "marks.c"
#include "scan.c"
