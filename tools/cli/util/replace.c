// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/output.h"
#include "util/replace.h"

static const char *target;
static char *temporary;

static void remove_temporary(void)
{
	if (temporary)
		unlink(temporary);
}

static _Noreturn void fail(void)
{
	die(EXIT_FAILURE, "cannot write %s: %m", target);
}

void replace_begin(const char *path)
{
	mode_t mask = umask(0);
	struct stat old;
	int fd;

	umask(mask);
	target = path;
	if (lstat(path, &old))
		old.st_mode = S_IFREG | (0666 & ~mask);
	/* The rename would put a file in the place of a device or a link. */
	if (!S_ISREG(old.st_mode))
		die(EXIT_FAILURE, "cannot replace %s: it is not a regular file", path);

	/* Beside the file, with an ending that a collector does not look for. */
	if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
		fail();
	fd = mkstemp(temporary);
	if (fd < 0)
		fail();
	atexit(remove_temporary);
	if (fchmod(fd, old.st_mode & 0777) || dup2(fd, STDOUT_FILENO) < 0)
		fail();
	close(fd);
	output_init();
}

void replace_commit(void)
{
	output_drain();
	if (fsync(STDOUT_FILENO) || rename(temporary, target))
		fail();
	free(temporary);
	temporary = NULL;
}
