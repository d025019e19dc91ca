/* SPDX-License-Identifier: GPL-2.0 */
/* Speaks to the working directory's server without the library, which would keep to the rules. */
#ifndef SELFTEST_RAW_H
#define SELFTEST_RAW_H

#include <limits.h>

#include "served/wire.h"

/* This is the result of a request if the server closes the connection and gives no reply. */
#define DROPPED	INT_MIN

/* The arguments after @file initialise the rest of a struct twl_hello. */
#define HELLO(file, ...)							\
	(&(struct twl_hello) { .command = TWL_HELLO, .version = TWL_WIRE_VERSION,	\
			       .name = file, __VA_ARGS__ })

int raw_connect(void);
/* Sends a message with @count copies of the descriptor @fd. Returns false if that fails. */
bool raw_send(int socket, const void *message, size_t size, int fd, size_t count);
/* Waits for a reply, and returns its result. */
int raw_result(int socket);
int raw_hello(int socket, const struct twl_hello *hello, int fd);
/* Returns a connection that has joined the wheel "w", which was opened with @oflag. */
int raw_join(int oflag);
void raw_request(int socket, unsigned int command, const void *arg);
int raw_call(int socket, unsigned int command, const void *arg);

#endif /* SELFTEST_RAW_H */
