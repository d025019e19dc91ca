/* SPDX-License-Identifier: MIT */
/* A keyed wheel in the local backend, with the core's code for it. */
#ifndef TICKWHEEL_KEYS_LOCAL_H
#define TICKWHEEL_KEYS_LOCAL_H

#include "backend/local.h"
#include "../../../module/core/keys/all.c"
#include "keys.h"

/* Sets of keys leave the last place free, in case a loop of timeouts takes the wheel over. */
#define REFILE_ROOM 256

/**
 * struct twl_local_keys - a local keyed wheel
 * @core: the wheel
 * @refiling: how many of @refile are in use
 * @refile: lines that have an earlier bound than the one they are filed under; see refile.c
 */
struct twl_local_keys {
	struct tw_keys core;
	u32 refiling;
	struct twl_refile {
		u32 line;
		s64 bound;
	} refile[REFILE_ROOM];
};

#endif /* TICKWHEEL_KEYS_LOCAL_H */
