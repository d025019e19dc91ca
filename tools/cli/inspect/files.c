// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "inspect/files.h"
#include "util/output.h"
#include "wheel/file.h"

static bool is_ours(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) && fs.f_type == TICKWHEEL_SUPER_MAGIC;
}

/* Returns a descriptor or a negative errno. @path becomes the scan's, or is freed. */
static int visit(struct scan *scan, char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), err = fd < 0 ? -errno : -EISDIR;
	struct wheel found, *wheel;
	char fdinfo[32];

	snprintf(fdinfo, sizeof(fdinfo), "/proc/self/fdinfo/%d", fd);
	if (fd < 0 || !fdinfo_read(fdinfo, &found)) {
		close(fd);
		free(path);
		return err;
	}

	wheel = procfs_enter(scan, &found);
	/* A wheel that nobody waits on finds its due jobs only when it is asked. */
	if (wheel->jobs && ioctl(fd, TICKWHEEL_IOC_JOB_INFO, &wheel->job_info))
		complain("warning: cannot count the jobs of %s: %m", path);
	if (wheel->path)
		free(path);
	else
		wheel->path = path;
	return fd;
}

static void add_file(struct scan *scan, const char *dir, const char *name)
{
	char *path;
	int fd;

	if (asprintf(&path, "%s%s%s", dir, name[0] ? "/" : "", name) < 0)
		path = NULL;
	fd = visit(scan, must_have(path));
	if (fd >= 0)
		close(fd);
	scan->denied_files += fd == -EACCES;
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

int files_scan_one(struct scan *scan, const char *name)
{
	char *given = file_path(name), *path = realpath(given, NULL);
	struct scan all = { 0 };
	struct wheel *held;
	int fd = path ? -ENODEV : -errno;

	/* A missing file is only that if there could be a wheel beside it. */
	*strrchr(given, '/') = '\0';
	if (fd == -ENOENT && !is_ours(given))
		fd = -ENODEV;
	free(given);
	/* Before we are a holder ourselves. */
	procfs_scan_machine(&all);
	if (path && is_ours(path))
		fd = visit(scan, path);
	if (fd < 0)
		file_refuse(name, O_RDONLY, -fd);

	for (held = all.wheels; held < all.wheels + all.count; held++) {
		if (held->info.serial != scan->wheels->info.serial)
			continue;
		scan->wheels->holders = held->holders;
		scan->wheels->holder_count = held->holder_count;
		held->holders = NULL;
	}
	procfs_free(&all);
	return fd;
}
