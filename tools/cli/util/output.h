/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Standard output, queued in memory so that a reader who is busy writing to us
 * cannot cause a deadlock; and messages on standard error.
 */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <poll.h>
#include <stdarg.h>

#include "util/text.h"

#define EXIT_USAGE	2

#define PRINTF_LIKE(index)	__attribute__((format(printf, index, (index) + 1)))

void output_init(void);
void output_redirect(int fd);

/* From now on, queue any amount rather than wait for the reader. */
void output_never_block(void);

PRINTF_LIKE(1) void print(const char *format, ...);
void print_string(const char *string);
void print_text(struct text text, bool json);

/* Write what the reader will take now; or all, unless a signal asks us to stop. */
void output_flush(void);
void output_drain(void);

size_t output_backlog(void);

/* Bytes in all: printed; of those, written; of those, no longer in a pipe. */
uint64_t output_printed(void);
uint64_t output_written(void);
uint64_t output_received(void);

/*
 * Output is dropped once it is closed: the reader has gone, we have abandoned it,
 * or a write has failed. A failure has been reported, and makes the exit status 1.
 */
bool output_closed(void);
bool output_failed(void);
void output_abandon(void);

/*
 * Sleep until one of two descriptors is readable, output can move, the reader goes
 * or a signal is caught. Either may be -1. Returns a mask of WAIT_*, which may be empty.
 */
#define WAIT_FIRST	0x1
#define WAIT_SECOND	0x2
unsigned int output_wait(int first, int second, int timeout_ms);

/* One line on standard error, escaped for a terminal. */
PRINTF_LIKE(1) void complain(const char *format, ...);
PRINTF_LIKE(2) _Noreturn void die(int status, const char *format, ...);

/* Return @result unless it is a negative errno, and @memory unless it is NULL. */
int must(int result, const char *action);
void *must_have(void *memory);

/* Makes room for one more, in an array whose room is the next power of two. */
void *must_extend(void *array, size_t count, size_t size);

#endif
