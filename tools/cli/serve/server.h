/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The server, as the files of this folder see each other. It does for a directory what the module
 * does for a mount. The wheels are the library's local ones, and the journal is that of
 * "tickwheel journal", so this folder has only what lies between those and a socket.
 *
 * One thread serves all clients, and never waits for one. A second is the journal's writer. Each
 * holds the server's lock while it looks at anything here. The writer drops it before a sync, but
 * keeps it while it writes out the first parts of a round that is too large for its buffer.
 */
#ifndef CLI_SERVER_H
#define CLI_SERVER_H

#include <sys/types.h>

#include <tickwheel.h>

#include "journal/record.h"
#include "journal/store.h"
#include "served/wire.h"
#include "util/list.h"

#define MAY_READ	0x1
#define MAY_WRITE	0x2
#define MAY_ALL		(MAY_READ | MAY_WRITE)

/* A descriptor that the loop waits for. Its fd is -1 while it has none. */
struct source {
	void (*ready)(struct source *source, bool has_hung_up);
	int fd;
	bool is_urgent;		/* Its events come before all requests that arrived with them. */
};

/* What is known of a wheel's file. */
struct file_status {
	uint64_t device, inode;
	uint64_t born_ns;	/* It is 0 if the file system does not record that. */
	uint64_t written_ns, size;
	uint32_t uid, gid, mode, links;
};

struct wheel {
	struct tickwheel *handle;
	struct list in_server;	/* It is in no list once its file is gone. */
	unsigned int holders;	/* These are its file, its clients, their workers and the feed. */
	uint64_t reserved;	/* It took this much of the quota when it was set up. */

	int path_fd;		/* This pins its inode's number. It is -1 once the file is gone. */
	struct file_status status;
	char name[256];

	struct list takers;	/* These connections wait for a job. */
	struct list watchers;	/* These are polled; see TWL_HELLO_WATCH in wire.h. */
	struct source timer;
	uint64_t timer_ns;

	/* The rest is the feed's. */
	struct list in_dirty, in_round;
	bool is_known;		/* The writer has seen it, and must hear of its removal. */
	bool file_changed, file_sent, has_begun, removal_sent;
	uint64_t names, bytes;
};

/* A client's runs on one wheel. */
struct worker {
	struct worker *next;
	struct wheel *wheel;
	struct twl_worker *core;
};

/* One handle in one process. */
struct client {
	uint64_t number;
	pid_t pid;
	uid_t uid;
	struct wheel *wheel;
	unsigned int rights;
	struct list connections;
	struct connection *watcher;
	struct worker *workers;	/* Those on other wheels than its own are on removed ones. */
	struct source process;	/* This is its pidfd. */
	bool is_closing;	/* It has closed its handle, so it has not died. */
	bool until_close;	/* Its runs outlast its process. */
};

struct connection {
	struct source source;
	struct list in_server;
	struct list in_client;
	struct list in_queue;	/* It waits for a job or for the disk, or is a watcher. */
	struct client *client;	/* It is NULL until a hello has joined one. */
	pid_t pid;
	uid_t uid;
	enum { IDLE, TAKING, SYNCING, WATCHING } state;
	uint64_t lease_ns;	/* This is for the take that waits. */
	uint64_t token;		/* The last reply gave it this run, unless this is 0. */
	uint64_t deadline_ns;	/* This is of that run's job. */
	bool has_reset;		/* The client closed it with a reply unread. */
	int result;		/* This is of the call that waits for the disk. */
};

/* loop.c */
void server_lock(void);
void server_unlock(void);
void server_init(void);
int source_add(struct source *source, int fd);
/* Stops waiting for the source, and returns its descriptor or -1. */
int source_remove(struct source *source);
void source_close(struct source *source);
/* Serves until a stop signal. */
void server_run(void);

/* descriptors.c */
void descriptors_init(void);
/* A connection or a wheel reserves its descriptors. This returns false if there are too few. */
bool descriptors_reserve(void);
void descriptors_release(void);
/* Returns how many connections and wheels there can be. */
unsigned int descriptors_capacity(void);
/* Closes a descriptor that came from a client, and that may be anything. */
void descriptors_close_foreign(int fd);

/* connection.c */
void connections_listen(const char *directory);
/* Returns false if the client is gone. */
bool connection_reply(struct connection *connection, int result, uint32_t flags,
		      const void *payload, size_t size);
bool connection_has_unread_reply(const struct connection *connection);
/* Has the loop close the connection soon. */
void connection_drop(struct connection *connection);
void connections_say_goodbye(void);
uint64_t server_number(void);

/* client.c. A hello takes over those of its @count descriptors that it sets to -1. */
void client_hello(struct connection *connection, const struct twl_hello *hello, size_t size,
		  int *fds, size_t count);
void client_leave(struct connection *connection);
/* Returns the flags that every reply to the client has. */
uint32_t client_reply_flags(struct client *client);
/* Returns the client's worker on its wheel. */
struct twl_worker *client_worker(struct client *client);
/* Makes a call that has a token, on whichever of the client's wheels knows that. */
int client_call_on_run(struct client *client, unsigned int command, void *arg);

/* request.c */
void request_serve(struct connection *connection, union twl_request *request, size_t size);
/* Answers the connection's take, and returns true; or returns false if no job is due. */
bool request_try_take(struct connection *connection);
/* Undoes the take of the connection's last reply, if the client has not read that. */
void request_take_back(struct connection *connection);

/* wheel.c */
extern struct list server_wheels;
/* The quota and the limits apply from this call on. */
void wheels_set_limits(uint64_t bytes);
int wheel_create(struct tickwheel_setup setup, struct wheel **out);
struct wheel *wheel_of(struct tickwheel *handle);
struct wheel *wheel_hold(struct wheel *wheel);
void wheel_release(struct wheel *wheel);
/* The wheel's file is gone. This releases the file's hold. */
void wheel_remove(struct wheel *wheel);
/* Returns a wheel that stands for any which was removed before the server began. */
struct wheel *wheel_long_gone(void);
int wheel_call(struct wheel *wheel, unsigned int command, void *arg);
int wheel_take(struct wheel *wheel, struct twl_worker *worker, uint64_t lease_ns,
	       struct tickwheel_job *job);
/* Whether a call with this result waits for the disk. */
bool wheel_result_needs_disk(int result);
void wheel_get_info(struct wheel *wheel, struct tickwheel_info *info);
struct twl_worker *wheel_new_worker(pid_t pid);
bool wheel_worker_has_runs(const struct twl_worker *worker);
/* Fails the worker's runs for a TICKWHEEL_CAUSE_*, and frees it. */
void wheel_abandon(struct wheel *wheel, struct twl_worker *worker, uint32_t cause);
bool wheel_is_readable(const struct wheel *wheel);
/* Call this after anything that may have made a job due, or has added a taker or a watcher. */
void wheel_settle(struct wheel *wheel);
void wheel_set_timer(struct wheel *wheel);

static inline bool wheel_is_removed(const struct wheel *wheel)
{
	return wheel->path_fd < 0;
}

/* directory.c */
/* Makes and locks the directory, or exits. Returns its absolute path. */
const char *directory_open(const char *path);
int directory_fd(void);
/* Returns a number that is the same only for this directory with this store, and not for copies. */
uint64_t directory_identity(void);
void directory_identify(const struct store *store);
int file_status_of(int at, const char *name, struct file_status *status);
/* Returns the wheel of this file, or NULL. */
struct wheel *directory_find(const struct file_status *status);
/* Returns a path descriptor of the file @name, if that is the file which has @status; or -errno. */
int directory_open_file(const char *name, const struct file_status *status);
/* Makes the file @path_fd the wheel's. If that is gone, so is the wheel, and this fails. */
bool directory_bind(struct wheel *wheel, int path_fd);
/* Acts on the changes to the files. Returns false if there were none. */
bool directory_catch_up(void);

/* These are the parts of a wheel's identity in the store. */
enum { IDENTITY_DIRECTORY, IDENTITY_INODE, IDENTITY_BORN };

/* recover.c. This replays the store, and finds or makes each wheel's file. */
void recover_wheels(struct store *store, const char *directory);

/* feed.c */
void feed_init(void);
/* Begins to journal the wheel. */
void feed_add(struct wheel *wheel);
void feed_file_changed(struct wheel *wheel);
void feed_remove(struct wheel *wheel);
/* Returns 0, or -EIO if puts are refused. */
int feed_admit(void);
/* Replies with @result once all changes so far are on the disk. */
void feed_reply_when_written(struct connection *connection, int result);
/* Returns true if the writer needs to be woken, which the caller does after it has unlocked. */
bool feed_needs_writer(void);
void feed_wake_writer(void);
void feed_get_info(struct tickwheel_journal_info *info);
/* The first makes the first commit. The second makes the last, and returns false if that failed. */
void feed_start_writer(struct store *store);
bool feed_stop_writer(void);

#endif
