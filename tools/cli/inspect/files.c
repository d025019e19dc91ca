// SPDX-License-Identifier: GPL-2.0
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

#define LOOK	(O_RDONLY | O_NONBLOCK | O_CLOEXEC)

static bool is_ours(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) && fs.f_type == TICKWHEEL_SUPER_MAGIC;
}

/* Enters the wheel that is open as @fd, if it is one. */
static struct wheel *visit(struct scan *scan, int fd, const char *path)
{
	struct wheel found, *wheel;

	if (!procfs_read_own(fd, &found))
		return NULL;
	wheel = procfs_enter(scan, &found);
	/* A wheel that nobody waits on finds its due jobs only when it is asked. */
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
	fd = open(path, LOOK);
	if (fd < 0) {
		scan->denied_files += errno == EACCES;
		return;
	}
	visit(scan, fd, path);
	close(fd);
}

static void add_mount(struct scan *scan, const char *path)
{
	DIR *dir = opendir(path);
	struct dirent *entry;

	/* One wheel may be bound alone, as into a container. */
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
		if (!strcmp(mount->mnt_type, "tickwheel") && is_ours(mount->mnt_dir))
			add_mount(scan, mount->mnt_dir);
	endmntent(mounts);
}

struct wheel *files_scan_one(struct scan *scan, const char *name, int *fd)
{
	char *given = file_path(name), path[PATH_MAX];
	int error = realpath(given, path) ? 0 : errno;
	struct wheel *wheel;

	/* A missing file is only that if there could be a wheel beside it. */
	*strrchr(given, '/') = '\0';
	if (error ? error == ENOENT && !is_ours(given) : !is_ours(path))
		error = ENODEV;
	free(given);
	/* Before we are a holder ourselves. */
	procfs_scan_machine(scan);
	*fd = error ? -1 : open(path, LOOK);
	if (*fd < 0)
		file_refuse(name, O_RDONLY, error ?: errno);
	wheel = visit(scan, *fd, path);
	if (!wheel)
		file_refuse(name, O_RDONLY, EISDIR);
	return wheel;
}
