/* SPDX-License-Identifier: GPL-2.0 */
/* Directories and locks for what is kept on a disk. On failure these set errno. */
#ifndef CLI_DISK_H
#define CLI_DISK_H

#include <stdbool.h>

/* These return a descriptor, or -1. The second makes a private directory if there is none. */
int open_directory(int at, const char *path);
int make_directory(int at, const char *path);

/*
 * Takes a flock(), and waits a second for it, since a holder that was just killed needs a moment.
 */
bool lock_soon(int fd, int operation);

#endif
