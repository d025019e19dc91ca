// SPDX-License-Identifier: GPL-2.0
/* Runs the store's reader, and takes the place of the command's messages. See stored.h. */
#include <fcntl.h>
#include <limits.h>

#include "stored.h"
#include "util/fail.h"

char complaint[1024];

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(complaint, sizeof(complaint), format, args);
	va_end(args);
}

void die(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(complaint, sizeof(complaint), format, args);
	va_end(args);
	fail_msg("the reader gave up: %s", complaint);
	exit(status);
}

int must(int result, const char *action)
{
	if (result < 0)
		die(EXIT_FAILURE, "cannot %s: %s", action, strerror(-result));
	return result;
}

unsigned long stored_scan(const char *path, bool (*apply)(struct scan *, const union change *))
{
	struct scan scan = { .apply = apply };
	struct store store;

	complaint[0] = '\0';
	store_open(&store, path, false);
	scan_store(&scan, &store);
	close(store.fd);
	close(store.top_fd);
	free(store.files);
	assert_int_equal(!scan.damage, !complaint[0]);
	return scan.damage;
}

void stored_write(const char *path, uint64_t number, uint32_t salt, const void *bytes, size_t size)
{
	struct store_name name = store_name(&(struct store_file) { number, salt, size });
	char file[PATH_MAX];
	int fd;

	/* Truncating a file to nothing would make some file systems sync it. */
	snprintf(file, sizeof(file), "%s/journal/%s", path, name.text);
	fd = open(file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	assert_int_equal(write(fd, bytes, size), size);
	assert_ok(ftruncate(fd, size));
	close(fd);
}

void stored_write_newer(const char *path, uint64_t number)
{
	static const char start[] = "tickwheel journal\n\x7f and fields that are yet to come";
	uint32_t seed = store_seed(&(struct store_file) { number, .salt = 1 });
	uint8_t record[RECORD_MAX];

	memcpy(record + RECORD_HEAD_SIZE, start, sizeof(start));
	stored_write(path, number, 1, record,
		     record_seal(record, seed, RECORD_START, sizeof(start)));
}
