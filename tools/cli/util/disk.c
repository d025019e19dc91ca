// SPDX-License-Identifier: GPL-2.0
/* Makes directories that survive a power cut, and takes locks. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/disk.h"

#define LOCK_TRIES	100
#define LOCK_RETRY_US	10000

int open_directory(int at, const char *path)
{
	return openat(at, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* A new directory must be on the disk before anything in it counts as being so. */
int make_directory(int at, const char *path)
{
	int fd, parent;

	if (mkdirat(at, path, 0700) && errno != EEXIST)
		return -1;
	fd = open_directory(at, path);
	parent = fd < 0 ? -1 : open_directory(fd, "..");
	if (parent >= 0) {
		fsync(parent);
		close(parent);
	}
	return fd;
}

bool lock_soon(int fd, int operation)
{
	for (int tries = 1; flock(fd, operation | LOCK_NB); tries++) {
		if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
			return false;
		usleep(LOCK_RETRY_US);
	}
	return true;
}
