/* SPDX-License-Identifier: GPL-2.0 */
/* Finding wheel files, held or not. Each is opened for reading only, and so is not disturbed. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "inspect/procfs.h"

/* Fills a zeroed @scan with the wheels that processes hold, and those of every mount. */
void files_scan_machine(struct scan *scan);

/* Returns one WHEEL, as an entry of the zeroed @scan, and opens it as @fd; or exits. */
struct wheel *files_scan_one(struct scan *scan, const char *name, int *fd);

#endif
