// SPDX-License-Identifier: GPL-2.0
/* The server's lock, and the loop that waits for all its descriptors. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "serve/server.h"
#include "util/fail.h"
#include "util/memory.h"
#include "util/signals.h"

#define BATCH	1024

/*
 * An event names a slot and not its source, since an earlier event of the same batch may have freed
 * that. The slot's generation tells whether it has.
 */
struct slot {
	struct source *source;
	uint32_t generation;
};

static struct {
	pthread_mutex_t lock, turnstile;
	int epoll_fd;
	struct slot *slots;	/* They are indexed by descriptor. */
	size_t slot_count;
	bool is_stopping;
} loop = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, -1, NULL, 0, false };

/* A busy loop takes the lock again at once. Whoever waits holds the turnstile, and goes first. */
void server_lock(void)
{
	pthread_mutex_lock(&loop.turnstile);
	pthread_mutex_lock(&loop.lock);
	pthread_mutex_unlock(&loop.turnstile);
}

void server_unlock(void)
{
	pthread_mutex_unlock(&loop.lock);
}

void server_init(void)
{
	loop.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	must(loop.epoll_fd < 0 ? -errno : 0, "make an epoll set");
}

int source_add(struct source *source, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLRDHUP };

	for (; loop.slot_count <= (size_t)fd; loop.slot_count++) {
		loop.slots = must_extend(loop.slots, loop.slot_count, sizeof(*loop.slots));
		loop.slots[loop.slot_count] = (struct slot){ 0 };
	}
	event.data.u64 = (uint64_t)loop.slots[fd].generation << 32 | fd;
	if (epoll_ctl(loop.epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return -errno;
	loop.slots[fd].source = source;
	source->fd = fd;
	return 0;
}

int source_remove(struct source *source)
{
	int fd = source->fd;

	if (fd >= 0) {
		epoll_ctl(loop.epoll_fd, EPOLL_CTL_DEL, fd, NULL);
		loop.slots[fd].generation++;
	}
	source->fd = -1;
	return fd;
}

void source_close(struct source *source)
{
	if (source->fd >= 0)
		close(source_remove(source));
}

/* A death or an rm that came before a request must be known when that request is served. */
static void dispatch(const struct epoll_event *events, int count, bool urgent_ones)
{
	for (int i = 0; i < count; i++) {
		const struct slot *slot = &loop.slots[(uint32_t)events[i].data.u64];
		bool has_hung_up = events[i].events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR);

		if (slot->generation == events[i].data.u64 >> 32 &&
		    (has_hung_up || slot->source->is_urgent) == urgent_ones)
			slot->source->ready(slot->source, has_hung_up);
	}
}

static void stop(struct source *source, bool has_hung_up)
{
	(void)source;
	(void)has_hung_up;
	loop.is_stopping = true;
}

void server_run(void)
{
	static struct source signals = { .ready = stop };
	static struct epoll_event events[BATCH];

	must(source_add(&signals, signals_fd()), "wait for signals");
	while (!loop.is_stopping) {
		int count = epoll_wait(loop.epoll_fd, events, BATCH, -1);
		bool needs_writer;

		server_lock();
		dispatch(events, count, true);
		dispatch(events, count, false);
		needs_writer = feed_needs_writer();
		server_unlock();
		if (needs_writer)
			feed_wake_writer();
	}
}
