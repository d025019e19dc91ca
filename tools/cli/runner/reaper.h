/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding and killing the children of a subreaper. A subreaper adopts each descendant
 * whose parent dies, so one that kills its children until it has none has killed them all.
 */
#ifndef CLI_REAPER_H
#define CLI_REAPER_H

#include <stdbool.h>
#include <sys/types.h>

#include "time/duration.h"

/* No signal announces an adoption, so whoever waits for children to die rescans this often. */
#define REAPER_RESCAN_NS	NS_PER_S

/* Reaps the children that have ended. Returns whether any are left. */
bool reaper_reap_and_any_left(void);

/*
 * Calls @visit for each child, ended or not. A child that exists when the scan begins is
 * always found, provided that /proc shows it.
 */
void reaper_scan(void (*visit)(pid_t child, void *context), void *context);

/* Kills a child, and the process group that it leads if there is one. */
void reaper_kill(pid_t child);

#endif
