/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records of a journal's files; docs/journal.md has their format. They are stored, so every
 * release must read what any has written.
 */
#ifndef CLI_RECORD_H
#define CLI_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/tickwheel_feed.h>

#define RECORD_VERSION		1

/* The other types of record are the four TICKWHEEL_CHANGE_*. */
#define RECORD_START		5
#define RECORD_COMMIT		6

/* A record begins with its checksum, the size of its payload, and its type. */
#define RECORD_HEAD_SIZE	7
#define RECORD_MAX		TICKWHEEL_CHANGE_MAX

/* A record that has passed its checksum. It points into the reader's buffer. */
struct record {
	unsigned int type;
	const uint8_t *payload;
	size_t size;
};

/* The first record of a file. */
struct record_start {
	uint64_t version;
	uint64_t previous_size;	/* the bytes that count in the file before, or 0 for none */
};

/* The last record of a commit. */
struct record_commit {
	uint64_t offset;	/* of the commit's first record */
	uint64_t first_file;	/* the number of the oldest file that is still needed */
};

/* This has room for any change. */
union change {
	struct tickwheel_change head;
	struct tickwheel_wheel_change wheel;
	struct tickwheel_name_change name;
	char room[TICKWHEEL_CHANGE_MAX];
};

/* Each writes one record to @to, which has RECORD_MAX bytes, and returns its size. */
size_t record_write_start(uint8_t *to, uint32_t seed, uint64_t previous_size);
size_t record_write_commit(uint8_t *to, uint32_t seed, const struct record_commit *commit);
size_t record_write_change(uint8_t *to, uint32_t seed, const struct tickwheel_change *change);

/* Complete a record whose payload of @size bytes is in place. Returns the record's size. */
size_t record_seal(uint8_t *record, uint32_t seed, unsigned int type, size_t size);

/* Returns true if a whole and intact record begins at @at, within @size bytes. */
bool record_check(const uint8_t *at, size_t size, uint32_t seed, struct record *record);

/* Each returns false if the record is of another type, or makes no sense. */
bool record_read_start(const struct record *record, struct record_start *start);
bool record_read_commit(const struct record *record, struct record_commit *commit);
bool record_read_change(const struct record *record, union change *change);

#endif
