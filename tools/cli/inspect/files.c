// SPDX-License-Identifier: GPL-2.0
/*
 * This file finds wheel files, in every mount and the user's directory or by name,
 * and adds them to a scan.
 */
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "inspect/files.h"
#include "inspect/served.h"
#include "util/output.h"
#include "wheel/file.h"
#include "wheel/journal.h"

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

/*
 * Adds the mount at @path to @scan, unless it is there already. Returns false if it has yet to be
 * replayed. Opening the mount point itself is no lookup in the mount, so it does not wait.
 */
static bool add_journal(struct scan *scan, const char *path)
{
	int fd = open(path, OPEN_FLAGS);
	struct mount mount;
	struct stat st;
	bool is_new;

	if (fd < 0)
		return true;
	is_new = !fstat(fd, &st) && !ioctl(fd, TICKWHEEL_IOC_JOURNAL_INFO, &mount.journal);
	close(fd);
	if (!is_new)
		return true;
	for (size_t i = 0; i < scan->mount_count; i++)
		is_new &= scan->mounts[i].device != st.st_dev;
	if (is_new) {
		mount.path = must_have(strdup(path));
		mount.device = st.st_dev;
		scan->mounts = must_extend(scan->mounts, scan->mount_count, sizeof(mount));
		scan->mounts[scan->mount_count++] = mount;
	}
	return !(mount.journal.flags & TICKWHEEL_JOURNAL_FRESH);
}

static void add_files(struct scan *scan, const char *path)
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
	char path[PATH_MAX];
	struct mntent *mount;
	FILE *mounts;

	procfs_scan_machine(scan);
	mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts)
		die(EXIT_FAILURE, "cannot read the mounts: %m");
	while ((mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "tickwheel") && is_on_wheel_fs(mount->mnt_dir) &&
		    add_journal(scan, mount->mnt_dir))
			add_files(scan, mount->mnt_dir);
	endmntent(mounts);
	if (realpath(tickwheel_directory(), path) && !is_on_wheel_fs(path) &&
	    served_is_directory(path))
		served_scan_directory(scan, path);
}

bool files_scan_mount_of(struct scan *scan, const char *name)
{
	char *dir = file_path(name), *file = file_path(name), path[PATH_MAX];
	bool replayed = true;

	/* The second test is for a wheel file that is a mount point, or a link from elsewhere. */
	if (realpath(dirname(dir), path) && is_on_wheel_fs(path))
		replayed = add_journal(scan, path);
	else if (realpath(file, path) && is_on_wheel_fs(path))
		add_journal(scan, path);
	else if (realpath(dir, path) && served_is_directory(path))
		replayed = served_scan_journal(scan, path);
	free(dir);
	free(file);
	return replayed;
}

void files_require_replay(const char *name)
{
	struct tickwheel_journal_info journal;
	char *path = file_path(name);

	if (journal_peek(path, &journal) && journal.flags & TICKWHEEL_JOURNAL_FRESH) {
		trouble_report(path, &journal);
		exit(EXIT_FAILURE);
	}
	free(path);
}

struct wheel *files_scan_one(struct scan *scan, const char *name, int *fd)
{
	char *given = file_path(name), path[PATH_MAX];
	int error = realpath(given, path) ? 0 : errno;
	struct wheel *wheel;

	/* The library says what is wrong with any file that is not on a tickwheel file system. */
	if (error || !is_on_wheel_fs(path)) {
		error = -served_scan_wheel(scan, error ? given : path, fd);
		if (error)
			file_refuse(name, O_RDONLY, error);
		free(given);
		return &scan->wheels[0];
	}
	free(given);
	/* Find the holders before opening the file, so that this process is not among them. */
	procfs_scan_machine(scan);
	*fd = open(path, OPEN_FLAGS);
	if (*fd < 0)
		file_refuse(name, O_RDONLY, errno);
	wheel = add_wheel(scan, *fd, path);
	if (!wheel)
		file_refuse(name, O_RDONLY, EISDIR);
	return wheel;
}
