// SPDX-License-Identifier: GPL-2.0
/* Replaces a file atomically, by way of a locked temporary file beside it. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/output.h"
#include "util/replace.h"

/* All writers use the same temporary name, so those that are killed leave one file at most. */
#define SUFFIX		".tickwheel-new"
#define RETRY_US	10000

bool replace_is_named(int fd, const char *path)
{
	struct stat held, named;

	return !fstat(fd, &held) && !lstat(path, &named) && held.st_ino == named.st_ino;
}

/* Returns 1 if we have locked the file that @path names, 0 if not yet, or a negative errno. */
static int try_lock(int fd, const char *path)
{
	if (flock(fd, LOCK_EX | LOCK_NB))
		return errno == EWOULDBLOCK ? 0 : -errno;
	return replace_is_named(fd, path);
}

/* Removes the file that a dead writer left, or waits a little for a live one. */
static int make_way(const char *temporary)
{
	int fd = open(temporary, O_RDWR | O_NOFOLLOW | O_CLOEXEC), result;

	if (fd < 0)
		return errno == ENOENT ? 0 : -errno;
	result = try_lock(fd, temporary);
	if (result > 0)
		result = unlink(temporary) ? -errno : 0;
	else if (!result)
		usleep(RETRY_US);
	close(fd);
	return result;
}

static int create_locked(const char *temporary, mode_t mode)
{
	int result;

	do {
		int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

		if (fd < 0) {
			result = errno == EEXIST ? make_way(temporary) : -errno;
			continue;
		}
		result = try_lock(fd, temporary);
		if (result > 0)
			return fd;
		close(fd);
	} while (!result);
	return result;
}

int replace_begin(struct replacement *replacement, const char *path, mode_t mode)
{
	struct stat old;
	bool exists = !lstat(path, &old);
	char *temporary;
	int fd, err = 0;

	/* The rename would put a file in the place of a device or a link. */
	if (exists && !S_ISREG(old.st_mode))
		return -EMEDIUMTYPE;
	temporary = must_have(malloc(strlen(path) + sizeof(SUFFIX)));
	strcpy(stpcpy(temporary, path), SUFFIX);
	fd = create_locked(temporary, exists ? 0600 : mode);
	if (fd < 0) {
		free(temporary);
		return fd;
	}

	*replacement = (struct replacement){ must_have(fdopen(fd, "w")), path, temporary };
	/* Only root may give a file away, and only to an owner that its namespace knows. */
	if (exists && ((fchown(fd, old.st_uid, old.st_gid) && errno != EPERM && errno != EINVAL) ||
		       fchmod(fd, old.st_mode & 0777))) {
		err = -errno;
		replace_abort(replacement);
	}
	return err;
}

void replace_abort(struct replacement *replacement)
{
	unlink(replacement->temporary);
	fclose(replacement->file);
	free(replacement->temporary);
}

/* A directory that we may write and not read cannot be synced, nor can one on some file systems. */
static int sync_directory(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), err;

	if (fd < 0)
		return errno == EACCES ? 0 : -errno;
	err = fsync(fd) && errno != EINVAL ? -errno : 0;
	close(fd);
	return err;
}

int replace_commit(struct replacement *replacement)
{
	FILE *file = replacement->file;
	int err;

	/* The errno of an earlier failed write may be gone. Writing one more byte sets it again. */
	if (ferror(file))
		fputc('\n', file);
	errno = EIO;
	if (fflush(file) || ferror(file) || fsync(fileno(file)) ||
	    rename(replacement->temporary, replacement->path)) {
		err = -errno;
		replace_abort(replacement);
		return err;
	}
	err = sync_directory(dirname(replacement->temporary));
	fclose(file);
	free(replacement->temporary);
	return err;
}

const char *replace_strerror(int error)
{
	return error == EMEDIUMTYPE ? "it is not a regular file" : strerror(error);
}
