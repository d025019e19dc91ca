/* SPDX-License-Identifier: GPL-2.0 */
/* This header describes a wheel as /proc/PID/fdinfo shows it, with the processes that hold it. */
#ifndef CLI_FDINFO_H
#define CLI_FDINFO_H

#include <sys/types.h>

#include <linux/tickwheel.h>

#include "util/text.h"

/* A holder is a process that has a descriptor of the wheel. */
struct holder {
	pid_t pid;
	int fd;
	char command[16];
};

struct wheel {
	char clock[16];			/* This is empty until the wheel is set up. */
	bool keyed, jobs;		/* An id wheel has neither set. */
	bool is_file, is_served;
	char *path;			/* This is NULL unless the wheel's file was found. */
	bool scanned;			/* A scan has counted a keyed wheel's info.live. */
	struct tickwheel_info info;	/* Only what fdinfo shows is filled in. */
	struct tickwheel_job_info job_info;
	struct tickwheel_journal_info journal;
	struct holder *holders;		/* They are sorted by pid, then by descriptor. */
	size_t holder_count;
};

/*
 * Fills @wheel, except for its holders, from the fdinfo file at @path. Returns false if the
 * descriptor is not a wheel or has been closed.
 */
bool fdinfo_read(const char *path, struct wheel *wheel);

/* These are the names of TICKWHEEL_JOURNAL_NONE and the other states. */
extern const char *const fdinfo_journal_states[TICKWHEEL_JOURNAL_FAILING + 1];

/* Returns "id", "keyed" or "jobs". */
const char *fdinfo_kind(const struct wheel *wheel);

/* Returns the wheel's name. It prefers a file's path, since info.name may be truncated. */
const char *fdinfo_name(const struct wheel *wheel);

/* Prints the wheel as members of a JSON object, without the braces. */
void fdinfo_print_json(const struct wheel *wheel);

#endif
