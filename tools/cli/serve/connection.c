// SPDX-License-Identifier: GPL-2.0
/*
 * Accepts connections, and receives and sends their messages. We buffer nothing for a client and
 * never wait for one. One that breaks the protocol, or does not read its replies, is dropped.
 */
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/sockios.h>

#include "serve/server.h"
#include "util/fail.h"
#include "util/memory.h"

/* The kernel lets a message have this many descriptors. */
#define MOST_FDS	253
#define ACCEPT_BATCH	64

/* This is a user or a process. */
struct owner {
	unsigned int id;
	unsigned int connections;
};

static struct {
	struct source listener;
	uint64_t number;
	struct list strangers;	/* These connections have joined no client. The oldest is first. */
	struct list joined;
	unsigned int stranger_count;
	void *users, *processes;	/* These are trees of tsearch(). */
} server;

struct message {
	union twl_request request;
	int fds[MOST_FDS];
	size_t fd_count;
};

uint64_t server_number(void)
{
	return server.number;
}

static int compare_owners(const void *first, const void *second)
{
	const struct owner *a = first, *b = second;

	return a->id < b->id ? -1 : a->id > b->id;
}

/* Adds @change to the count of connections that @id has in @tree, and returns the new count. */
static unsigned int count(void **tree, unsigned int id, int change)
{
	struct owner key = { id, 0 }, **found = tfind(&key, tree, compare_owners);
	struct owner *owner = found ? *found : must_have(malloc(sizeof(*owner)));

	if (!found) {
		*owner = key;
		must_have(tsearch(owner, tree, compare_owners));
	}
	owner->connections += change;
	if (owner->connections)
		return owner->connections;
	tdelete(owner, tree, compare_owners);
	free(owner);
	return 0;
}

static bool send_reply(int fd, struct twl_reply reply, const void *payload, size_t size)
{
	struct iovec parts[] = { { &reply, sizeof(reply) }, { (void *)payload, size } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };

	reply.server = server.number;
	if (!size)
		return send(fd, &reply, sizeof(reply), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
	return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

void connection_drop(struct connection *connection)
{
	shutdown(connection->source.fd, SHUT_RDWR);
}

bool connection_reply(struct connection *connection, int result, uint32_t flags,
		      const void *payload, size_t size)
{
	struct twl_reply reply = { .result = result, .flags = flags };

	connection->state = IDLE;
	connection->token = 0;
	list_remove(&connection->in_queue);
	if (connection->client)
		reply.flags |= client_reply_flags(connection->client);
	if (send_reply(connection->source.fd, reply, payload, size))
		return true;
	connection_drop(connection);
	return false;
}

/* The kernel sets the error before it frees what a closed socket had not read. */
bool connection_has_unread_reply(const struct connection *connection)
{
	socklen_t size = sizeof(int);
	int fd = connection->source.fd, queued, error;

	return connection->has_reset || (!ioctl(fd, SIOCOUTQ, &queued) && queued) ||
	       (!getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) && error == ECONNRESET);
}

/* Returns the size of the next message, 0 at the end, or a negative errno. */
static ssize_t receive(int fd, struct message *to)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(to->fds))];
	} control;
	struct iovec part = { &to->request, sizeof(to->request) };
	struct msghdr message = {
		.msg_iov = &part,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	to->fd_count = 0;
	if (size < 0)
		return -errno;
	if (CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS) {
		to->fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(to->fds, CMSG_DATA(&control.header), to->fd_count * sizeof(int));
	}
	return message.msg_flags & MSG_TRUNC ? -EMSGSIZE : size;
}

static void close_descriptors(const struct message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		if (message->fds[i] >= 0)
			descriptors_close_foreign(message->fds[i]);
}

static bool is_command(const struct message *message, ssize_t size, uint32_t command)
{
	return size >= (ssize_t)offsetof(union twl_request, arg) &&
	       message->request.command == command;
}

/*
 * Throws away what the client has sent, and lets it send no more. A socket that is closed with
 * unread messages would make the client's next read fail, whatever we have sent it.
 */
static void discard_requests(int fd, struct client *client)
{
	static struct message message;
	ssize_t size;

	shutdown(fd, SHUT_RD);
	do {
		size = receive(fd, &message);
		close_descriptors(&message);
		if (client && is_command(&message, size, TWL_CLOSING))
			client->is_closing = true;
	} while (size > 0 || size == -EMSGSIZE || size == -ECONNRESET || message.fd_count);
}

static void close_connection(struct connection *connection)
{
	list_remove(&connection->in_queue);
	request_take_back(connection);
	discard_requests(connection->source.fd, connection->client);
	source_close(&connection->source);
	list_remove(&connection->in_server);
	server.stranger_count -= !connection->client;
	client_leave(connection);
	count(&server.users, connection->uid, -1);
	count(&server.processes, connection->pid, -1);
	descriptors_release();
	free(connection);
}

static void serve_message(struct connection *connection, struct message *message, ssize_t size)
{
	bool was_stranger = !connection->client;

	if (message->fd_count && !is_command(message, size, TWL_HELLO)) {
		connection_drop(connection);
	} else if (is_command(message, size, TWL_STOP_WAITING)) {
		if (connection->state == TAKING)
			connection_reply(connection, 0, 0, NULL, 0);
	} else if (is_command(message, size, TWL_CLOSING) && connection->client) {
		connection->client->is_closing = true;
	} else if (connection->state == IDLE && is_command(message, size, TWL_HELLO)) {
		client_hello(connection, &message->request.hello, size, message->fds,
			     message->fd_count);
		if (was_stranger && connection->client) {
			list_append(&server.joined, &connection->in_server);
			server.stranger_count--;
		}
	} else if (was_stranger && is_command(message, size, TICKWHEEL_IOC_JOURNAL_INFO)) {
		struct tickwheel_journal_info info;

		/* As on a mount's directory, this needs no wheel. */
		feed_get_info(&info);
		connection_reply(connection, 0, 0, &info, sizeof(info));
	} else if (connection->state == IDLE && connection->client &&
		   size >= (ssize_t)offsetof(union twl_request, arg)) {
		request_serve(connection, &message->request, size);
	} else {
		connection_drop(connection);
	}
}

/* Each connection has one message served in each turn of the loop, so none can crowd others out. */
static void on_connection(struct source *source, bool has_hung_up)
{
	struct connection *connection = OWNER(source, struct connection, source);
	static struct message message;
	ssize_t size;

	if (has_hung_up) {
		close_connection(connection);
		return;
	}
	size = receive(source->fd, &message);
	/* That has used up the error which shows that the last reply was not read. */
	if (size == -ECONNRESET)
		connection->has_reset = true;
	if (size != -EAGAIN)
		serve_message(connection, &message, size);
	close_descriptors(&message);
}

/* Closes the oldest stranger of @peer's user, or with NULL of any. Returns false if none is. */
static bool evict_stranger(const struct ucred *peer)
{
	LIST_EACH(struct connection, stranger, &server.strangers, in_server) {
		if (!peer || stranger->uid == peer->uid) {
			close_connection(stranger);
			return true;
		}
	}
	return false;
}

/* Another user may have a quarter of the places, and no process may have over three quarters. */
static bool has_its_share(const struct ucred *peer)
{
	unsigned int quarter = descriptors_capacity() / 4;

	return count(&server.processes, peer->pid, 0) >= 3 * quarter ||
	       (peer->uid != geteuid() && count(&server.users, peer->uid, 0) >= quarter);
}

/*
 * Takes a place for a new connection, if need be from the stranger that has waited longest.
 * Strangers get at most half of the places, since a new wheel needs one too.
 */
static bool reserve_place(const struct ucred *peer)
{
	if (has_its_share(peer) && (!evict_stranger(peer) || has_its_share(peer)))
		return false;
	while (server.stranger_count >= descriptors_capacity() / 2 || !descriptors_reserve())
		if (!evict_stranger(NULL))
			return false;
	count(&server.users, peer->uid, 1);
	count(&server.processes, peer->pid, 1);
	server.stranger_count++;
	return true;
}

static void add_connection(int fd)
{
	socklen_t size = sizeof(struct ucred);
	struct connection *connection;
	struct ucred peer;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) || !reserve_place(&peer)) {
		send_reply(fd, (struct twl_reply){ .result = -EUSERS }, NULL, 0);
		discard_requests(fd, NULL);
		close(fd);
		return;
	}
	connection = must_have(malloc(sizeof(*connection)));
	*connection = (struct connection){
		.source = { .ready = on_connection, .fd = fd },
		.pid = peer.pid,
		.uid = peer.uid,
	};
	list_init(&connection->in_server);
	list_init(&connection->in_client);
	list_init(&connection->in_queue);
	list_append(&server.strangers, &connection->in_server);
	if (source_add(&connection->source, fd))
		close_connection(connection);
}

static void on_listener(struct source *source, bool has_hung_up)
{
	(void)has_hung_up;
	for (int i = 0; i < ACCEPT_BATCH; i++) {
		int fd = accept4(source->fd, NULL, NULL, SOCK_CLOEXEC);

		if (fd < 0)
			break;
		add_connection(fd);
	}
}

/* Anyone who can search the directory may connect. What it may do then depends on its file. */
void connections_listen(const char *directory)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), err;
	mode_t mask = umask(0111);

	list_init(&server.strangers);
	list_init(&server.joined);
	must(getentropy(&server.number, sizeof(server.number)) ? -errno : 0, "get random bytes");
	unlinkat(directory_fd(), TWL_SOCKET, 0);
	err = fd < 0 ? -errno : twl_wire_reach(fd, directory, true);
	umask(mask);
	if (!err)
		err = listen(fd, SOMAXCONN) ? -errno : 0;
	if (err)
		die(EXIT_FAILURE, "cannot listen on %s/" TWL_SOCKET ": %s", directory,
		    strerror(-err));
	server.listener.ready = on_listener;
	must(source_add(&server.listener, fd), "wait for connections");
}

/* Clients that hear this know that nothing was lost, and send their requests again. */
void connections_say_goodbye(void)
{
	unlinkat(directory_fd(), TWL_SOCKET, 0);
	LIST_EACH(struct connection, connection, &server.joined, in_server) {
		discard_requests(connection->source.fd, NULL);
		send_reply(connection->source.fd, (struct twl_reply){ .flags = TWL_REPLY_GOODBYE },
			   NULL, 0);
	}
}
