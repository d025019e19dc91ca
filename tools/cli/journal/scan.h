/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the committed changes out of a store, past any damage. */
#ifndef CLI_SCAN_H
#define CLI_SCAN_H

#include "journal/record.h"
#include "journal/store.h"

struct scan {
	/* This gets each change in turn. It returns false for one that makes no sense. */
	bool (*apply)(struct scan *scan, const union change *change);
	unsigned long damage;	/* It counts the places where something was lost. */
};

/*
 * Reports each place of damage. It exits if the store is of a newer version, or cannot be opened.
 */
void scan_store(struct scan *scan, const struct store *store);

#endif
