// SPDX-License-Identifier: GPL-2.0
/*
 * Sends the ledger's lines through a virtio serial port. See record.h. QEMU appends them to a
 * file before the write returns.
 */
#include <fcntl.h>
#include <glob.h>

#include "record.h"
#include "selftest.h"

#define LINE_MAX_SIZE	256

/* The port takes a write of this size whole, so the lines of two threads never mix. */
static __thread char buffer[16384];
static __thread size_t used;
static __thread pid_t thread;

void record_open(void)
{
	glob_t ports;
	int fd;

	assert_eventually(!glob("/dev/vport*p1", 0, NULL, &ports));
	fd = open(ports.gl_pathv[0], O_WRONLY | O_CLOEXEC);
	globfree(&ports);
	assert_ok(fd);
	assert_ok(dup2(fd, STDOUT_FILENO));
	assert_ok(dup2(fd, STDERR_FILENO));
}

void record_flush(void)
{
	if (used)
		assert_int_equal(write(STDOUT_FILENO, buffer, used), used);
	used = 0;
}

void record(const char *format, ...)
{
	va_list args;

	if (used > sizeof(buffer) - LINE_MAX_SIZE)
		record_flush();
	thread = thread ?: gettid();
	used += sprintf(buffer + used, "%d ", thread);
	va_start(args, format);
	used += vsprintf(buffer + used, format, args);
	va_end(args);
	buffer[used++] = '\n';
}

void record_now(const char *word)
{
	record("%s", word);
	record_flush();
}
