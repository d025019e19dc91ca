/* SPDX-License-Identifier: GPL-2.0 */
/* Finding wheels through /proc, which disturbs neither them nor their holders. */
#ifndef CLI_PROCFS_H
#define CLI_PROCFS_H

#include "inspect/fdinfo.h"

struct scan {
	struct wheel *wheels;		/* by serial */
	size_t count;
	size_t denied;			/* processes that we may not look into */
};

/* Both fill a zeroed @scan. A negative @fd stands for all. Returns 0 or a negative errno. */
int procfs_scan_process(struct scan *scan, pid_t pid, int fd);
void procfs_scan_machine(struct scan *scan);
void procfs_free(struct scan *scan);

/* Whether a descriptor of our own is this wheel. */
bool procfs_is_wheel(int fd, const struct wheel *wheel);

#endif
