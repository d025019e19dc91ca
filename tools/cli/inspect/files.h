/* SPDX-License-Identifier: GPL-2.0 */
/*
 * These functions find wheel files, whether or not a process holds them. They open each file
 * read-only, which takes no event or job from it.
 */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "inspect/procfs.h"

/* Fills a zeroed @scan with the wheels that processes hold, and those of every mount. */
void files_scan_machine(struct scan *scan);

/*
 * Finds the wheel file @name, opens it as @fd, and returns its entry in @scan, which must start
 * zeroed. It exits on failure.
 */
struct wheel *files_scan_one(struct scan *scan, const char *name, int *fd);

#endif
