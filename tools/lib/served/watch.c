// SPDX-License-Identifier: MIT
/*
 * The descriptor that a program polls. It is an epoll set, so that it stays the same file when the
 * server restarts or the handle moves to another wheel. It is made only if the program asks.
 *
 * In the set is a connection on which the server sends one byte when a job becomes due. A later
 * reply says when to take that byte away. If the server dies, the connection is readable too, so
 * the program calls us, and we connect again or set a timer for the next try.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "served/served.h"

static int add_to_set(int set, int fd)
{
	return epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event) { .events = EPOLLIN });
}

static void close_once(int *fd)
{
	int old = __atomic_exchange_n(fd, -1, __ATOMIC_SEQ_CST);

	if (old >= 0)
		close(old);
}

/* Setting the timer also makes it unreadable. */
static void reconnect(struct tickwheel *tw)
{
	struct twl_hello hello = twl_served_hello(tw, TWL_HELLO_WATCH);
	struct twl_served *served = tw->served;
	struct itimerspec retry = {};
	struct tickwheel_info info;
	struct twl_reply reply;
	int fd;

	/* A child may have a copy of the old connection, which would keep it in the set. */
	if (served->watch_fd >= 0)
		epoll_ctl(served->poll_fd, EPOLL_CTL_DEL, served->watch_fd, NULL);
	fd = twl_served_connect(served->place.directory);
	if (fd >= 0 && (twl_served_greet(fd, tw->fd, &hello, &reply, &info) < 0 ||
			add_to_set(served->poll_fd, fd)))
		close_once(&fd);
	close_once(&served->watch_fd);
	if (fd >= 0) {
		served->watch_fd = fd;
		served->watch_server = reply.server;
	} else {
		retry.it_value.tv_nsec = TWL_RECONNECT_NS;
	}
	timerfd_settime(served->retry_fd, 0, &retry, NULL);
}

/* Make the set. After a fork() it replaces the parent's, under the same number. */
static int make_set(struct tickwheel *tw)
{
	struct twl_served *served = tw->served;
	int set = epoll_create1(EPOLL_CLOEXEC), err = set < 0 ? -errno : 0;
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

	if (!err && (timer < 0 || add_to_set(set, timer) ||
		     (served->poll_fd >= 0 && dup3(set, served->poll_fd, O_CLOEXEC) < 0)))
		err = -errno;
	if (err || served->poll_fd >= 0)
		close_once(&set);
	if (err) {
		close_once(&timer);
		return err;
	}
	if (set >= 0)
		__atomic_store_n(&served->poll_fd, set, __ATOMIC_RELAXED);
	close_once(&served->watch_fd);
	close_once(&served->retry_fd);
	served->retry_fd = timer;
	served->watch_client = twl_served_client(tw);
	reconnect(tw);
	return 0;
}

int twl_watch_fd(struct tickwheel *tw)
{
	struct twl_served *served = tw->served;
	int state = twl_cancel_off(), ret;

	pthread_mutex_lock(&tw->process->served.lock);
	ret = served->watch_client == twl_served_client(tw) ? 0 : make_set(tw);
	ret = ret ?: served->poll_fd;
	pthread_mutex_unlock(&tw->process->served.lock);
	twl_cancel_restore(state);
	return ret;
}

static bool is_connected(int fd)
{
	return fd >= 0 && !poll(&(struct pollfd) { .fd = fd, .events = POLLRDHUP }, 1, 0);
}

/* Act on a call's @reply, which is NULL if the call did not reach a server. */
void twl_watch_update(struct tickwheel *tw, const struct twl_reply *reply)
{
	uint32_t flags = reply ? reply->flags & (TWL_REPLY_WATCHED | TWL_REPLY_DRAIN) : 0;
	struct twl_served *served = tw->served;
	char byte;

	if (flags == TWL_REPLY_WATCHED || __atomic_load_n(&served->poll_fd, __ATOMIC_RELAXED) < 0)
		return;
	pthread_mutex_lock(&tw->process->served.lock);
	/*
	 * Another thread may have connected since that reply. Doing so again would let a third take
	 * the new connection's byte away in place of the old one's.
	 */
	if (served->watch_client != twl_served_client(tw))
		make_set(tw);
	else if (!flags && !is_connected(served->watch_fd))
		reconnect(tw);
	else if (flags && served->watch_server == reply->server)
		recv(served->watch_fd, &byte, 1, MSG_DONTWAIT);
	pthread_mutex_unlock(&tw->process->served.lock);
}

void twl_watch_close(struct tickwheel *tw)
{
	close_once(&tw->served->poll_fd);
	close_once(&tw->served->watch_fd);
	close_once(&tw->served->retry_fd);
}
