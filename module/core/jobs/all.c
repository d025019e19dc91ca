// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Job wheels, to include after ../all.c. */
#include "calls.c"
#include "due.c"
#include "jobs.c"
#include "names.c"
#include "states.c"
#include "view.c"
