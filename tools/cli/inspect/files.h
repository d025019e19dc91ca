/* SPDX-License-Identifier: GPL-2.0 */
/*
 * These functions find wheel files, whether or not a process holds them. They open each file
 * read-only, which takes no event or job from it.
 */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "inspect/procfs.h"

/*
 * Fills a zeroed @scan with the wheels that processes hold, and with every mount and its wheels.
 * tickwheel_directory() counts as a mount if it is served. A mount that has yet to be replayed, or
 * that has no server, is found without its wheels.
 */
void files_scan_machine(struct scan *scan);

/*
 * Adds the mount of the wheel file @name to @scan, if it can. Returns false if that has yet to be
 * replayed, in which case looking the wheel up would wait.
 */
bool files_scan_mount_of(struct scan *scan, const char *name);

/* If the mount of the wheel file @name has yet to be replayed, this says so and exits. */
void files_require_replay(const char *name);

/*
 * Finds the wheel file @name, opens it as @fd, and returns its entry in @scan, which must start
 * zeroed. It exits on failure.
 */
struct wheel *files_scan_one(struct scan *scan, const char *name, int *fd);

#endif
