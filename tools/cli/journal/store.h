/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A journal's store, as a directory of numbered files. These invariants hold at every instant, so
 * a power cut may come at any:
 *
 *  1. A file gets its name only once its first commit is on the disk.
 *  2. A commit is begun only once the one before it is on the disk, and stays within one file.
 *     So only the last commit of the newest file can be torn, as long as a torn write of a sector
 *     leaves alone the bytes that it does not change.
 *  3. After a failure nothing more is written to that file. The next says how much of it counts.
 *  4. Each commit names the oldest file that is needed. From there on the files have every
 *     wheel and job, and only older ones are deleted.
 */
#ifndef CLI_STORE_H
#define CLI_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct store_file {
	uint64_t number;
	uint32_t salt;		/* All files that one mount wrote have the same. */
	uint64_t size;
};

struct store_name {
	char text[40];
};

struct store {
	const char *path;	/* This is the directory that the user named. */
	int top_fd;
	int fd;			/* This is its subdirectory, which has the files. */
	struct store_file *files;	/* The oldest comes first. */
	size_t count;
	uint64_t bytes;
	uint64_t kept_file;	/* Files up to this number are damaged, and have no other copy. */
};

/* Locks the store and lists its files, or exits. A writer makes it if it is missing. */
void store_open(struct store *store, const char *path, bool to_write);

/* Opens a writer's store afresh by its path, and makes it if it is missing; or exits. */
void store_reopen(struct store *store);

/* A crash can expose a deleted file's blocks in a new one, so each file's checksums differ. */
static inline uint32_t store_seed(const struct store_file *file)
{
	return file->salt ^ file->number;
}

struct store_name store_name(const struct store_file *file);

/* These return NULL if there is no such file. */
struct store_file *store_find(const struct store *store, uint64_t number);
struct store_file *store_newest(const struct store *store);

/* Notes that a file has been made or replaced, or has a new size. */
void store_update(struct store *store, struct store_file file);

/* Deletes the oldest file if its number is below @first. Returns false if there is none. */
bool store_prune(struct store *store, uint64_t first);

/* Returns how many more bytes the disk can take. */
uint64_t store_room(const struct store *store);

/*
 * Makes a new directory in the store's, whose name begins with @prefix. Returns its path or NULL.
 */
char *store_make_aside(const struct store *store, const char *prefix);

/* Keeps all the files as they are in a store of their own, and says where. */
void store_keep_damaged(struct store *store);

#endif
