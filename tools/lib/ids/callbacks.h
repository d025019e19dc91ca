/* SPDX-License-Identifier: MIT */
/*
 * A loop's callbacks, found by timer id.
 *
 * The kernel keeps cells dense, so the id's cell is the index. The whole id is
 * compared, so a timer never gets the callback of the cell's earlier occupant.
 */
#ifndef TICKWHEEL_CALLBACKS_H
#define TICKWHEEL_CALLBACKS_H

#include "tickwheel.h"

struct twl_callback {
	uint64_t id;
	tickwheel_callback fn;
	void *arg;
};

/* The table grows by chunks, so that no add has to copy millions of entries. */
struct twl_callbacks {
	struct twl_callback **chunks;
	size_t nr_chunks;
};

struct twl_callback *twl_callbacks_find(const struct twl_callbacks *table, uint64_t id);
int twl_callbacks_set(struct twl_callbacks *table, uint64_t id, tickwheel_callback fn, void *arg);
void twl_callbacks_destroy(struct twl_callbacks *table);

#endif /* TICKWHEEL_CALLBACKS_H */
