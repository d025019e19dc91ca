// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a store's files in order. First it finds where each one's commits end, and then it hands
 * out the changes up to there. Bytes in which no record passes its checksum are a gap. A gap in
 * the very last commit is a torn write, and any other is damage; see store.h.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "journal/scan.h"
#include "util/fail.h"

#define BUFFER_SIZE	(128 * 1024)
#define BLOCK_SIZE	4096

/* A wrecked store would otherwise flood the log. */
#define MOST_REPORTS	20

struct cursor {
	const struct store *store;
	const struct store_file *file;
	int fd;
	uint64_t limit;		/* Nothing is read from here on. */
	uint64_t offset;	/* The next record is looked for here. */
	uint64_t gap;		/* The last search skipped this many bytes. */
	uint64_t buffered;	/* The buffer begins at this offset. */
	size_t size;
	bool unreadable;	/* The disk has failed to read a block. */
	uint8_t buffer[BUFFER_SIZE];
};

/* The store has one reader at a time, so this returns the same cursor each time. */
static struct cursor *cursor_open(const struct store *store, const struct store_file *file,
				  uint64_t limit)
{
	static struct cursor cursor;

	memset(&cursor, 0, offsetof(struct cursor, buffer));
	cursor.store = store;
	cursor.file = file;
	cursor.limit = MIN(limit, file->size);
	cursor.fd = openat(store->fd, store_name(file).text, O_RDONLY | O_CLOEXEC);
	if (cursor.fd < 0)
		die(EXIT_FAILURE, "cannot open a file of %s: %m", store->path);
	return &cursor;
}

/* A block that the disk cannot read counts as zeros, and so as a gap. */
static void cursor_fill(struct cursor *cursor)
{
	size_t wanted = MIN(cursor->limit - cursor->offset, BUFFER_SIZE);

	cursor->buffered = cursor->offset;
	for (cursor->size = 0; cursor->size < wanted;) {
		uint64_t offset = cursor->buffered + cursor->size;
		uint8_t *to = cursor->buffer + cursor->size;
		ssize_t got = pread(cursor->fd, to, wanted - cursor->size, offset);

		if (got < 0 && errno != EIO)
			die(EXIT_FAILURE, "cannot read a file of %s: %m", cursor->store->path);
		if (got <= 0) {
			cursor->unreadable |= got < 0;
			got = MIN(wanted - cursor->size, BLOCK_SIZE - offset % BLOCK_SIZE);
			memset(to, 0, got);
		}
		cursor->size += got;
	}
}

/* Finds the next record, which is valid until the next call. Returns false at the limit. */
static bool cursor_next(struct cursor *cursor, struct record *record)
{
	for (cursor->gap = 0; cursor->offset < cursor->limit; cursor->offset++, cursor->gap++) {
		uint64_t end = cursor->buffered + cursor->size;

		if (end < cursor->limit && end - cursor->offset < RECORD_MAX) {
			cursor_fill(cursor);
			end = cursor->buffered + cursor->size;
		}
		if (record_check(cursor->buffer + (cursor->offset - cursor->buffered),
				 end - cursor->offset, store_seed(cursor->file),
				 record)) {
			cursor->offset += RECORD_HEAD_SIZE + record->size;
			return true;
		}
	}
	return false;
}

/* Returns the file's first record, or zeros if that is damaged. */
static struct record_start read_start(const struct store *store, const struct store_file *file)
{
	struct cursor *cursor = cursor_open(store, file, RECORD_MAX);
	struct record_start start;
	struct record record;

	if (!cursor_next(cursor, &record) || !record_read_start(&record, &start))
		start = (struct record_start){ 0 };
	close(cursor->fd);
	if (start.version > RECORD_VERSION)
		die(EXIT_FAILURE, "%s is of version %" PRIu64 ", and needs a newer tickwheel",
		    store->path, start.version);
	return start;
}

struct ending {
	uint64_t size;		/* This many bytes of the file count. */
	uint64_t first_file;	/* It is 0 if no commit could be read. */
	bool unreadable;	/* Later commits may lie in a block that could not be read. */
};

/*
 * Finds the last commit that was synced. Any later record shows that a commit was, and so does the
 * file's name for its first one. Otherwise the commit counts only if it has no gap.
 */
static struct ending find_ending(const struct store *store, const struct store_file *file)
{
	struct cursor *cursor = cursor_open(store, file, UINT64_MAX);
	struct ending last = { .size = file->size }, before = last;
	uint64_t gap_end = 0;
	struct record record;
	bool torn = false;

	while (cursor_next(cursor, &record)) {
		struct record_commit commit;

		torn = false;
		if (cursor->gap)
			gap_end = cursor->offset - RECORD_HEAD_SIZE - record.size;
		if (!record_read_commit(&record, &commit))
			continue;
		before = (struct ending){ commit.offset, last.first_file, false };
		last = (struct ending){ cursor->offset, commit.first_file, false };
		torn = commit.offset && gap_end > commit.offset;
	}
	close(cursor->fd);
	last = torn ? before : last;
	last.unreadable = cursor->unreadable;
	return last;
}

static void report(struct scan *scan, const struct store *store, uint64_t number, const char *what,
		   uint64_t from, uint64_t to)
{
	if (++scan->damage > MOST_REPORTS)
		return;
	if (from == to)
		complain("%s is damaged: file %" PRIu64 " %s", store->path, number, what);
	else
		complain("%s is damaged: in file %" PRIu64 ", bytes %" PRIu64 " to %" PRIu64 " %s",
			 store->path, number, from, to - 1, what);
}

static void scan_file(struct scan *scan, const struct store *store, const struct store_file *file,
		      uint64_t size)
{
	struct cursor *cursor = cursor_open(store, file, size);
	static union change change;
	bool more;

	do {
		uint64_t from = cursor->offset;
		struct record record;

		more = cursor_next(cursor, &record);
		if (cursor->gap)
			report(scan, store, file->number, "are lost", from, from + cursor->gap);
		if (more && record.type < RECORD_START &&
		    !(record_read_change(&record, &change) && scan->apply(scan, &change)))
			report(scan, store, file->number, "make no sense", from + cursor->gap,
			       cursor->offset);
	} while (more);
	if (file->size < size || !file->size)
		report(scan, store, file->number, "is cut short", 0, 0);
	posix_fadvise(cursor->fd, 0, 0, POSIX_FADV_DONTNEED);
	close(cursor->fd);
}

/* Returns how many bytes count in a file that is not the newest. */
static uint64_t size_before(const struct store *store, const struct store_file *file)
{
	uint64_t size = 0;

	if (file[1].number == file->number + 1)
		size = read_start(store, &file[1]).previous_size;
	return size ?: find_ending(store, file).size;
}

void scan_store(struct scan *scan, const struct store *store)
{
	const struct store_file *newest = store_newest(store), *file = newest;
	struct ending ending;
	uint64_t expected;

	if (!newest)
		return;
	for (size_t i = 0; i < store->count; i++)
		read_start(store, &store->files[i]);
	ending = find_ending(store, newest);

	/* If the newest file is wrecked, the files before it are better than nothing. */
	while (file > store->files && file[-1].number >= ending.first_file &&
	       file[-1].salt == newest->salt)
		file--;
	for (expected = ending.first_file ?: file->number; file <= newest; file++) {
		if (file->number > expected)
			report(scan, store, expected, "is missing", 0, 0);
		scan_file(scan, store, file,
			  file == newest ? ending.size : size_before(store, file));
		expected = file->number + 1;
	}
	if (ending.unreadable)
		report(scan, store, newest->number, "has a block that cannot be read", 0, 0);
	if (!ending.first_file && !scan->damage)
		report(scan, store, newest->number, "is cut short", 0, 0);
}
