// SPDX-License-Identifier: GPL-2.0
/*
 * The served directory. Each wheel is an empty file there, which users remove, rename and share
 * with the ordinary commands. inotify says when to look, and the file's own descriptor says what
 * has become of it. So no series of renames can make a wheel seem to be gone.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>
/* musl has struct statx only from 1.2.5. */
#ifndef STATX_BTIME
#include <linux/stat.h>
#define AT_STATX_DONT_SYNC	0x4000
#endif

#include "serve/server.h"
#include "time/duration.h"
#include "util/disk.h"
#include "util/fail.h"
#include "util/memory.h"

#define LOCK_FILE	TWL_CONTROL "/lock"

static struct {
	int fd, lock_fd;
	struct source changes;
	uint64_t identity;
} directory;

int directory_fd(void)
{
	return directory.fd;
}

uint64_t directory_identity(void)
{
	return directory.identity;
}

/* The file may be a client's, on a file system that would keep us waiting if it were asked. */
int file_status_of(int at, const char *name, struct file_status *status)
{
	struct statx st;

	if (syscall(SYS_statx, at, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC,
		    STATX_BASIC_STATS | STATX_BTIME, &st))
		return -errno;
	*status = (struct file_status){
		.device = (uint64_t)st.stx_dev_major << 32 | st.stx_dev_minor,
		.inode = st.stx_ino,
		.written_ns = st.stx_mtime.tv_sec * NS_PER_S + st.stx_mtime.tv_nsec,
		.size = st.stx_size,
		.uid = st.stx_uid,
		.gid = st.stx_gid,
		.mode = st.stx_mode,
		.links = st.stx_nlink,
	};
	if (st.stx_mask & STATX_BTIME)
		status->born_ns = st.stx_btime.tv_sec * NS_PER_S + st.stx_btime.tv_nsec;
	return 0;
}

static bool is_same_file(const struct file_status *one, const struct file_status *other)
{
	return one->device == other->device && one->inode == other->inode;
}

struct wheel *directory_find(const struct file_status *status)
{
	LIST_EACH(struct wheel, wheel, &server_wheels, in_server)
		if (is_same_file(&wheel->status, status))
			return wheel;
	return NULL;
}

/* A file with anything in it is the user's own, and no wheel. */
int directory_open_file(const char *name, const struct file_status *status)
{
	struct file_status found;
	int err, fd;

	if (strchr(name, '/'))
		return -ENOENT;
	fd = openat(directory.fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = file_status_of(fd, "", &found);
	if (!err && !is_same_file(&found, status))
		err = -ENOENT;
	if (!err && (!S_ISREG(found.mode) || found.size))
		err = -EMEDIUMTYPE;
	if (err)
		close(fd);
	return err ?: fd;
}

/* Returns the present path of an open file, which the caller frees. It is empty if too long. */
static char *path_of(int fd)
{
	char link[32], path[PATH_MAX];
	ssize_t len;

	sprintf(link, "/proc/self/fd/%d", fd);
	len = readlink(link, path, sizeof(path));
	if (len < 0 && errno != ENAMETOOLONG)
		die(EXIT_FAILURE, "cannot read %s: %m", link);
	return must_have(strndup(path, len < 0 ? 0 : len));
}

/* Stores the file's name in the directory. Returns false if it has none there. */
static bool find_name(int fd, char name[256])
{
	bool found, is_settled;

	/* The directory itself may be moved between the two readings. */
	do {
		char *before = path_of(directory.fd), *path = path_of(fd);
		char *after = path_of(directory.fd), *slash = strrchr(path, '/');

		is_settled = !strcmp(before, after);
		found = slash && strlen(slash + 1) <= NAME_MAX &&
			(size_t)(slash - path ?: 1) == strlen(before) &&
			!strncmp(path, before, strlen(before));
		if (found)
			strcpy(name, slash + 1);
		free(before);
		free(path);
		free(after);
	} while (!is_settled);
	return found;
}

/* The kernel adds this to the path of a name that is gone, although the file may have another. */
static bool is_deleted_name(const char *name, const struct file_status *status)
{
	static const char suffix[] = " (deleted)";
	size_t len = strlen(name);
	struct file_status named;

	return len >= strlen(suffix) && !strcmp(name + len - strlen(suffix), suffix) &&
	       (file_status_of(directory.fd, name, &named) || !is_same_file(&named, status));
}

/* The wheel has lost its name. Gives it that of a hard link in the directory, if there is one. */
static bool find_link(struct wheel *wheel, char name[256])
{
	DIR *dir = fdopendir(open_directory(directory.fd, "."));
	const struct dirent *entry;
	int fd = -1;

	if (!dir)
		die(EXIT_FAILURE, "cannot list the served directory: %m");
	while (fd < 0 && (entry = readdir(dir)))
		fd = directory_open_file(strcpy(name, entry->d_name), &wheel->status);
	closedir(dir);
	if (fd < 0)
		return false;
	close(wheel->path_fd);
	wheel->path_fd = fd;
	return true;
}

/* Brings the wheel into line with its file. Returns false if that is gone, and so is the wheel. */
static bool refresh(struct wheel *wheel)
{
	struct file_status status = wheel->status, *old = &wheel->status;
	char name[sizeof(wheel->name)] = "";
	bool found = find_name(wheel->path_fd, name);
	int err = file_status_of(wheel->path_fd, "", &status);

	if ((!err && !status.links) ||
	    ((!found || is_deleted_name(name, &status)) && !find_link(wheel, name))) {
		wheel_remove(wheel);
		return false;
	}
	if (strcmp(name, wheel->name) || status.uid != old->uid || status.gid != old->gid ||
	    status.mode != old->mode)
		feed_file_changed(wheel);
	memcpy(wheel->name, name, sizeof(name));
	*old = status;
	return true;
}

bool directory_bind(struct wheel *wheel, int path_fd)
{
	wheel->path_fd = path_fd;
	file_status_of(path_fd, "", &wheel->status);
	list_append(&server_wheels, &wheel->in_server);
	feed_add(wheel);
	return refresh(wheel);
}

static bool concerns_a_wheel(const struct inotify_event *event)
{
	/* A mode can be changed through a hard link, whose name we do not know. */
	if (event->mask & (IN_Q_OVERFLOW | IN_ATTRIB))
		return true;
	LIST_EACH(struct wheel, wheel, &server_wheels, in_server)
		if (event->len && !strcmp(wheel->name, event->name))
			return true;
	return false;
}

/* All wheels are refreshed together, so that the journal gets both halves of a rename at once. */
bool directory_catch_up(void)
{
	static union {
		struct inotify_event first;
		char bytes[65536];
	} buffer;
	ssize_t size = read(directory.changes.fd, &buffer, sizeof(buffer));
	bool matters = false;

	for (ssize_t at = 0; at < size && !matters;) {
		const struct inotify_event *event = (void *)(buffer.bytes + at);

		matters = concerns_a_wheel(event);
		at += sizeof(*event) + event->len;
	}
	if (matters) {
		LIST_EACH(struct wheel, wheel, &server_wheels, in_server)
			refresh(wheel);
	}
	return size > 0;
}

static void on_changes(struct source *source, bool has_hung_up)
{
	(void)source;
	(void)has_hung_up;
	directory_catch_up();
}

static void watch(const char *path)
{
	int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

	if (fd < 0 || inotify_add_watch(fd, path, IN_ATTRIB | IN_DELETE | IN_MOVE) < 0)
		die(EXIT_FAILURE, "cannot watch %s: %m; see the limits in /proc/sys/fs/inotify",
		    path);
	directory.changes = (struct source){ on_changes, -1, true };
	must(source_add(&directory.changes, fd), "watch the directory");
}

/* Others must be able to reach the socket, and must not be able to replace it. */
static void lock(const char *path)
{
	struct stat st;

	if ((mkdirat(directory.fd, TWL_CONTROL, 0711) && errno != EEXIST) ||
	    fstatat(directory.fd, TWL_CONTROL, &st, AT_SYMLINK_NOFOLLOW))
		die(EXIT_FAILURE, "cannot make %s/" TWL_CONTROL ": %m", path);
	if (!S_ISDIR(st.st_mode) || st.st_uid != geteuid())
		die(EXIT_FAILURE, "%s/" TWL_CONTROL " is not a directory of yours, but belongs to "
		    "user %u; serve as that user, or use chown -R", path, st.st_uid);
	if ((st.st_mode & 0777) != 0711)
		fchmodat(directory.fd, TWL_CONTROL, 0711, 0);
	directory.lock_fd = openat(directory.fd, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (directory.lock_fd >= 0 && lock_soon(directory.lock_fd, LOCK_EX))
		return;
	if (errno == EWOULDBLOCK)
		die(EXIT_FAILURE, "%s has a server already", path);
	die(EXIT_FAILURE, "cannot lock %s/" LOCK_FILE ": %m", path);
}

const char *directory_open(const char *path)
{
	struct statfs fs;

	directory.fd = make_directory(AT_FDCWD, path);
	if (directory.fd < 0 && errno == ENOENT)
		die(EXIT_FAILURE, "cannot make %s, as its parent is missing; use mkdir -p", path);
	if (directory.fd < 0)
		die(EXIT_FAILURE, "cannot open or make %s: %m", path);
	if (!fstatfs(directory.fd, &fs) && fs.f_type == TICKWHEEL_SUPER_MAGIC)
		die(EXIT_FAILURE, "%s is a mount of the module, which needs no server", path);
	lock(path);
	/*
	 * Wheels' files look unused, but systemd-tmpfiles does not clean a directory that is
	 * locked.
	 */
	flock(directory.fd, LOCK_SH | LOCK_NB);
	watch(path);
	return path_of(directory.fd);
}

/* A copy of the lock file or of the store has another inode or birth. A chown changes neither. */
void directory_identify(const struct store *store)
{
	struct file_status marker, files;

	must(file_status_of(directory.lock_fd, "", &marker) ?:
	     file_status_of(store->fd, "", &files), "look at the directory");
	directory.identity = (marker.written_ns + marker.born_ns + marker.inode + files.born_ns +
			      (files.inode << 32)) | UINT64_C(1) << 63;
}
