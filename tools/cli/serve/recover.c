// SPDX-License-Identifier: GPL-2.0
/*
 * Replays the store when the server starts, and finds each wheel's file.
 *
 * If the store was last written for this very directory, the files have the last word: a wheel
 * whose file was renamed or removed meanwhile follows it. Otherwise the store has come from a
 * mount, a backup or another place. Then it has the last word, and missing files are made.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "journal/replay.h"
#include "saved/saved.h"
#include "serve/server.h"
#include "time/clock.h"
#include "util/fail.h"
#include "util/memory.h"

#define MOST_SCANS	100

struct orphan {
	struct tickwheel_wheel_change file;
	struct wheel *wheel;
	int path_fd;	/* It is -1 until its file is found. */
};

struct recovery {
	const char *directory;
	struct orphan *orphans;
	size_t count;
	bool is_restored;
};

/* A wheel is matched by its name, by its inode or by both. */
enum { BY_NAME = 1, BY_INODE = 2, BY_BOTH = 3 };

static int create_wheel(void *recovery, uint64_t serial, struct tickwheel_config *config,
			struct tickwheel **handle)
{
	struct tickwheel_setup setup = {
		.tick_ns = config->tick_ns,
		.max_timers = config->max_timers,
		.slots = config->slots,
		.levels = config->levels,
		.flags = TICKWHEEL_JOBS | (config->flags & CLOCK_FLAGS),
	};
	struct wheel *wheel;
	int err = wheel_create(setup, &wheel);

	(void)recovery;
	(void)serial;
	if (!err)
		*handle = wheel->handle;
	return err == -ENOSPC ? -EMFILE : err;
}

static void remove_wheel(void *recovery, uint64_t serial, struct tickwheel *handle)
{
	(void)recovery;
	(void)serial;
	wheel_release(wheel_of(handle));
}

static void note_wheel(void *context, const struct tickwheel_wheel_change *file,
		       struct tickwheel *handle)
{
	struct recovery *recovery = context;

	recovery->orphans = must_extend(recovery->orphans, recovery->count, sizeof(struct orphan));
	recovery->orphans[recovery->count++] = (struct orphan){ *file, wheel_of(handle), -1 };
}

/* A copy by cp -a, tar, rsync or overlayfs keeps a time of writing that is older than its birth. */
static bool is_copy(const struct file_status *status)
{
	return status->written_ns < status->born_ns;
}

/* A restore may replace only the store's files. */
static bool has_restored_files(const struct store *store)
{
	struct file_status status;

	for (size_t i = 0; i < store->count; i++)
		if (!file_status_of(store->fd, store_name(&store->files[i]).text, &status) &&
		    is_copy(&status))
			return true;
	return false;
}

/* A backup that was copied into a store which had moved on would be ignored, and then deleted. */
static void check_is_unmixed(const struct store *store)
{
	struct file_status newest, status;
	struct store_name name;

	if (!store->count)
		return;
	name = store_name(store_newest(store));
	if (file_status_of(store->fd, name.text, &newest) || is_copy(&newest))
		return;
	for (size_t i = 0; i < store->count; i++)
		if (!file_status_of(store->fd, store_name(&store->files[i]).text, &status) &&
		    is_copy(&status) && status.born_ns > newest.born_ns &&
		    store->files[i].salt != store_newest(store)->salt)
			die(EXIT_FAILURE, "%s/journal has a backup's files, such as %s, beside "
			    "newer ones, such as %s; empty the directory and restore the backup "
			    "afresh, or move the older files away", store->path,
			    store_name(&store->files[i]).text, name.text);
}

/* Wheels' files with no store are what a forgotten --store leaves, or a copy without dot files. */
static void check_has_store(const struct store *store, const char *directory)
{
	DIR *dir = store->count ? NULL : opendir(directory);
	const struct dirent *entry;
	struct file_status status;

	while (dir && (entry = readdir(dir))) {
		if (entry->d_name[0] == '.' || file_status_of(dirfd(dir), entry->d_name, &status) ||
		    !S_ISREG(status.mode) || status.size)
			continue;
		complain("%s/%s looks like a wheel, but the store %s is new; if its jobs are "
			 "elsewhere, stop and give --store", directory, entry->d_name, store->path);
		break;
	}
	if (dir)
		closedir(dir);
}

static bool is_at_home(const struct recovery *recovery, const struct orphan *orphan)
{
	return !recovery->is_restored &&
	       orphan->file.identity[IDENTITY_DIRECTORY] == directory_identity();
}

/* A file that was born since is a new wheel, unless it is a copy that has the old file's place. */
static bool matches(const struct orphan *orphan, const char *name, const struct file_status *status,
		    int how)
{
	bool stands_in = how == BY_NAME && is_copy(status) && !status->size &&
			 status->uid == orphan->file.uid;

	return (stands_in || orphan->file.identity[IDENTITY_BORN] == status->born_ns) &&
	       (!(how & BY_INODE) || orphan->file.identity[IDENTITY_INODE] == status->inode) &&
	       (!(how & BY_NAME) || !strcmp(orphan->file.name, name));
}

static bool is_taken(const struct recovery *recovery, const struct file_status *status)
{
	for (size_t i = 0; i < recovery->count; i++)
		if (recovery->orphans[i].path_fd >= 0 &&
		    recovery->orphans[i].wheel->status.inode == status->inode)
			return true;
	return false;
}

static void offer_file(struct recovery *recovery, const char *name, int how)
{
	struct file_status status;
	int err = file_status_of(directory_fd(), name, &status);

	if (err && err != -ENOENT)
		die(EXIT_FAILURE, "cannot look at %s/%s: %s", recovery->directory, name,
		    strerror(-err));
	if (err || !S_ISREG(status.mode) || is_taken(recovery, &status))
		return;
	for (size_t i = 0; i < recovery->count; i++) {
		struct orphan *orphan = &recovery->orphans[i];

		if (orphan->path_fd >= 0 || !is_at_home(recovery, orphan) ||
		    !matches(orphan, name, &status, how))
			continue;
		orphan->path_fd = openat(directory_fd(), name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (orphan->path_fd < 0 && errno != ENOENT)
			die(EXIT_FAILURE, "cannot open %s/%s: %m", recovery->directory, name);
		orphan->wheel->status = status;
		return;
	}
}

static void offer_files(struct recovery *recovery, int how)
{
	DIR *dir = opendir(recovery->directory);
	const struct dirent *entry;

	while (dir && (errno = 0, entry = readdir(dir)))
		offer_file(recovery, entry->d_name, how);
	if (!dir || errno)
		die(EXIT_FAILURE, "cannot list %s: %m", recovery->directory);
	closedir(dir);
}

/* Some file systems number their inodes afresh at each mount, so a name can stand in for one. */
static void find_files(struct recovery *recovery)
{
	int scans = 0;

	/* A scan can miss a file that is renamed meanwhile. */
	do {
		offer_files(recovery, BY_BOTH);
		offer_files(recovery, BY_INODE);
		offer_files(recovery, BY_NAME);
	} while (directory_catch_up() && ++scans < MOST_SCANS);
}

/* A file that is left from before the store went to a mount gets the rights that it had there. */
static void update_rights(int path_fd, const struct tickwheel_wheel_change *file)
{
	char *link = must_format("/proc/self/fd/%d", path_fd);
	int fd = open(link, O_RDONLY | O_CLOEXEC);

	if (fd >= 0) {
		saved_give_away(file->name, fd, file->uid, file->gid, file->mode);
		close(fd);
	}
	free(link);
}

/* Whoever owns a file can read its wheel's jobs, so one that a stranger made will not do. */
static int take_file(const struct recovery *recovery, const struct tickwheel_wheel_change *file)
{
	int fd = openat(directory_fd(), file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct file_status status;
	int ret = fd < 0 && errno != EEXIST ? -errno : 0;

	if (fd >= 0) {
		saved_give_away(file->name, fd, file->uid, file->gid, file->mode);
		close(fd);
	}
	ret = ret ?: file_status_of(directory_fd(), file->name, &status);
	if (!ret && status.uid && status.uid != geteuid() && status.uid != file->uid)
		ret = -EPERM;
	ret = ret ?: directory_open_file(file->name, &status);
	if (ret == -EPERM || ret == -EMEDIUMTYPE)
		die(EXIT_FAILURE, "the store has a wheel %s, but %s has another file of that name; "
		    "move the file away", file->name, recovery->directory);
	if (ret < 0)
		die(EXIT_FAILURE, "cannot make %s/%s: %s", recovery->directory, file->name,
		    strerror(-ret));
	if (fd < 0 && !file->identity[IDENTITY_DIRECTORY] &&
	    (!geteuid() || status.uid == geteuid()))
		update_rights(ret, file);
	return ret;
}

void recover_wheels(struct store *store, const char *directory)
{
	struct recovery recovery = { .directory = directory };
	struct replay_target target = { create_wheel, remove_wheel, note_wheel, &recovery };

	check_has_store(store, directory);
	check_is_unmixed(store);
	directory_identify(store);
	recovery.is_restored = has_restored_files(store);
	if (!replay(store, &target))
		store_keep_damaged(store);
	find_files(&recovery);
	for (size_t i = 0; i < recovery.count; i++) {
		struct orphan *orphan = &recovery.orphans[i];

		if (!is_at_home(&recovery, orphan))
			orphan->path_fd = take_file(&recovery, &orphan->file);
		if (orphan->path_fd >= 0) {
			directory_bind(orphan->wheel, orphan->path_fd);
			continue;
		}
		complain("the wheel %s was removed while no server ran, so its jobs are dropped",
			 orphan->file.name);
		wheel_release(orphan->wheel);
	}
	free(recovery.orphans);
}
