/* SPDX-License-Identifier: GPL-2.0 */
/* A wheel as its fdinfo describes it. */
#ifndef CLI_FDINFO_H
#define CLI_FDINFO_H

#include <sys/types.h>

#include <linux/tickwheel.h>

#include "util/text.h"

struct holder {
	pid_t pid;
	int fd;
	char command[16];
};

struct wheel {
	char clock[16];			/* empty until the wheel is set up */
	bool keyed, jobs;		/* or else it has ids */
	bool is_file;
	char *path;			/* of a file, if we know it */
	bool scanned;			/* a keyed wheel's info.live has been counted */
	struct tickwheel_info info;	/* as much as fdinfo shows */
	struct tickwheel_job_info job_info;
	struct holder *holders;		/* by pid, then descriptor */
	size_t holder_count;
};

/* Leaves @wheel with no holders. False if the descriptor is not a wheel, or is gone. */
bool fdinfo_read(const char *path, struct wheel *wheel);

/* "id", "keyed" or "jobs"; and the name, which for a file is whole. */
const char *fdinfo_kind(const struct wheel *wheel);
const char *fdinfo_name(const struct wheel *wheel);

/* The members of a JSON object, without its braces. */
void fdinfo_print_json(const struct wheel *wheel);

#endif
