/* SPDX-License-Identifier: MIT */
/*
 * The served backend, which passes the calls on a job wheel to "tickwheel serve".
 *
 * The handle's own descriptor is the wheel's file. Each call borrows a connection from a pool, so
 * threads do not wait for each other. To the server, the connections of one handle in one process
 * are one client, whose runs end when the last of them is closed. A child of fork() keeps its
 * parent's open, as it would keep a file of the module, and makes its own for its calls.
 *
 * A connection that finds its server gone is made again. A request is sent a second time only if
 * the first is known not to have been carried out, or changes nothing.
 */
#ifndef TICKWHEEL_SERVED_H
#define TICKWHEEL_SERVED_H

#include "handle.h"
#include "served/wire.h"

/* How often to look for a server that is away. */
#define TWL_RECONNECT_NS	(NSEC_PER_SEC / 10)

/* These are the results of an exchange that did not get its reply. No wheel gives either. */
#define TWL_NOT_DONE	(-EPIPE)
#define TWL_REPLY_LOST	(-ECONNRESET)

struct twl_connection {
	struct twl_connection *next;
	uint64_t client;	/* Only the process with this number uses it. */
	uint64_t server;
	int fd;			/* It is -1 if it has yet to be made. */
	bool busy;
};

/* Where a wheel's file is. The directory's path is absolute. */
struct twl_place {
	char directory[PATH_MAX];
	char name[NAME_MAX + 1];
};

/**
 * struct twl_served - the served backend's part of a handle
 * @connections: the pool, which only grows until the handle is closed
 * @last: the connection that was returned last, and so is most likely to be free
 * @removed: a reply has said that the wheel's file is gone
 * @place: where the file was when it was opened
 * @setup: the wheel's options
 * @poll_fd: the epoll set that tickwheel_fd() gives, or -1 until it is asked for
 * @watch_fd: in that set, the connection that watches, or -1 while there is no server
 * @retry_fd: in that set, a timerfd for trying that connection again
 * @watch_client: the process that made those three
 * @watch_server: the server at the other end of @watch_fd
 *
 * The process's served.lock guards all from @place on.
 */
struct twl_served {
	struct twl_connection *connections;
	struct twl_connection *last;
	bool removed;
	struct twl_place place;
	struct tickwheel_setup setup;
	int poll_fd;
	int watch_fd;
	int retry_fd;
	uint64_t watch_client;
	uint64_t watch_server;
};

/* open.c. Each gives -ENODEV if the directory has no server. */
int twl_served_find(struct twl_place *place, const char *path, bool is_expected);
int twl_served_ask(const struct twl_place *place, int fd, unsigned long request, void *arg);
int twl_served_attach(const struct twl_place *place, int fd, unsigned int flags,
		      struct tickwheel **out);
int twl_served_adopt(int fd, unsigned int flags, struct tickwheel **out);
bool twl_served_is_removed(struct tickwheel *tw);
int twl_served_change_over(struct tickwheel *tw, const struct tickwheel *fresh);

/* connection.c */
int twl_served_connect(const char *directory);
int twl_served_greet(int socket, int file, const struct twl_hello *hello, struct twl_reply *reply,
		     struct tickwheel_info *info);
int twl_served_receive(int socket, struct twl_reply *reply, void *payload, size_t room);
uint64_t twl_served_client(struct tickwheel *tw);
struct twl_hello twl_served_hello(struct tickwheel *tw, uint32_t flags);
int twl_connection_borrow(struct tickwheel *tw, struct twl_connection **out);
void twl_connection_return(struct tickwheel *tw, struct twl_connection *connection);
int twl_connection_send(struct tickwheel *tw, struct twl_connection *connection,
			const void *request, size_t size);
int twl_connection_receive(struct tickwheel *tw, struct twl_connection *connection,
			   struct twl_reply *reply, void *payload, size_t room);
void twl_connections_close(struct tickwheel *tw);

/* calls.c */
extern const struct twl_backend twl_served_backend;

/* take.c */
int twl_served_take(struct tickwheel *tw, const struct tickwheel_job_take *take,
		    int64_t timeout_ns);

/* watch.c */
int twl_watch_fd(struct tickwheel *tw);
void twl_watch_update(struct tickwheel *tw, const struct twl_reply *reply);
void twl_watch_close(struct tickwheel *tw);

/* Waits for under a second. Signals must not use up the time that a server has to come back. */
static inline void twl_served_pause(long ns)
{
	struct timespec left = { .tv_nsec = ns };

	while (clock_nanosleep(CLOCK_MONOTONIC, 0, &left, &left) == EINTR)
		;
}

#endif /* TICKWHEEL_SERVED_H */
