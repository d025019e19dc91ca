/* SPDX-License-Identifier: GPL-2.0 */
/* A private wheel of timers, on /dev/tickwheel or on the local backend. */
#ifndef CLI_DEVICE_H
#define CLI_DEVICE_H

#include "command.h"

/* Makes the wheel that @options describe, or exits with the cause and the cure. */
struct tickwheel *device_open(const struct options *options);

/* Says why an operation on a timer failed. */
const char *device_strerror(int error);

#endif
