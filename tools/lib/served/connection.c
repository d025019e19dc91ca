// SPDX-License-Identifier: MIT
/* Makes connections to a server, keeps a handle's pool of them, and sends and receives on one. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "served/served.h"

/* The server gets our files and data. In a directory like /tmp, anyone could pose as one. */
static bool is_trusted(int socket, const char *directory)
{
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;
	struct stat st;

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return false;
	return !peer.uid || peer.uid == geteuid() ||
	       (!stat(directory, &st) && peer.uid == st.st_uid);
}

/* Returns a socket, or -ENOTCONN if the directory has no server, or another negative errno. */
int twl_served_connect(const char *directory)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -errno;
	err = twl_wire_reach(fd, directory, false);
	if (!err && is_trusted(fd, directory))
		return fd;
	close(fd);
	return !err || err == -ENOENT || err == -ENOTDIR || err == -ECONNREFUSED ? -ENOTCONN : err;
}

/* Waits for a reply. Returns the size of its payload, or TWL_NOT_DONE or TWL_REPLY_LOST. */
int twl_served_receive(int socket, struct twl_reply *reply, void *payload, size_t room)
{
	struct iovec parts[] = { { reply, sizeof(*reply) }, { payload, room } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	ssize_t size;

	do {
		size = recvmsg(socket, &message, 0);
	} while (size < 0 && errno == EINTR);
	if (size < (ssize_t)sizeof(*reply)) {
		*reply = (struct twl_reply) {};
		return TWL_REPLY_LOST;
	}
	return reply->flags & TWL_REPLY_GOODBYE ? TWL_NOT_DONE : size - (int)sizeof(*reply);
}

static int send_with_files(int socket, const struct twl_hello *hello, const int *fds, size_t count)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(2 * sizeof(int))];
	} control = {};
	struct iovec part = { (void *)hello, sizeof(*hello) };
	struct msghdr message = {
		.msg_iov = &part,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_SPACE(count * sizeof(int)),
	};

	control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&control.header), fds, count * sizeof(int));
	return sendmsg(socket, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

/*
 * Says hello for @file. Returns the server's result, or -ENOTCONN if it has gone. Where a sandbox
 * has no pidfds, the server learns of a death only when the connections close.
 */
int twl_served_greet(int socket, int file, const struct twl_hello *hello, struct twl_reply *reply,
		     struct tickwheel_info *info)
{
	bool may_take = (hello->flags & TWL_HELLO_JOIN) &&
			(fcntl(file, F_GETFL) & O_ACCMODE) == O_RDWR;
	int fds[] = { file, may_take ? syscall(SYS_pidfd_open, getpid(), 0) : -1 };
	int err = send_with_files(socket, hello, fds, fds[1] < 0 ? 1 : 2);

	if (fds[1] >= 0)
		close(fds[1]);
	if (err && err != -EPIPE && err != -ECONNRESET)
		return err;
	/* A server that refuses a connection says why, and may have closed it already. */
	err = twl_served_receive(socket, reply, info, sizeof(*info));
	return err < 0 ? -ENOTCONN : reply->result;
}

/* Returns the number by which the server knows this handle in this process. It is never 0. */
uint64_t twl_served_client(struct tickwheel *tw)
{
	uint64_t *client = &tw->process->served.client;
	uint64_t number = __atomic_load_n(client, __ATOMIC_RELAXED), none = 0;

	if (likely(number))
		return tw->pid ? number + 2 * getpid() : number;
	number = twl_clock_read(CLOCK_MONOTONIC) ^ (uintptr_t)tw;
	getentropy(&number, sizeof(number));
	__atomic_compare_exchange_n(client, &none, number | 1, false, __ATOMIC_RELAXED,
				    __ATOMIC_RELAXED);
	return twl_served_client(tw);
}

/* Returns a handle's hello. The caller holds the lock. */
struct twl_hello twl_served_hello(struct tickwheel *tw, uint32_t flags)
{
	struct twl_hello hello = {
		.command = TWL_HELLO,
		.version = TWL_WIRE_VERSION,
		.client = twl_served_client(tw),
		.flags = TWL_HELLO_JOIN | flags,
		.setup = tw->served->setup,
	};

	strcpy(hello.name, tw->served->place.name);
	return hello;
}

static int join(struct tickwheel *tw, struct twl_connection *connection)
{
	struct twl_served_process *process = &tw->process->served;
	int fd = twl_served_connect(tw->served->place.directory), err;
	struct tickwheel_info info;
	struct twl_reply reply;
	struct twl_hello hello;

	if (fd < 0)
		return fd;
	pthread_mutex_lock(&process->lock);
	hello = twl_served_hello(tw, 0);
	pthread_mutex_unlock(&process->lock);
	err = twl_served_greet(fd, tw->fd, &hello, &reply, &info);
	if (err < 0) {
		close(fd);
		return err;
	}
	connection->fd = fd;
	connection->server = reply.server;
	if (reply.flags & TWL_REPLY_DRAIN)
		twl_watch_update(tw, &reply);
	return 0;
}

static bool claim(struct twl_connection *connection, uint64_t client)
{
	return connection && connection->client == client &&
	       !__atomic_exchange_n(&connection->busy, true, __ATOMIC_ACQUIRE);
}

/* The pool takes no lock, so a fork() at any moment leaves the child a whole list. */
static struct twl_connection *claim_any(struct twl_served *served, uint64_t client)
{
	struct twl_connection *connection = __atomic_load_n(&served->last, __ATOMIC_ACQUIRE);

	if (claim(connection, client))
		return connection;
	connection = __atomic_load_n(&served->connections, __ATOMIC_ACQUIRE);
	for (; connection; connection = connection->next) {
		if (claim(connection, client))
			return connection;
	}
	connection = malloc(sizeof(*connection));
	if (!connection)
		return NULL;
	*connection = (struct twl_connection) { .client = client, .fd = -1, .busy = true };
	while (!__atomic_compare_exchange_n(&served->connections, &connection->next, connection,
					    false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
	return connection;
}

/* Gives the caller a connection of its own. Returns 0, or -ENOTCONN if there is no server. */
int twl_connection_borrow(struct tickwheel *tw, struct twl_connection **out)
{
	struct twl_connection *connection = claim_any(tw->served, twl_served_client(tw));
	int err;

	if (!connection)
		return -ENOMEM;
	err = connection->fd < 0 ? join(tw, connection) : 0;
	if (err)
		twl_connection_return(tw, connection);
	*out = connection;
	return err;
}

void twl_connection_return(struct tickwheel *tw, struct twl_connection *connection)
{
	__atomic_store_n(&connection->busy, false, __ATOMIC_RELEASE);
	__atomic_store_n(&tw->served->last, connection, __ATOMIC_RELEASE);
}

/* The number is forgotten first, so that a child of a fork() in between closes no other file. */
static void disconnect(struct twl_connection *connection)
{
	close(__atomic_exchange_n(&connection->fd, -1, __ATOMIC_SEQ_CST));
}

/* The goodbye of the server that had our last changes is the one that the next sync needs. */
static void note_goodbye(struct twl_served_process *process, uint64_t server)
{
	pthread_mutex_lock(&process->lock);
	if (!process->server || process->stopped_server != process->server)
		process->stopped_server = server;
	pthread_mutex_unlock(&process->lock);
}

/* Returns as twl_served_receive(). A connection that gives no reply is closed. */
int twl_connection_receive(struct tickwheel *tw, struct twl_connection *connection,
			   struct twl_reply *reply, void *payload, size_t room)
{
	int size = twl_served_receive(connection->fd, reply, payload, room);

	if (size >= 0) {
		if (reply->flags & TWL_REPLY_REMOVED)
			__atomic_store_n(&tw->served->removed, true, __ATOMIC_RELAXED);
		return size;
	}
	if (size == TWL_NOT_DONE)
		note_goodbye(&tw->process->served, connection->server);
	disconnect(connection);
	return size;
}

/* Returns 0, TWL_NOT_DONE if the server has gone, or another negative errno. */
int twl_connection_send(struct tickwheel *tw, struct twl_connection *connection,
			const void *request, size_t size)
{
	struct twl_reply reply;

	while (send(connection->fd, request, size, MSG_NOSIGNAL) < 0) {
		if (errno == EINTR)
			continue;
		if (errno != EPIPE && errno != ECONNRESET)
			return -errno;
		/* The server may have said goodbye. */
		if (twl_connection_receive(tw, connection, &reply, NULL, 0) >= 0)
			disconnect(connection);
		return TWL_NOT_DONE;
	}
	return 0;
}

/* Without the last word, the server would record the end of our runs as a death. */
void twl_connections_close(struct tickwheel *tw)
{
	const uint32_t closing[] = { TWL_CLOSING, 0 };
	struct twl_connection *connection, *next;

	for (connection = tw->served->connections; connection; connection = next) {
		next = connection->next;
		if (connection->fd >= 0 && connection->client == twl_served_client(tw))
			send(connection->fd, closing, sizeof(closing), MSG_NOSIGNAL | MSG_DONTWAIT);
		if (connection->fd >= 0)
			close(connection->fd);
		free(connection);
	}
}
