/* SPDX-License-Identifier: GPL-2.0 */
/* A journalled mount whose store is on ext4. A helper that cannot do its job fails the case. */
#ifndef POWER_MACHINE_H
#define POWER_MACHINE_H

#include <fcntl.h>
#include <signal.h>

#include <tickwheel.h>

#include "selftest.h"

#define DISK	"/tmp/disk"
#define STORE	DISK "/store"
#define MOUNT	"/tmp/mount"

#define MKFS	"mkfs.ext4 -qF -b 4096 -m 0 -E lazy_itable_init=0,nodiscard"

/* Runs a shell command that must succeed. */
void must_run(const char *command);

void disk_mount(const char *device);
void disk_unmount(void);
/* Returns how many paths match a glob. */
size_t count_paths(const char *pattern);

/* Makes a fresh mount at MOUNT. */
void wheels_mount(void);
void wheels_unmount(void);
/* Opens the job wheel "jobs" there, and makes it if need be. */
struct tickwheel *jobs_open(void);
struct tickwheel_journal_info journal_info(void);

/* Starts the writer, and returns once it has replayed. Its process first calls any @prepare. */
pid_t writer_start(void (*prepare)(void));
/* Returns what child_wait() does, or 0 if no writer is running. */
int writer_stop(int signal);

#endif /* POWER_MACHINE_H */
