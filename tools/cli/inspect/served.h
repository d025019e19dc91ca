/* SPDX-License-Identifier: GPL-2.0 */
/* These functions find the wheels of a served directory, by asking its server. */
#ifndef CLI_INSPECT_SERVED_H
#define CLI_INSPECT_SERVED_H

#include "inspect/procfs.h"

/* Whether "tickwheel serve" has ever run on the directory. */
bool served_is_directory(const char *path);

/* Adds the directory to @scan as a mount. Returns false if it has no server that answers. */
bool served_scan_journal(struct scan *scan, const char *path);

/* Adds the wheel file @path to @scan, and opens it as *@fd. Returns 0 or a negative errno. */
int served_scan_wheel(struct scan *scan, const char *path, int *fd);

/* Adds the directory and all its wheels to @scan. */
void served_scan_directory(struct scan *scan, const char *path);

#endif
