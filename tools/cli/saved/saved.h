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
	char *rule;			/* A schedule's rule and zone, or NULL. */
	struct saved_job *older;	/* The name's older job, or NULL. */
	struct saved_failure *failure;	/* The name's last failure, or NULL. */
	char bytes[];			/* The name, a NUL and the data. */
};

struct saved {
	struct tickwheel_config config;
	uint64_t now_ns;		/* of a manual clock */
	bool paused, has_schedules;
	bool has_owner;			/* a dump of pipe has none */
	uid_t uid;
	gid_t gid;
	mode_t mode;
	struct saved_job **jobs;	/* The newest job of each name. */
	size_t count;
};

/*
 * write.c. @st is the wheel's file, and @clock is the one that a restore is to make it on. Returns
 * 0, or a negative errno from the wheel.
 */
int saved_write(FILE *file, struct tickwheel *wheel, const struct stat *st, unsigned int clock);

/* read.c. This reads all of such a file, or of a dump of pipe, or exits. NULL is standard input. */
void saved_read(struct saved *saved, const char *path);
void saved_free(struct saved *saved);

/* restore.c has the rest. */

struct saved_progress {
	size_t done;	/* This many names have been dealt with. */
	size_t kept;	/* The wheel had this many of them already. */
};

/* Puts the jobs in @wheel, without waiting for the disk. Returns 0 or a negative errno. */
int saved_restore(const struct saved *saved, struct tickwheel *wheel,
		  struct saved_progress *progress);

bool saved_suits_clock(const struct saved *saved, unsigned int clock);

/* Whoever owns a wheel can read its jobs, so they must not go to one that a stranger made. */
bool saved_is_strangers(const struct saved *saved, int fd);

/* Gives a new wheel its owner and mode, as far as we may. */
void saved_give_away(const char *name, int fd, uid_t uid, gid_t gid, mode_t mode);

/* Makes @to periodic. Periods from before its clock began are counted, which keeps the phase. */
void saved_set_period(struct tickwheel_job *to, uint64_t interval_ns, uint64_t count,
		      int64_t next_ns);

#endif
