/* SPDX-License-Identifier: GPL-2.0 */
/* A put that tells what it did, for pipe's lines that ask for a reply. */
#ifndef CLI_PIPE_PUT_H
#define CLI_PIPE_PUT_H

#include <tickwheel.h>

#include "wheel/events.h"

/* Returns an enum put_result, or a negative errno. */
int put_and_tell(struct tickwheel *wheel, const struct tickwheel_put *put);

#endif
