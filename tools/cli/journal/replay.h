/* SPDX-License-Identifier: GPL-2.0 */
/* Bringing a store's wheels and jobs back, in whatever wheels the caller makes. */
#ifndef CLI_REPLAY_H
#define CLI_REPLAY_H

#include <tickwheel.h>

#include "journal/record.h"
#include "journal/store.h"

/*
 * A store may have wheels swap their names, so each is made with none and is named at the end.
 * Until then its serial in the store stands for it.
 */
struct replay_target {
	/* This makes a job wheel. It returns 0 or a negative errno. */
	int (*create)(void *context, uint64_t serial, struct tickwheel_config *config,
		      struct tickwheel **wheel);
	/* This gets a wheel that was removed, and closes its handle. */
	void (*remove)(void *context, uint64_t serial, struct tickwheel *wheel);
	/* This gets each wheel that is left, and takes its handle over. Their names differ. */
	void (*finish)(void *context, const struct tickwheel_wheel_change *file,
		       struct tickwheel *wheel);
	void *context;
};

/*
 * Returns false if the store is damaged, which has been reported. It exits if a job does not fit.
 */
bool replay(const struct store *store, const struct replay_target *target);

#endif
