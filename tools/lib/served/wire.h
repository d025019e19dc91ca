/* SPDX-License-Identifier: MIT */
/*
 * The messages between the library and "tickwheel serve". They go over a SOCK_SEQPACKET socket, so
 * each arrives whole or not at all. A connection has one request at a time, and each gets a reply.
 *
 * A connection begins with a hello, which brings the descriptor of the wheel's file as proof of the
 * caller's rights. Most other requests are ioctls of <linux/tickwheel.h>: the command, its
 * argument, and all that this points to. Both ends are on one machine, so nothing is converted.
 */
#ifndef TICKWHEEL_WIRE_H
#define TICKWHEEL_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/un.h>

#include <linux/tickwheel.h>

/* These are in the served directory. */
#define TWL_CONTROL	".tickwheel"
#define TWL_SOCKET	TWL_CONTROL "/socket"

/* The first two fields of a hello and the first of a reply are the same in every version. */
#define TWL_WIRE_VERSION	1

/* These commands are not ioctls. */
#define TWL_HELLO		0x7469636b
#define TWL_SYNC		1
#define TWL_STOP_WAITING	2	/* answer the waiting take now; it has no reply itself */
#define TWL_CLOSING		3	/* the handle is being closed; it has no reply */

/* Flags of a hello. With none, it only asks about the wheel. */
#define TWL_HELLO_SET_UP	0x1	/* set the wheel up, and reply once that is on the disk */
#define TWL_HELLO_JOIN		0x2	/* the connection is a handle's, whose file this now is */
#define TWL_HELLO_WATCH		0x4	/* and it only gets a byte whenever a job becomes due */

/**
 * struct twl_hello - the first request
 * @command: TWL_HELLO
 * @version: TWL_WIRE_VERSION
 * @client: a random number that is the same for one handle in one process
 * @flags: TWL_HELLO_*
 * @padding: zero
 * @setup: for a set-up. A handle gives its wheel's, in case a crash has lost that.
 * @name: the file's name in the directory, which counts only if the server does not know the file
 *
 * A handle that can take jobs sends its process's pidfd too. The reply has a struct
 * tickwheel_info, unless it is to a set-up.
 */
struct twl_hello {
	uint32_t command;
	uint32_t version;
	__aligned_u64 client;
	uint32_t flags;
	uint32_t padding;
	struct tickwheel_setup setup;
	char name[256];
};

/* The largest request is a restore of two jobs and a failure. */
#define TWL_REQUEST_MAX		10240

union twl_request {
	struct twl_hello hello;
	struct {
		uint32_t command;
		uint32_t padding;
		__aligned_u64 arg[];
	};
	char bytes[TWL_REQUEST_MAX];
};

/* Flags of a reply. */
#define TWL_REPLY_REMOVED	0x1	/* the wheel's file is gone */
#define TWL_REPLY_WATCHED	0x2	/* the handle has a connection that watches */
#define TWL_REPLY_DRAIN		0x4	/* nothing is due, so take that connection's byte away */
#define TWL_REPLY_GOODBYE	0x8	/* the server stops, loses nothing, and did not do this */
#define TWL_REPLY_UNSYNCED	0x10	/* the call has made a change that is not on the disk yet */

struct twl_reply {
	int32_t result;
	uint32_t flags;
	__aligned_u64 server;	/* This random number changes with each start of the server. */
};

/* The reply to a listing has the next cursor, and then at most this many jobs. */
#define TWL_LIST_MAX		16
#define TWL_REPLY_MAX		(sizeof(uint64_t) + TWL_LIST_MAX * sizeof(struct tickwheel_job))

/* Returns the size of the request, or -EFAULT for a null pointer. */
int twl_wire_pack(union twl_request *request, unsigned int command, const void *arg);

/* Makes the argument point into the request itself. Returns false if @size does not fit that. */
bool twl_wire_unpack(union twl_request *request, size_t size);

/* A job travels without the unused ends of its name and data. Both return the size of that. */
size_t twl_wire_pack_job(void *to, const struct tickwheel_job *job);
size_t twl_wire_unpack_job(struct tickwheel_job *job, const void *from, size_t size);

/*
 * Binds or connects @fd to the socket of a served @directory, whose path may be longer than a
 * socket's. Returns 0 or a negative errno.
 */
int twl_wire_reach(int fd, const char *directory, bool to_bind);

#endif /* TICKWHEEL_WIRE_H */
