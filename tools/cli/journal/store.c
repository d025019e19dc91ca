// SPDX-License-Identifier: GPL-2.0
/* The directory of a journal's files: its lock, its listing, and deleting from it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "journal/store.h"
#include "util/disk.h"
#include "util/fail.h"
#include "util/memory.h"

#define SUBDIRECTORY	"journal"

/* Whoever can read the files sees every job, and whoever can replace them can forge any. */
static void make_private(const struct store *store)
{
	struct stat st;

	must(fstat(store->fd, &st) ? -errno : 0, "look at the store");
	if (st.st_uid != geteuid())
		die(EXIT_FAILURE, "%s/" SUBDIRECTORY " belongs to user %u; run as that user, or "
		    "use chown -R", store->path, st.st_uid);
	if ((st.st_mode & 077) && fchmod(store->fd, 0700))
		die(EXIT_FAILURE, "cannot make %s/" SUBDIRECTORY " private: %m", store->path);
}

static void lock(const struct store *store, bool to_write)
{
	if (lock_soon(store->fd, to_write ? LOCK_EX : LOCK_SH))
		return;
	if (errno != EWOULDBLOCK)
		die(EXIT_FAILURE, "cannot lock %s: %m", store->path);
	die(EXIT_FAILURE, "%s is in use by another process; %s", store->path,
	    to_write ? "a store has one writer" :
		       "stop that first, or use 'tickwheel save' on each wheel");
}

struct store_name store_name(const struct store_file *file)
{
	struct store_name name;

	snprintf(name.text, sizeof(name.text), "%010" PRIu64 "-%08" PRIx32 ".log", file->number,
		 file->salt);
	return name;
}

static bool parse_name(const char *name, struct store_file *file)
{
	return sscanf(name, "%15" SCNu64 "-%8" SCNx32, &file->number, &file->salt) == 2 &&
	       !strcmp(name, store_name(file).text);
}

static void list_files(struct store *store)
{
	DIR *dir = fdopendir(open_directory(store->fd, "."));
	const struct dirent *entry;

	while (dir && (errno = 0, entry = readdir(dir))) {
		struct store_file file;
		struct stat st;

		if (!parse_name(entry->d_name, &file))
			continue;
		if (store_find(store, file.number))
			die(EXIT_FAILURE, "%s has files of two stores, both numbered %" PRIu64
			    "; move one store's files away", store->path, file.number);
		if (fstatat(store->fd, entry->d_name, &st, 0))
			break;
		file.size = st.st_size;
		store_update(store, file);
	}
	if (!dir || errno)
		die(EXIT_FAILURE, "cannot list %s/" SUBDIRECTORY ": %m", store->path);
	closedir(dir);
}

void store_open(struct store *store, const char *path, bool to_write)
{
	int (*open_or_make)(int at, const char *path) = to_write ? make_directory : open_directory;

	*store = (struct store){ .path = path, .top_fd = open_or_make(AT_FDCWD, path) };
	if (store->top_fd < 0 && errno == ENOENT && to_write)
		die(EXIT_FAILURE, "cannot make the store %s, as its parent is missing", path);
	if (store->top_fd < 0)
		die(EXIT_FAILURE, "cannot open the store %s: %m", path);
	store->fd = open_or_make(store->top_fd, SUBDIRECTORY);
	if (store->fd < 0 && errno == ENOENT)
		die(EXIT_FAILURE, "%s is not a store, as it has no directory " SUBDIRECTORY, path);
	if (store->fd < 0)
		die(EXIT_FAILURE, "cannot open %s/" SUBDIRECTORY ": %m", path);
	if (to_write)
		make_private(store);
	lock(store, to_write);
	list_files(store);
}

void store_reopen(struct store *store)
{
	close(store->fd);
	close(store->top_fd);
	free(store->files);
	store_open(store, store->path, true);
}

/* Returns the index of the file with this number, or else that at which it belongs. */
static size_t place_of(const struct store *store, uint64_t number)
{
	size_t place = store->count;

	while (place && store->files[place - 1].number >= number)
		place--;
	return place;
}

struct store_file *store_find(const struct store *store, uint64_t number)
{
	size_t place = place_of(store, number);

	return place < store->count && store->files[place].number == number ? &store->files[place] :
									      NULL;
}

struct store_file *store_newest(const struct store *store)
{
	return store->count ? &store->files[store->count - 1] : NULL;
}

void store_update(struct store *store, struct store_file file)
{
	size_t place = place_of(store, file.number);

	if (store_find(store, file.number)) {
		store->bytes -= store->files[place].size;
	} else {
		store->files = must_have(realloc(store->files, (store->count + 1) * sizeof(file)));
		memmove(&store->files[place + 1], &store->files[place],
			(store->count++ - place) * sizeof(file));
	}
	store->files[place] = file;
	store->bytes += file.size;
}

static int delete_file(const struct store *store, const struct store_file *file)
{
	struct store_name name = store_name(file);
	char kept[sizeof(name) + sizeof(".damaged")];

	if (file->number > store->kept_file)
		return unlinkat(store->fd, name.text, 0);
	sprintf(kept, "%s.damaged", name.text);
	return renameat(store->fd, name.text, store->fd, kept);
}

/* A file that cannot be deleted does no harm, and the next writer tries again. */
bool store_prune(struct store *store, uint64_t first)
{
	if (!store->count || store->files[0].number >= first)
		return false;
	if (delete_file(store, &store->files[0]) && errno != ENOENT)
		complain("cannot delete an old file of %s: %m", store->path);
	store->bytes -= store->files[0].size;
	memmove(&store->files[0], &store->files[1], --store->count * sizeof(*store->files));
	return true;
}

uint64_t store_room(const struct store *store)
{
	struct statvfs disk;

	/* A file system with no limit says that it has no blocks. */
	if (fstatvfs(store->fd, &disk) || !disk.f_blocks)
		return INT64_MAX;
	return (uint64_t)disk.f_bavail * disk.f_frsize;
}

char *store_make_aside(const struct store *store, const char *prefix)
{
	char *path = must_format("%s/%s.XXXXXX", store->path, prefix);

	if (mkdtemp(path))
		return path;
	free(path);
	return NULL;
}

/* Links take no room, and nothing writes to these files again. */
void store_keep_damaged(struct store *store)
{
	char *path = store_make_aside(store, "damaged");
	int top = path ? make_directory(AT_FDCWD, path) : -1;
	int fd = top < 0 ? -1 : make_directory(top, SUBDIRECTORY), failed = fd < 0;

	for (size_t i = 0; i < store->count && !failed; i++) {
		struct store_name name = store_name(&store->files[i]);

		failed = linkat(store->fd, name.text, fd, name.text, 0);
	}
	if (failed || fsync(fd)) {
		complain("cannot copy the damaged store, so it will be kept as *.damaged: %m");
		store->kept_file = store_newest(store)->number;
	} else {
		complain("a copy of the damaged store is in %s", path);
	}
	close(fd);
	close(top);
	free(path);
}
