/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a file so that a reader, a kill or a full disk finds the old text or the new, whole. */
#ifndef CLI_REPLACE_H
#define CLI_REPLACE_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

struct replacement {
	FILE *file;		/* The caller writes the new text here. */
	const char *path;
	char *temporary;
};

/*
 * Waits for any other writer of @path. The file keeps its owner and mode; a new
 * one gets @mode less the umask. Returns 0 or a negative errno.
 */
int replace_begin(struct replacement *replacement, const char *path, mode_t mode);

/*
 * Each ends a replacement. A commit returns 0 once the file and its name are on
 * the disk, or a negative errno. A dup() of the stream's descriptor keeps the new
 * file locked with flock().
 */
int replace_commit(struct replacement *replacement);
void replace_abort(struct replacement *replacement);

/* Whether @path is now the name of the file @fd. */
bool replace_is_named(int fd, const char *path);

const char *replace_strerror(int error);

#endif
