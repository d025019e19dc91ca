/* SPDX-License-Identifier: GPL-2.0 */
/* Finding wheels through /proc, which disturbs neither them nor their holders. */
#ifndef CLI_PROCFS_H
#define CLI_PROCFS_H

#include "inspect/fdinfo.h"

struct scan {
	struct wheel *wheels;		/* by serial */
	size_t count;
	size_t denied;			/* processes that we may not look into */
	size_t denied_files;		/* wheel files that we may not read */
};

/* Both fill a zeroed @scan. A negative @fd stands for all. Returns 0 or a negative errno. */
int procfs_scan_process(struct scan *scan, pid_t pid, int fd);
void procfs_scan_machine(struct scan *scan);
void procfs_free(struct scan *scan);

/* The scan's entry for @wheel, which is added if there is none. */
struct wheel *procfs_enter(struct scan *scan, const struct wheel *wheel);

/* Fills in the command of the holder's pid, if it can. */
void procfs_read_command(struct holder *holder);

/* As fdinfo_read(), for a descriptor of our own. */
bool procfs_read_own(int fd, struct wheel *wheel);

#endif
