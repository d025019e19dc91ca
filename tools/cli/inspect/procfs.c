// SPDX-License-Identifier: GPL-2.0
/* This file finds wheels and their holders by walking the descriptors in /proc. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/major.h>
#include <linux/stat.h>

#include "inspect/procfs.h"
#include "util/output.h"

bool procfs_read_own(int fd, struct wheel *wheel)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	return fdinfo_read(path, wheel);
}

void procfs_read_command(struct holder *holder)
{
	char path[64];
	FILE *file;
	size_t len;

	snprintf(path, sizeof(path), "/proc/%d/comm", holder->pid);
	file = fopen(path, "re");
	if (!file)
		return;
	/* The command's name may contain newlines, so only the final one is dropped. */
	len = fread(holder->command, 1, sizeof(holder->command), file);
	holder->command[len ? len - 1 : 0] = '\0';
	fclose(file);
}

struct wheel *procfs_find_or_add(struct scan *scan, const struct wheel *wheel)
{
	size_t at = scan->count;

	while (at && scan->wheels[at - 1].info.serial > wheel->info.serial)
		at--;
	if (at && scan->wheels[at - 1].info.serial == wheel->info.serial)
		return &scan->wheels[at - 1];

	scan->wheels = must_extend(scan->wheels, scan->count, sizeof(*wheel));
	memmove(scan->wheels + at + 1, scan->wheels + at,
		(scan->count++ - at) * sizeof(*wheel));
	scan->wheels[at] = *wheel;
	return &scan->wheels[at];
}

/*
 * Returns whether a file is a misc device, or an empty file on no disk, as every wheel is. We read
 * no other fdinfo, because that of epoll or io_uring is long and is produced under their locks.
 */
static bool may_be_wheel(const struct statx *st)
{
	if ((st->stx_mode & S_IFMT) == S_IFCHR)
		return st->stx_rdev_major == MISC_MAJOR;
	return (st->stx_mode & S_IFMT) == S_IFREG && !st->stx_dev_major && !st->stx_size;
}

/*
 * Records @pid as a holder if its descriptor @fd is a wheel. Returns 0 or -EACCES. It reads fdinfo,
 * because opening /proc/PID/fd/FD would create a new wheel if that is the device.
 */
static int add_descriptor(struct scan *scan, pid_t pid, int fd)
{
	struct holder holder = { .pid = pid, .fd = fd };
	struct wheel found, *wheel;
	struct statx st;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	/*
	 * Plain stat() can hang on a file whose NFS or FUSE server is dead. The system call is made
	 * directly because musl has no statx() before 1.2.5.
	 */
	if (syscall(SYS_statx, AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &st))
		return errno == EACCES || errno == EPERM ? -EACCES : 0;
	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", pid, fd);
	if (!may_be_wheel(&st) || !fdinfo_read(path, &found))
		return 0;

	procfs_read_command(&holder);
	wheel = procfs_find_or_add(scan, &found);
	wheel->holders = must_extend(wheel->holders, wheel->holder_count, sizeof(holder));
	wheel->holders[wheel->holder_count++] = holder;
	return 0;
}

/* Returns the next entry of @dir whose name is a number, or -1 at the end. */
static int next_number(DIR *dir)
{
	struct dirent *entry;
	uint64_t number;

	while ((entry = readdir(dir)))
		if (text_to_number(text_of(entry->d_name), 10, INT_MAX, &number))
			return number;
	return -1;
}

int procfs_scan_process(struct scan *scan, pid_t pid, int fd)
{
	bool seen = false, denied = false;
	char path[64];
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	dir = opendir(path);
	if (!dir)
		return errno == ENOENT ? -ESRCH : -errno;

	/*
	 * A file system may deny access to one file. The process counts as denied only if all are.
	 */
	for (int next = fd < 0 ? next_number(dir) : fd; next >= 0;
	     next = fd < 0 ? next_number(dir) : -1) {
		if (add_descriptor(scan, pid, next))
			denied = true;
		else
			seen = true;
	}
	closedir(dir);
	return denied && !seen ? -EACCES : 0;
}

void procfs_scan_machine(struct scan *scan)
{
	DIR *dir = opendir("/proc");
	int pid = dir ? next_number(dir) : -1;

	if (pid < 0)
		die(EXIT_FAILURE, "cannot find wheels: /proc is not mounted");
	for (; pid >= 0; pid = next_number(dir)) {
		int err = procfs_scan_process(scan, pid, -1);

		scan->denied += err && err != -ESRCH;
	}
	closedir(dir);
}

void procfs_free(struct scan *scan)
{
	for (size_t i = 0; i < scan->count; i++) {
		free(scan->wheels[i].holders);
		free(scan->wheels[i].path);
	}
	free(scan->wheels);
	for (size_t i = 0; i < scan->mount_count; i++)
		free(scan->mounts[i].path);
	free(scan->mounts);
}
