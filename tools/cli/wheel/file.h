/* SPDX-License-Identifier: GPL-2.0 */
/* Job wheel files. A WHEEL is a name in /run/tickwheel, or a path. */
#ifndef CLI_FILE_H
#define CLI_FILE_H

#include <fcntl.h>

#include "command.h"

/* The caller frees the results of these two. The second is for commands that we suggest. */
char *file_path(const char *wheel);
char *shell_quote(const char *word);

/*
 * Opens a job wheel as tickwheel_open_path() does, or exits with the cause and the cure.
 * Without TICKWHEEL_ANY_CLOCK the clock must match, even the monotonic one. With O_EXCL,
 * it returns NULL if the wheel exists.
 */
struct tickwheel *file_open_as(const char *wheel, int oflag, mode_t mode,
			       struct tickwheel_config config);

/* The same, with the default mode, TICKWHEEL_JOB_FILE and any other @flags of a config. */
struct tickwheel *file_open(const char *wheel, int oflag, unsigned int flags);

/* The same again, with the config that the user's options ask for. */
struct tickwheel_config file_config(const struct options *options);
struct tickwheel *file_open_wheel(const struct options *options, const char *wheel, int oflag);

/*
 * Waits until @wheel's mount has been replayed, even if it has no writer yet. Returns what is
 * left of @timeout_ns, which is -1 for no limit. Exits if there is no writer when that runs out.
 */
int64_t file_await_replay(const char *wheel, int64_t timeout_ns);

/* Says why opening @wheel with @oflag gave @error, and exits. */
_Noreturn void file_refuse(const char *wheel, int oflag, int error);

/*
 * These return a TICKWHEEL_CLOCK_*, or 0 for the monotonic clock. The second makes no
 * wheel, and for a missing one returns the clock that it would be made on.
 */
unsigned int file_clock(struct tickwheel *wheel);
unsigned int file_peek_clock(const char *wheel);

/* Returns why a call on a job failed, and the cure. The text lasts until the next call. */
const char *file_strerror(struct tickwheel *wheel, int error);

/* Says that @name was @done, as in "put", but may not be on the disk. Exits with status 3. */
_Noreturn void file_die_unsynced(struct tickwheel *wheel, const char *name, const char *done);

#endif
