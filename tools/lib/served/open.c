// SPDX-License-Identifier: MIT
/* Finds a path's server, makes a handle for a served wheel, and moves one to another wheel. */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "served/served.h"

/* A server that was started a moment ago, or is being restarted, gets this long to listen. */
#define START_TRIES	200
#define START_RETRY_NS	(NSEC_PER_SEC / 100)

#define RESOLVE_TRIES	100

/* A link in /proc/self/fd leads to a file whose name may change while we follow it. */
static bool resolve(const char *path, char real[PATH_MAX])
{
	for (int tries = 1; !realpath(path, real); tries++) {
		if (errno != ENOENT || tries == RESOLVE_TRIES || access(path, F_OK))
			return false;
	}
	return true;
}

/* The file need not exist, but its directory must. A link leads to its target's place. */
static int locate(struct twl_place *place, const char *path)
{
	char real[PATH_MAX], *name;

	if (!resolve(path, real)) {
		if (errno != ENOENT)
			return -errno;
		strcpy(real, path);
	}
	name = basename(real);
	if (strlen(name) > NAME_MAX)
		return -ENAMETOOLONG;
	strcpy(place->name, name);
	if (realpath(dirname(real), place->directory))
		return 0;
	return errno == ENOENT ? -ENOTCONN : -errno;
}

static bool was_ever_served(const char *directory)
{
	char path[PATH_MAX + sizeof(TWL_CONTROL)];

	sprintf(path, "%s/" TWL_CONTROL, directory);
	return !access(path, F_OK);
}

/* A replay may yet make a missing file. The server hangs up on us only once that is over. */
static void await_replay(int socket)
{
	struct twl_reply reply;

	shutdown(socket, SHUT_WR);
	twl_served_receive(socket, &reply, NULL, 0);
}

/* Fills in @place if @path is in a served directory. The user may have said it @is_expected. */
int twl_served_find(struct twl_place *place, const char *path, bool is_expected)
{
	for (int tries = 0; tries < START_TRIES; tries++) {
		int err = locate(place, path), fd = err ?: twl_served_connect(place->directory);

		if (fd >= 0 && access(path, F_OK))
			await_replay(fd);
		if (fd >= 0)
			close(fd);
		if (fd != -ENOTCONN)
			return fd < 0 ? fd : 0;
		if (!is_expected && (err || !was_ever_served(place->directory)))
			break;
		twl_served_pause(START_RETRY_NS);
	}
	return -ENODEV;
}

static int ask_once(const char *directory, int fd, const struct twl_hello *hello,
		    struct tickwheel_info *info)
{
	int err, socket = twl_served_connect(directory);
	struct twl_reply reply;

	if (socket < 0)
		return socket;
	err = twl_served_greet(socket, fd, hello, &reply, info);
	close(socket);
	return err;
}

/* Makes TICKWHEEL_IOC_INFO or TICKWHEEL_IOC_SETUP on the file @fd, which has no handle yet. */
int twl_served_ask(const struct twl_place *place, int fd, unsigned long request, void *arg)
{
	struct twl_hello hello = { .command = TWL_HELLO, .version = TWL_WIRE_VERSION };
	struct tickwheel_info unused;

	strcpy(hello.name, place->name);
	if (request == TICKWHEEL_IOC_SETUP) {
		hello.flags = TWL_HELLO_SET_UP;
		hello.setup = *(struct tickwheel_setup *)arg;
	}
	for (int tries = 0; tries < START_TRIES; tries++) {
		int err = ask_once(place->directory, fd, &hello, hello.flags ? &unused : arg);

		/* As on a mount, a wheel can be made while the disk is failing. */
		if (err != -ENOTCONN)
			return err == -EREMOTEIO ? 0 : err;
		twl_served_pause(START_RETRY_NS);
	}
	return -ENODEV;
}

int twl_served_attach(const struct twl_place *place, int fd, unsigned int flags,
		      struct tickwheel **out)
{
	struct tickwheel_info info;
	struct tickwheel *tw;
	int err = twl_served_ask(place, fd, TICKWHEEL_IOC_INFO, &info) ?:
		  twl_handle_new(info.flags, info.tick_ns, &tw);

	if (err)
		return err;
	err = flags & ~tw->kind->handle_flags ? -EINVAL : 0;
	tw->served = err ? NULL : malloc(sizeof(*tw->served));
	if (!tw->served) {
		twl_handle_free(tw);
		return err ?: -ENOMEM;
	}
	*tw->served = (struct twl_served) {
		.place = *place,
		.setup = { info.tick_ns, info.max_timers, info.slots, info.levels, info.flags, {} },
		.poll_fd = -1,
		.watch_fd = -1,
		.retry_fd = -1,
	};
	tw->fd = fd;
	tw->backend = &twl_served_backend;
	tw->is_file = true;
	tw->flags = flags;
	tw->limited = (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR;
	twl_clock_set_offset(tw, 0);
	*out = tw;
	return 0;
}

/* Returns -ENOTTY, as an ioctl would, unless @fd is a file in a served directory. */
int twl_served_adopt(int fd, unsigned int flags, struct tickwheel **out)
{
	struct twl_place place;
	char link[32];

	sprintf(link, "/proc/self/fd/%d", fd);
	if (twl_served_find(&place, link, false))
		return -ENOTTY;
	return twl_served_attach(&place, fd, flags, out);
}

/* A file that was moved out of the directory still has a name, and only the server knows. */
bool twl_served_is_removed(struct tickwheel *tw)
{
	struct stat st;

	return __atomic_load_n(&tw->served->removed, __ATOMIC_RELAXED) ||
	       (!fstat(tw->fd, &st) && !st.st_nlink);
}

/* One hello moves all the handle's connections. The server keeps its runs on the old wheel. */
int twl_served_change_over(struct tickwheel *tw, const struct tickwheel *fresh)
{
	struct twl_served *served = tw->served;
	struct twl_connection *connection;
	struct tickwheel_info info;
	struct twl_reply reply;
	struct twl_hello hello;

	if (strcmp(served->place.directory, fresh->served->place.directory))
		return -EIDRM;
	if (dup3(fresh->fd, tw->fd, O_CLOEXEC) < 0)
		return -errno;
	__atomic_store_n(&tw->clock, fresh->clock, __ATOMIC_RELAXED);
	__atomic_store_n(&served->removed, false, __ATOMIC_RELAXED);

	pthread_mutex_lock(&tw->process->served.lock);
	served->setup = fresh->served->setup;
	strcpy(served->place.name, fresh->served->place.name);
	hello = twl_served_hello(tw, 0);
	pthread_mutex_unlock(&tw->process->served.lock);

	/* If this fails, the next call finds the old wheel again or makes a new connection. */
	if (twl_connection_borrow(tw, &connection))
		return 0;
	if (twl_served_greet(connection->fd, tw->fd, &hello, &reply, &info) >= 0)
		twl_watch_update(tw, &reply);
	twl_connection_return(tw, connection);
	return 0;
}
