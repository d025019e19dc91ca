/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Helpers for a mount with a journal, and for its real writer. One that cannot do its job fails
 * the case. The working directory stays outside the mount, so that it can be unmounted.
 */
#ifndef SELFTEST_MOUNTED_H
#define SELFTEST_MOUNTED_H

#include <linux/tickwheel_feed.h>
#include <signal.h>

#include "files.h"
#include "../jobs/jobs.h"

#define STORE		"/tmp/store"
#define AT(name)	WHEELS "/" name

/* Makes a mount at WHEELS with these options, and empties STORE. */
void journal_mount(const char *options);
/* Replaces the mount, in which nothing may be open, and leaves STORE as it is. */
void journal_remount(const char *options);
struct tickwheel_journal_info journal_info(void);
/* Returns the result of fsync() on the mount's directory. */
int journal_sync(void);

/* Opens a job wheel with these further flags, and makes it if it is missing. */
struct tickwheel *jobs_open(const char *path, unsigned int flags);
bool has_job(struct tickwheel *tw, const char *name);

/* This is the writer's process, or 0. It is killed when the case ends. */
extern pid_t writer;

/* Starts the writer of WHEELS and STORE, and does not wait for it. */
void writer_spawn(void);
/* Starts it, and waits until it says that it is ready. */
void writer_start(void);
/* Sends it a signal, which may be 0, and returns its status as child_wait() does. */
int writer_end(int signal);
/* Returns all that the case's writers have printed. It is valid until the next call. */
const char *writer_log(void);
/* Kills the writer, replaces the mount, and has a new writer replay the store. */
void journal_replay(const char *options);

/* Checks that a writer with these operands fails, and says @text. */
void assert_writer_refuses(const char *mount, const char *store, const char *text);

#define assert_contains(text, part)					\
	do {								\
		const char *text_ = (text);				\
									\
		if (!strstr(text_, part))				\
			fail_msg("'%s' is not in: %s", part, text_);	\
	} while (0)

#endif /* SELFTEST_MOUNTED_H */
