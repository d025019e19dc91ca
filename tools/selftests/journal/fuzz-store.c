// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target that replays its input as a store, into local wheels. Checksums are set right
 * first, so that the input gets past them. Each record's checksum field steers that instead:
 * a first byte of 0 leaves the record damaged, and one of 1 begins the next file with it.
 */
#include <assert.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "journal/replay.h"
#include "util/fail.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define SALT		1
#define MOST_FILES	4
#define MOST_BYTES	(2 * RECORD_MAX)

enum { LEAVE_DAMAGED, BEGIN_FILE };

static struct store_file files[MOST_FILES];
static struct store store = { .path = "store", .fd = -1, .files = files };
static jmp_buf refused;

void complain(const char *format, ...)
{
	(void)format;
}

/* Whatever a store holds, only a newer version may keep the rest of it from being read. */
void die(int status, const char *format, ...)
{
	va_list args;

	(void)status;
	if (strstr(format, "needs a newer tickwheel"))
		longjmp(refused, 1);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	abort();
}

int must(int result, const char *action)
{
	if (result < 0)
		die(EXIT_FAILURE, "cannot %s", action);
	return result;
}

static void add_file(const uint8_t *bytes, size_t size)
{
	struct store_file *file = &files[store.count];
	int fd;

	store.count++;
	*file = (struct store_file){ store.count, SALT, size };
	fd = openat(store.fd, store_name(file).text, O_WRONLY | O_CREAT, 0600);
	assert(write(fd, bytes, size) == (ssize_t)size && !ftruncate(fd, size));
	close(fd);
}

static void make_store(uint8_t *bytes, size_t size)
{
	struct store_file file = { .salt = SALT };
	size_t at = 0, file_start = 0;

	store.count = 0;
	while (at + RECORD_HEAD_SIZE <= size) {
		uint8_t *record = bytes + at;
		size_t payload = record[4] | record[5] << 8;

		if (payload > size - at - RECORD_HEAD_SIZE)
			break;
		if (record[0] == BEGIN_FILE && store.count < MOST_FILES - 1) {
			add_file(bytes + file_start, at - file_start);
			file_start = at;
		}
		file.number = store.count + 1;
		if (record[0] != LEAVE_DAMAGED)
			record_seal(record, store_seed(&file), record[6], payload);
		at += RECORD_HEAD_SIZE + payload;
	}
	add_file(bytes + file_start, size - file_start);
}

static int create_wheel(void *context, uint64_t serial, struct tickwheel_config *config,
			struct tickwheel **wheel)
{
	(void)context;
	(void)serial;
	config->flags |= TICKWHEEL_LOCAL;
	return tickwheel_open(config, wheel);
}

static void remove_wheel(void *context, uint64_t serial, struct tickwheel *wheel)
{
	(void)context;
	(void)serial;
	tickwheel_close(wheel);
}

/* The name becomes a path in the mount, or in the directory of an export. */
static void finish_wheel(void *context, const struct tickwheel_wheel_change *file,
			 struct tickwheel *wheel)
{
	(void)context;
	assert(file->name[0] && strnlen(file->name, sizeof(file->name)) < sizeof(file->name));
	assert(!strchr(file->name, '/') && strcmp(file->name, ".") && strcmp(file->name, ".."));
	tickwheel_close(wheel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct replay_target target = {
		create_wheel, remove_wheel, finish_wheel, NULL,
	};
	static uint8_t bytes[MOST_BYTES];

	if (size > sizeof(bytes))
		return 0;
	if (store.fd < 0)
		store.fd = open(getenv("TW_FUZZ_DIRECTORY"), O_RDONLY | O_DIRECTORY);
	make_store(memcpy(bytes, data, size), size);
	if (!setjmp(refused))
		replay(&store, &target);
	return 0;
}
