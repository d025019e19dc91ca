/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Standard output. It is queued in memory, so that a reader who is busy writing
 * to us cannot cause a deadlock.
 */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <poll.h>
#include <stdarg.h>

#include "util/fail.h"
#include "util/memory.h"
#include "util/text.h"

/* The queue, in output.c */

void output_init(void);
void output_redirect(int fd);

/* After this call, printing queues any amount, and never waits for the reader. */
void output_never_block(void);

/* To add bytes, reserve room for them, fill some of it, and commit that much. */
char *output_reserve(size_t len);
void output_commit(size_t len);

/* Writes as much as the reader will take now. */
void output_flush(void);

/* These return how many bytes are queued, and how many of those are not held. */
size_t output_backlog(void);
size_t output_ready(void);

/* Keeps all bytes from @offset on in the queue. The offset is one that output_printed() gave. */
#define OUTPUT_NO_HOLD	UINT64_MAX
void output_hold(uint64_t offset);

/* Takes the held bytes back, as if they were never printed. The caller frees them. */
char *output_take_held(size_t *len);

/*
 * These count all bytes so far: those that were printed; of them, those that were
 * written; and of them, those that no longer lie unread in a pipe.
 */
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

/* Returns the descriptor, or -1 once the output is closed. */
int output_fd(void);

/* Printing, in print.c */

PRINTF_LIKE(1) void print(const char *format, ...);
void print_string(const char *string);

/* Prints a user's text, escaped as by text_escape(). */
void print_text(struct text text, bool json);

/* Waiting, in wait.c */

/*
 * Sleeps until one of two descriptors is readable, output can be written, the reader goes
 * or a signal is caught. Either may be -1. Returns a mask of WAIT_*, which may be empty.
 */
#define WAIT_FIRST	0x1
#define WAIT_SECOND	0x2
unsigned int output_wait(int first, int second, int timeout_ms);

/* The same, for three descriptors. */
#define WAIT_THIRD	0x4
unsigned int output_wait_three(int first, int second, int third, int timeout_ms);

/* Writes all that is queued and not held, unless a signal asks us to stop. */
void output_drain(void);

#endif
