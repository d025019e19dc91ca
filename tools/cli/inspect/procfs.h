/* SPDX-License-Identifier: GPL-2.0 */
/* These functions find wheels through /proc, which disturbs neither them nor their holders. */
#ifndef CLI_PROCFS_H
#define CLI_PROCFS_H

#include "inspect/fdinfo.h"

/* A tickwheel file system. If it is mounted in several places, @path is the first. */
struct mount {
	char *path;
	dev_t device;
	struct tickwheel_journal_info journal;
};

struct scan {
	struct wheel *wheels;		/* They are sorted by serial number. */
	size_t count;
	struct mount *mounts;		/* Only the functions of files.h find these. */
	size_t mount_count;
	size_t denied;			/* This many processes could not be inspected. */
	size_t denied_files;		/* This many wheel files could not be read. */
};

/*
 * Fills a zeroed @scan with the wheel that @pid holds as @fd, or with all its wheels if @fd is
 * negative. Returns 0 or a negative errno.
 */
int procfs_scan_process(struct scan *scan, pid_t pid, int fd);

/* Fills a zeroed @scan with the wheels of every process. It exits if /proc is not mounted. */
void procfs_scan_machine(struct scan *scan);
void procfs_free(struct scan *scan);

/* Returns the entry that has @wheel's serial number, and adds a copy of @wheel if none has. */
struct wheel *procfs_find_or_add(struct scan *scan, const struct wheel *wheel);

/* Fills in @holder->command from @holder->pid. It changes nothing if the process is gone. */
void procfs_read_command(struct holder *holder);

/* Calls fdinfo_read() for a descriptor of this process. */
bool procfs_read_own(int fd, struct wheel *wheel);

#endif
