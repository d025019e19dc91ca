/* SPDX-License-Identifier: GPL-2.0 */
/* Appending commits to a store. store.h lists what the order of these writes guarantees. */
#ifndef CLI_APPEND_H
#define CLI_APPEND_H

#include "journal/record.h"
#include "journal/store.h"

/* Where the last commit that reached the disk ends. */
struct position {
	uint64_t file;
	uint64_t size;		/* It is 0 if no later commit can build on the files so far. */
	uint64_t first_file;
	uint32_t salt;
};

struct appender {
	struct store *store;
	struct position committed;
	struct store_file file;	/* Its size includes the zeros that lie ahead. */
	int fd;			/* It is -1 if the next commit needs a new file. */
	bool is_new;		/* The file has no name yet. */
	bool uses_reserve;
	uint64_t commit_offset;
	uint64_t buffer_offset;
	size_t buffered;
	int error;		/* This is the first negative errno of the present commit. */
	uint8_t *buffer;
};

void append_init(struct appender *appender, struct store *store, struct position committed);

/*
 * Begins a commit, in a new file if @new_file or if the last is full. It returns the file's number.
 * Only a commit that @uses_reserve may take the last megabyte of the disk.
 */
uint64_t append_begin(struct appender *appender, bool new_file, bool uses_reserve);

/* Unless @error is 0, this writes no more of the present commit, which then fails with it. */
void append_fail(struct appender *appender, int error);

/* Returns the size of the change's record. An error shows at the commit. */
size_t append_change(struct appender *appender, const struct tickwheel_change *change);

/* Returns 0 once the commit is on the disk, or a negative errno. */
int append_commit(struct appender *appender, uint64_t first_file);

/* Drops a commit that has begun, and all else that is not known to be on the disk. */
void append_abandon(struct appender *appender);

#endif
