/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file of "tickwheel save"; tickwheel(1) has its format. It is stored, so every
 * release must read what any has written.
 */
#ifndef CLI_SAVED_H
#define CLI_SAVED_H

#include <stdio.h>
#include <sys/stat.h>

#include <tickwheel.h>

#include "time/when.h"

#define SAVED_FIRST_LINE	"# tickwheel jobs version "
#define SAVED_VERSION		2
#define SAVED_LAST_LINE		"# end of tickwheel jobs"

/* Bytes of data on one line, which keeps it within LINE_MAX_BYTES. */
#define SAVED_CHUNK		512

struct saved_failure {
	struct when when;
	uint32_t cause, flags;
	char reason[];
};

/* Of the times that are optional, @next and @since, a delay of 0 stands for none. */
struct saved_job {
	struct when when, next, since;
	uint64_t interval_ns, count;
	uint32_t attempts, data_size;
	struct saved_job *older;	/* The name's older job, or NULL. */
	struct saved_failure *failure;	/* The name's last failure, or NULL. */
	char bytes[];			/* The name, a NUL and the data. */
};

struct saved {
	struct tickwheel_config config;
	uint64_t now_ns;		/* of a manual clock */
	bool has_owner;			/* a dump of pipe has none */
	uid_t uid;
	gid_t gid;
	mode_t mode;
	struct saved_job **jobs;	/* The newest job of each name. */
	size_t count;
};

/* @st is the wheel's file. Returns 0, or a negative errno from the wheel. */
int saved_write(FILE *file, struct tickwheel *wheel, const struct stat *st);

/* Reads all of such a file, or of a dump of pipe, or exits. A NULL @path is standard input. */
void saved_read(struct saved *saved, const char *path);

#endif
