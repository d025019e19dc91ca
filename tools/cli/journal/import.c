// SPDX-License-Identifier: GPL-2.0
/*
 * Imports saved files once. They are moved away after their jobs are on the disk, and before
 * any cancel of those is acknowledged. So a crash in between only repeats the import.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "journal/import.h"
#include "saved/saved.h"
#include "time/clock.h"
#include "util/fail.h"
#include "util/memory.h"

#define SAVED	"saved"

/* The reader exits on a bad file, and the writer must not. So a child reads it first. */
static bool is_readable(const char *path)
{
	pid_t child = fork();
	struct saved saved;
	int status;

	if (!child) {
		saved_read(&saved, path);
		_exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		die(EXIT_FAILURE, "cannot check %s: %m", path);
	if (WIFSIGNALED(status))
		die(EXIT_FAILURE, "cannot check %s: %s", path, strsignal(WTERMSIG(status)));
	return !WEXITSTATUS(status);
}

/* A wheel that the journal has already takes the jobs only if it suits them. */
static int open_wheel(const char *path, const struct saved *saved, struct tickwheel **wheel)
{
	struct tickwheel_config config = saved->config;
	int err;

	config.flags |= TICKWHEEL_JOBS;
	err = tickwheel_open_path(path, O_RDWR | O_CREAT | O_EXCL, 0600, &config, wheel);
	if (!err && saved->has_owner)
		saved_give_away(path, tickwheel_file(*wheel), saved->uid, saved->gid, saved->mode);
	if (err != -EEXIST)
		return err;
	config = (struct tickwheel_config){ .size = sizeof(config), .flags = TICKWHEEL_JOBS };
	err = tickwheel_open_path(path, O_RDWR, 0, &config, wheel);
	return err ?: saved_is_strangers(saved, tickwheel_file(*wheel)) ? -EPERM : 0;
}

static bool import_file(const char *file, const char *path)
{
	struct saved_progress progress;
	struct tickwheel *wheel;
	struct saved saved;
	int err;

	if (!is_readable(file))
		return false;
	saved_read(&saved, file);
	err = open_wheel(path, &saved, &wheel) ?: saved_restore(&saved, wheel, &progress);
	if (err)
		complain("cannot restore %s: %s", file, strerror(-err));
	tickwheel_close(wheel);
	saved_free(&saved);
	return !err;
}

/* A file that was not imported must not lie among those that can be deleted. */
static void set_aside(const struct store *store, const char *name)
{
	char *aside = store_make_aside(store, "failed"), *from, *to;

	from = must_format(SAVED "/%s", name);
	to = must_format("%s/%s", aside ?: "", name);
	if (!aside || renameat(store->top_fd, from, AT_FDCWD, to))
		die(EXIT_FAILURE, "cannot move %s/%s away: %m", store->path, from);
	complain("the wheel %s was not imported; its saved jobs are now in %s", name, aside);
	free(to);
	free(from);
	free(aside);
}

static void import_wheel(const struct store *store, const char *directory, const char *name)
{
	char *file = must_format("%s/" SAVED "/%s/jobs", store->path, name);
	char *path = must_format("%s/%s", directory, name);
	bool is_absent = access(file, F_OK) && (errno == ENOENT || errno == ENOTDIR);

	if (!is_absent && !import_file(file, path))
		set_aside(store, name);
	free(path);
	free(file);
}

bool import_saved(const struct store *store, const char *directory)
{
	char *path = must_format("%s/" SAVED, store->path);
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, alphasort);

	if (count < 0 && errno != ENOENT)
		die(EXIT_FAILURE, "cannot list %s: %m", path);
	free(path);
	if (count < 0)
		return false;
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (strcmp(name, ".") && strcmp(name, ".."))
			import_wheel(store, directory, name);
		free(entries[i]);
	}
	free(entries);
	return true;
}

int import_move_away(const struct store *store)
{
	char *aside;
	int err;

	if (unlinkat(store->top_fd, SAVED, AT_REMOVEDIR) && errno != ENOENT) {
		aside = store_make_aside(store, "imported");
		err = !aside || renameat(store->top_fd, SAVED, AT_FDCWD, aside) ? -errno : 0;
		if (!err)
			complain("the saved jobs are now in the journal, and %s can be deleted",
				 aside);
		else if (aside)
			rmdir(aside);
		free(aside);
		if (err)
			return err;
	}
	return fsync(store->top_fd) ? -errno : 0;
}
