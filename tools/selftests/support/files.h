/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for wheel files of any kind. One that cannot do its job fails the case. */
#ifndef SELFTEST_FILES_H
#define SELFTEST_FILES_H

#include <sys/mount.h>
#include <sys/stat.h>

#include "fixture.h"

/* Defines the two cases of TEST_EITHER, and a third that gets TICKWHEEL_JOBS. */
#define TEST_KINDS(name)				\
	static void name(uint32_t kind);		\
	TEST(jobs_##name)				\
	{						\
		name(TICKWHEEL_JOBS);			\
	}						\
	TEST_EITHER(name)

#define WHEELS	"/tmp/wheels"

/* Mounts in a namespace of the program's own, so that none outlives it. Returns 0 or -errno. */
int files_try_mount(const char *directory, const char *options);
/* Enters a new mount at WHEELS, or with TW_HOME=served the served directory, which it empties. */
void files_mount(const char *options);
/* Returns the absolute path of a file there, which is valid until the next call. */
const char *files_path(const char *name);
/* Returns how many bytes of the working directory's mount are in use. */
uint64_t files_used(void);

/* The arguments initialise a struct tickwheel_config. */
#define file_create(path, ...)	file_open(path, O_RDWR | O_CREAT, &CONFIG(__VA_ARGS__))
#define file_create_manual(path, kind) \
	file_create(path, .flags = (kind) | TICKWHEEL_CLOCK_MANUAL, .max_timers = 1000)

/* A new file gets the mode 0600. */
struct tickwheel *file_open(const char *path, int oflag, const struct tickwheel_config *config);
/* Tries to open the file, and returns only the result. */
int file_try(const char *path, int oflag, const struct tickwheel_config *config);

/* Sets timer @number for the absolute @deadline. Returns 0 or -errno. */
int any_set(struct tickwheel *tw, uint32_t number, uint64_t deadline);
void any_fill(struct tickwheel *tw, uint32_t count, uint64_t deadline);
/* Returns how many timers a listing has. */
uint64_t any_count(struct tickwheel *tw);
/* Ends a timer that is due, or comes due in time, and returns its deadline; else 0. */
uint64_t any_take(struct tickwheel *tw, int64_t timeout_ns);
/* Ends timers until none is due, and returns how many. */
uint64_t any_drain(struct tickwheel *tw);
/* Checks that the manual-clock wheel at @path holds @count timers, and ends them. */
void assert_file_holds(const char *path, uint64_t count);

/* Runs a shell command that must succeed. Its output is valid until the next call. */
const char *shell(const char *command);

#endif /* SELFTEST_FILES_H */
