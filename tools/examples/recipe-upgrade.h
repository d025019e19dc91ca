/* SPDX-License-Identifier: MIT */
/* This recipe carries an id wheel's timers over a reload of the module. */
#ifndef EXAMPLES_RECIPE_UPGRADE_H
#define EXAMPLES_RECIPE_UPGRADE_H

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <tickwheel.h>

/*
 * Each timer's user_data is its index in @ids, which receives the new ids.
 * @reload must return only when the new module is loaded.
 *
 * First stop other threads from using the wheel, and handle the events that were
 * read. Afterwards register the new descriptor with the event loop. With
 * TICKWHEEL_FALLBACK in @config, the timers go on even if the module fails to load.
 *
 * For a keyed wheel, call tickwheel_list() until it ends, since info.live is 0.
 * Then pass each timer's id and deadline to tickwheel_key_set().
 */
static int upgrade(struct tickwheel **tw, const struct tickwheel_config *config, uint64_t *ids,
		   void (*reload)(void))
{
	struct tickwheel_timer *timers;
	struct tickwheel_info info;
	uint64_t cursor = 0;
	int count, err = tickwheel_get_info(*tw, &info);

	if (err)
		return err;
	timers = calloc(info.live + 1, sizeof(*timers));
	count = timers ? tickwheel_list(*tw, &cursor, timers, info.live + 1) : -ENOMEM;
	if (count < 0) {
		free(timers);
		return count;
	}

	tickwheel_close(*tw);
	reload();
	err = tickwheel_open(config, tw);

	for (struct tickwheel_timer *t = timers; !err && t < timers + count; t++) {
		bool idle = t->status.state == TICKWHEEL_STATE_IDLE;

		err = tickwheel_add(*tw, idle ? TICKWHEEL_NEVER : t->deadline_ns, t->interval_ns,
				    t->user_data, TICKWHEEL_ABSOLUTE | t->status.flags,
				    &ids[t->user_data]);
	}
	free(timers);
	return err;
}

#endif /* EXAMPLES_RECIPE_UPGRADE_H */
