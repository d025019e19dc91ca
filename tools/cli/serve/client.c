// SPDX-License-Identifier: GPL-2.0
/* Clients: which wheel each has and with what rights, its runs, and noticing that it is gone. */
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "serve/server.h"
#include "util/memory.h"

/* This is a tree of tsearch(). */
static void *clients;

static int compare_clients(const void *first, const void *second)
{
	const struct client *a = first, *b = second;

	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return a->uid < b->uid ? -1 : a->uid > b->uid;
}

static void end_worker(struct worker **link, uint32_t cause)
{
	struct worker *worker = *link;

	*link = worker->next;
	wheel_abandon(worker->wheel, worker->core, cause);
	wheel_release(worker->wheel);
	free(worker);
}

/* A worker with runs on a removed wheel keeps that wheel, so that it can still end them. */
static void forget_finished_workers(struct client *client)
{
	for (struct worker **link = &client->workers; *link;) {
		if ((*link)->wheel != client->wheel && !wheel_worker_has_runs((*link)->core))
			end_worker(link, TICKWHEEL_CAUSE_CLOSE);
		else
			link = &(*link)->next;
	}
}

static void end_runs(struct client *client)
{
	while (client->workers)
		end_worker(&client->workers,
			   client->is_closing ? TICKWHEEL_CAUSE_CLOSE : TICKWHEEL_CAUSE_DEATH);
}

/* The process's children may still have its connections open, but they never use them. */
static void on_death(struct source *source, bool has_hung_up)
{
	struct client *client = OWNER(source, struct client, process);

	(void)has_hung_up;
	source_close(source);
	LIST_EACH(struct connection, connection, &client->connections, in_client)
		list_remove(&connection->in_queue);
	LIST_EACH(struct connection, connection, &client->connections, in_client) {
		request_take_back(connection);
		if (!client->until_close)
			connection_drop(connection);
	}
	if (!client->until_close)
		end_runs(client);
}

/* Only a pidfd is safe to poll, and only a pidfd gets past the check of the descriptor here. */
static void watch_process(struct client *client, int *fd)
{
	if (syscall(SYS_pidfd_send_signal, *fd, 0, NULL, 0) && errno != EPERM && errno != EINVAL &&
	    errno != ESRCH)
		return;
	if (client->process.fd >= 0 || source_add(&client->process, *fd))
		close(*fd);
	*fd = -1;
}

static struct client *find_client(const struct connection *connection, uint64_t number)
{
	struct client key = { .number = number, .pid = connection->pid, .uid = connection->uid };
	struct client **found = tfind(&key, &clients, compare_clients), *client;

	if (found)
		return *found;
	client = must_have(malloc(sizeof(*client)));
	*client = key;
	client->process = (struct source){ on_death, -1, true };
	list_init(&client->connections);
	must_have(tsearch(client, &clients, compare_clients));
	return client;
}

/* A hello for a removed wheel may have been overtaken by one for the wheel that replaced it. */
static void give_wheel(struct client *client, struct wheel *wheel, unsigned int rights)
{
	struct wheel *old = client->wheel;

	if (old && wheel_is_removed(wheel))
		return;
	/* A client that leaves a wheel which still has its file gives up all that it had there. */
	if (old && !wheel_is_removed(old) && (old != wheel || rights != client->rights)) {
		LIST_EACH(struct connection, connection, &client->connections, in_client)
			if (connection->state == TAKING)
				connection_reply(connection, -EIDRM, 0, NULL, 0);
		end_runs(client);
	}
	client->wheel = wheel_hold(wheel);
	client->rights = rights;
	if (client->watcher && !list_is_empty(&client->watcher->in_queue))
		list_append(&wheel->watchers, &client->watcher->in_queue);
	forget_finished_workers(client);
	if (old)
		wheel_release(old);
}

static void join(struct connection *connection, const struct twl_hello *hello, struct wheel *wheel,
		 unsigned int rights)
{
	struct client *client = connection->client ?: find_client(connection, hello->client);

	connection->client = client;
	list_append(&client->connections, &connection->in_client);
	give_wheel(client, wheel, rights);
}

/* From now on the connection gets only a byte, which makes it readable when a job is due. */
static void begin_watching(struct connection *connection)
{
	struct client *client = connection->client;

	if (client->watcher)
		list_remove(&client->watcher->in_queue);
	client->watcher = connection;
	connection->state = WATCHING;
	list_append(&client->wheel->watchers, &connection->in_queue);
}

/* Returns the MAY_* rights that a descriptor proves, or -EBADF. */
static int rights_of(int fd)
{
	static const int rights[] = { [O_RDONLY] = MAY_READ, [O_WRONLY] = MAY_WRITE,
				      [O_RDWR] = MAY_ALL, [3] = -EBADF };
	int flags = fcntl(fd, F_GETFL);

	return flags < 0 || (flags & O_PATH) ? -EBADF : rights[flags & 3];
}

/* Makes a wheel for a file that has none. This takes @path_fd over. */
static int set_up(const struct twl_hello *hello, int path_fd, unsigned int rights,
		  struct wheel **wheel)
{
	int err = rights & MAY_WRITE ? wheel_create(hello->setup, wheel) : -EBADF;

	if (err) {
		close(path_fd);
		return err;
	}
	return directory_bind(*wheel, path_fd) ? 0 : -ENOENT;
}

/*
 * Finds the wheel of the file *@fd, or makes it. A handle may have a file that we do not
 * know. Either that was removed while no server ran, or its set-up never reached the disk.
 */
static int open_wheel(const struct twl_hello *hello, int *fd, unsigned int rights,
		      struct wheel **wheel)
{
	struct file_status status;
	int path_fd, err = file_status_of(*fd, "", &status);

	if (err)
		return err;
	*wheel = directory_find(&status);
	path_fd = *wheel ? -1 : directory_open_file(hello->name, &status);
	if (*wheel || path_fd >= 0) {
		close(*fd);
		*fd = -1;
	}
	if (*wheel)
		return hello->flags & TWL_HELLO_SET_UP ? -EBUSY : 0;
	if ((hello->flags & TWL_HELLO_JOIN) && (path_fd < 0 || !(rights & MAY_WRITE))) {
		close(path_fd);
		*wheel = wheel_long_gone();
		return 0;
	}
	if (path_fd < 0)
		return path_fd;
	if (hello->flags & (TWL_HELLO_SET_UP | TWL_HELLO_JOIN))
		return set_up(hello, path_fd, rights, wheel);
	close(path_fd);
	return -EBADFD;
}

void client_hello(struct connection *connection, const struct twl_hello *hello, size_t size,
		  int *fds, size_t count)
{
	struct tickwheel_info info;
	struct wheel *wheel;
	int rights, err;

	if (hello->version != TWL_WIRE_VERSION) {
		connection_reply(connection, -EPROTONOSUPPORT, 0, NULL, 0);
		return;
	}
	if (size != sizeof(*hello) || !count || count > 2 ||
	    !memchr(hello->name, '\0', sizeof(hello->name))) {
		connection_drop(connection);
		return;
	}
	rights = rights_of(fds[0]);
	err = rights < 0 ? rights : open_wheel(hello, &fds[0], rights, &wheel);
	if (err) {
		connection_reply(connection, err, 0, NULL, 0);
		return;
	}

	if (hello->flags & TWL_HELLO_SET_UP) {
		feed_reply_when_written(connection, 0);
		return;
	}
	if (hello->flags & TWL_HELLO_JOIN)
		join(connection, hello, wheel, rights);
	if (connection->client && count > 1)
		watch_process(connection->client, &fds[1]);
	wheel_get_info(wheel, &info);
	connection_reply(connection, 0, 0, &info, sizeof(info));
	if (connection->client && (hello->flags & TWL_HELLO_WATCH))
		begin_watching(connection);
	if (connection->client)
		wheel_settle(connection->client->wheel);
}

void client_leave(struct connection *connection)
{
	struct client *client = connection->client;

	if (!client)
		return;
	if (client->watcher == connection)
		client->watcher = NULL;
	list_remove(&connection->in_client);
	if (!list_is_empty(&client->connections))
		return;
	end_runs(client);
	source_close(&client->process);
	wheel_release(client->wheel);
	tdelete(client, &clients, compare_clients);
	free(client);
}

/* A watcher that is in no queue has been sent its byte. Once that is stale, it waits again. */
uint32_t client_reply_flags(struct client *client)
{
	uint32_t flags = wheel_is_removed(client->wheel) ? TWL_REPLY_REMOVED : 0;
	struct connection *watcher = client->watcher;

	if (!watcher)
		return flags;
	if (!list_is_empty(&watcher->in_queue) || wheel_is_readable(client->wheel))
		return flags | TWL_REPLY_WATCHED;
	list_append(&client->wheel->watchers, &watcher->in_queue);
	wheel_set_timer(client->wheel);
	return flags | TWL_REPLY_WATCHED | TWL_REPLY_DRAIN;
}

struct twl_worker *client_worker(struct client *client)
{
	struct worker *worker;

	for (worker = client->workers; worker; worker = worker->next)
		if (worker->wheel == client->wheel)
			return worker->core;
	worker = must_have(malloc(sizeof(*worker)));
	*worker = (struct worker){ client->workers, wheel_hold(client->wheel),
				   wheel_new_worker(client->pid) };
	client->workers = worker;
	return worker->core;
}

int client_call_on_run(struct client *client, unsigned int command, void *arg)
{
	int ret = wheel_call(client->wheel, command, arg);

	if (ret != -ESTALE)
		return ret;
	for (struct worker *worker = client->workers; worker; worker = worker->next)
		if (ret == -ESTALE && worker->wheel != client->wheel)
			ret = wheel_call(worker->wheel, command, arg);
	forget_finished_workers(client);
	return ret;
}
