// SPDX-License-Identifier: GPL-2.0
/* This file finds wheel files, in every mount or by name, and adds them to a scan. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "inspect/files.h"
#include "util/output.h"
#include "wheel/file.h"

#define OPEN_FLAGS	(O_RDONLY | O_NONBLOCK | O_CLOEXEC)

static bool is_on_wheel_fs(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) && fs.f_type == TICKWHEEL_SUPER_MAGIC;
}

/* Adds the wheel that is open as @fd to @scan. Returns its entry, or NULL if @fd is no wheel. */
static struct wheel *add_wheel(struct scan *scan, int fd, const char *path)
{
	struct wheel found, *wheel;

	if (!procfs_read_own(fd, &found))
		return NULL;
	wheel = procfs_find_or_add(scan, &found);
	/* The counts in fdinfo may be stale: with no waiter, due jobs are found only on request. */
	if (wheel->jobs && ioctl(fd, TICKWHEEL_IOC_JOB_INFO, &wheel->job_info))
		complain("warning: cannot count the jobs of %s: %m", path);
	if (!wheel->path)
		wheel->path = must_have(strdup(path));
	return wheel;
}

static void add_file(struct scan *scan, const char *dir, const char *name)
{
	char path[PATH_MAX + NAME_MAX + 1];
	int fd;

	snprintf(path, sizeof(path), "%s%s%s", dir, name[0] ? "/" : "", name);
	fd = open(path, OPEN_FLAGS);
	if (fd < 0) {
		scan->denied_files += errno == EACCES;
		return;
	}
	add_wheel(scan, fd, path);
	close(fd);
}

static void add_mount(struct scan *scan, const char *path)
{
	DIR *dir = opendir(path);
	struct dirent *entry;

	/*
	 * The mount point may be a single wheel file, as when one is bind-mounted into a container.
	 */
	if (!dir) {
		add_file(scan, path, "");
		return;
	}
	while ((entry = readdir(dir)))
		if (entry->d_type != DT_DIR)
			add_file(scan, path, entry->d_name);
	closedir(dir);
}

void files_scan_machine(struct scan *scan)
{
	struct mntent *mount;
	FILE *mounts;

	procfs_scan_machine(scan);
	mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts)
		die(EXIT_FAILURE, "cannot read the mounts: %m");
	while ((mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "tickwheel") && is_on_wheel_fs(mount->mnt_dir))
			add_mount(scan, mount->mnt_dir);
	endmntent(mounts);
}

struct wheel *files_scan_one(struct scan *scan, const char *name, int *fd)
{
	char *given = file_path(name), path[PATH_MAX];
	int error = realpath(given, path) ? 0 : errno;
	struct wheel *wheel;

	/* Report ENODEV, and not ENOENT, if the directory is not on a tickwheel file system. */
	*strrchr(given, '/') = '\0';
	if (error ? error == ENOENT && !is_on_wheel_fs(given) : !is_on_wheel_fs(path))
		error = ENODEV;
	free(given);
	/* Find the holders before opening the file, so that this process is not among them. */
	procfs_scan_machine(scan);
	*fd = error ? -1 : open(path, OPEN_FLAGS);
	if (*fd < 0)
		file_refuse(name, O_RDONLY, error ?: errno);
	wheel = add_wheel(scan, *fd, path);
	if (!wheel)
		file_refuse(name, O_RDONLY, EISDIR);
	return wheel;
}
