/* SPDX-License-Identifier: GPL-2.0 */
/* Importing the saved files in STORE/saved/NAME/jobs, which is where release 1.2.0 kept wheels. */
#ifndef CLI_IMPORT_H
#define CLI_IMPORT_H

#include "journal/store.h"

/* Restores them into the fresh mount at @directory. Returns false if there are none. */
bool import_saved(const struct store *store, const char *directory);

/* Call this once their jobs are in the journal. Returns 0 or a negative errno. */
int import_move_away(const struct store *store);

#endif
