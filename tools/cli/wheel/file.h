/* SPDX-License-Identifier: GPL-2.0 */
/* Wheel files: a WHEEL is a name in /run/tickwheel, or a path. */
#ifndef CLI_FILE_H
#define CLI_FILE_H

#include <fcntl.h>

#include <tickwheel.h>

/* Of a wheel that is made in passing, before the umask. */
#define FILE_MODE	0660

/* Free it. */
char *file_path(const char *wheel);

/*
 * Opens a job wheel as tickwheel_open_path() does, or exits with the cause and the
 * cure. @config may be NULL. With O_EXCL, returns NULL if the wheel exists.
 */
struct tickwheel *file_open(const char *wheel, int oflag, mode_t mode,
			    const struct tickwheel_config *config);

/* Says why opening @wheel with @oflag gave @error, and exits. */
_Noreturn void file_refuse(const char *wheel, int oflag, int error);

/* A TICKWHEEL_CLOCK_*, or 0 for the monotonic clock. */
unsigned int file_clock(struct tickwheel *wheel);

/* Why a call on a job failed, and the cure. */
const char *file_strerror(struct tickwheel *wheel, int error);

#endif
