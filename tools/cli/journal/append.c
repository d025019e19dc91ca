// SPDX-License-Identifier: GPL-2.0
/* Writes records to the newest file of a store, and syncs them. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "journal/append.h"
#include "util/fail.h"
#include "util/memory.h"

#define KIB		1024
#define BUFFER_SIZE	(256 * KIB)

/* A commit does not begin beyond this offset, so that deleting a file takes little time. */
#define FILE_SIZE	(8192 * KIB)

/*
 * A sync within blocks that were already written changes none of the file system's own records,
 * and so takes one write of the disk in place of three or more. So we write this many zeros ahead.
 * Large commits gain nothing by that.
 */
#define ZEROS_AHEAD	(1024 * KIB)
#define SMALL_COMMIT	(64 * KIB)

/* Dropping pages from the cache takes time, so we drop this many bytes as soon as we can. */
#define UNCACHE_STEP	(1024 * KIB)

/* This much of the disk is left for the commit that will replace a log which has filled it. */
#define RESERVE		(1024 * KIB)

#define NEW_FILE	"new"

void append_init(struct appender *appender, struct store *store, struct position committed)
{
	*appender = (struct appender){
		.store = store,
		.committed = committed,
		.fd = -1,
		.buffer = must_have(malloc(BUFFER_SIZE)),
	};
	unlinkat(store->fd, NEW_FILE, 0);
}

static int write_at(struct appender *appender, const uint8_t *bytes, size_t size, uint64_t offset)
{
	while (size) {
		ssize_t done = pwrite(appender->fd, bytes, size, offset);

		if (done < 0)
			return -errno;
		bytes += done;
		size -= done;
		offset += done;
		if (offset > appender->file.size)
			appender->file.size = offset;
	}
	return 0;
}

static bool has_room(const struct appender *appender, uint64_t end)
{
	return end <= appender->file.size || appender->uses_reserve ||
	       store_room(appender->store) >= end - appender->file.size + RESERVE;
}

static void flush(struct appender *appender)
{
	uint64_t end = appender->buffer_offset + appender->buffered;

	if (!appender->error && !has_room(appender, end))
		appender->error = -ENOSPC;
	if (!appender->error)
		appender->error = write_at(appender, appender->buffer, appender->buffered,
					   appender->buffer_offset);
	appender->buffer_offset = end;
	appender->buffered = 0;
}

/* The zeros only save time, so the commit goes on if they do not fit. */
static void write_zeros_ahead(struct appender *appender)
{
	static uint8_t zeros[64 * KIB];
	uint64_t end = appender->file.size + ZEROS_AHEAD;

	if (store_room(appender->store) < 4 * (ZEROS_AHEAD + RESERVE))
		return;
	while (appender->file.size < end &&
	       !write_at(appender, zeros, sizeof(zeros), appender->file.size))
		;
}

/* Gives back the room beyond the last commit, and the memory that caches the file. */
static void close_file(struct appender *appender)
{
	if (appender->fd < 0)
		return;
	if (appender->is_new) {
		unlinkat(appender->store->fd, NEW_FILE, 0);
	} else {
		if (!ftruncate(appender->fd, appender->committed.size))
			appender->file.size = appender->committed.size;
		store_update(appender->store, appender->file);
		posix_fadvise(appender->fd, 0, 0, POSIX_FADV_DONTNEED);
	}
	close(appender->fd);
	appender->fd = -1;
}

/*
 * The file after the last commit's may exist, if a writer died or failed just after naming it.
 * Nobody was told that it counts, so it is replaced.
 */
static void begin_file(struct appender *appender)
{
	const struct position *committed = &appender->committed;

	close_file(appender);
	appender->file = (struct store_file){ committed->file + 1, committed->salt, 0 };
	appender->fd = openat(appender->store->fd, NEW_FILE,
			      O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	appender->error = appender->fd < 0 ? -errno : 0;
	appender->is_new = true;
	appender->buffer_offset = 0;
	appender->buffered = record_write_start(appender->buffer, store_seed(&appender->file),
						committed->size);
}

uint64_t append_begin(struct appender *appender, bool new_file, bool uses_reserve)
{
	appender->uses_reserve = uses_reserve;
	if (new_file || appender->fd < 0 || appender->committed.size >= FILE_SIZE)
		begin_file(appender);
	appender->commit_offset = appender->buffer_offset;
	return appender->file.number;
}

void append_fail(struct appender *appender, int error)
{
	appender->error = appender->error ?: error;
}

static uint8_t *room_for_record(struct appender *appender)
{
	if (BUFFER_SIZE - appender->buffered < RECORD_MAX)
		flush(appender);
	return appender->buffer + appender->buffered;
}

size_t append_change(struct appender *appender, const struct tickwheel_change *change)
{
	size_t size = record_write_change(room_for_record(appender), store_seed(&appender->file),
					  change);

	appender->buffered += size;
	return size;
}

static int sync_file(struct appender *appender)
{
	int dir = appender->store->fd;
	struct stat st;

	if (fdatasync(appender->fd))
		return -errno;
	if (appender->is_new &&
	    (renameat(dir, NEW_FILE, dir, store_name(&appender->file).text) || fsync(dir)))
		return -errno;
	if (fstat(appender->fd, &st))
		return -errno;
	return st.st_nlink ? 0 : -ENOENT;
}

/* Nothing reads the pages that a commit has left behind, and later commits do not touch them. */
static void uncache(const struct appender *appender)
{
	uint64_t end = appender->buffer_offset / UNCACHE_STEP * UNCACHE_STEP;

	if (end > appender->commit_offset)
		posix_fadvise(appender->fd, 0, end, POSIX_FADV_DONTNEED);
}

int append_commit(struct appender *appender, uint64_t first_file)
{
	struct record_commit commit = { appender->commit_offset, first_file };
	uint8_t *record = room_for_record(appender);
	int err;

	appender->buffered += record_write_commit(record, store_seed(&appender->file), &commit);
	flush(appender);
	if (!appender->error && appender->buffer_offset == appender->file.size &&
	    appender->buffer_offset - commit.offset < SMALL_COMMIT)
		write_zeros_ahead(appender);
	err = appender->error ?: sync_file(appender);
	if (err)
		return err;

	uncache(appender);
	appender->is_new = false;
	appender->committed.file = appender->file.number;
	appender->committed.size = appender->buffer_offset;
	appender->committed.first_file = first_file;
	store_update(appender->store, appender->file);
	return 0;
}

/*
 * After a failed sync the kernel may have dropped what it could not write, and says so only once.
 */
void append_abandon(struct appender *appender)
{
	close_file(appender);
}
