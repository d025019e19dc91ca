// SPDX-License-Identifier: GPL-2.0
/* Rations the server's descriptors, and gets rid of those that a client should not have sent. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "serve/server.h"
#include "util/fail.h"

/* The store and the loop need some, and one message can bring 253. */
#define SPARE		400

/* A connection has a socket and perhaps a pidfd. A wheel has its file and perhaps a timer. */
#define EACH		2
#define MOST_HOLDERS	16384

#define MOST_CLOSERS	64
#define CLOSER_STACK	(128 * 1024)

static unsigned int capacity, holders, closers;

void descriptors_init(void)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &files) || files.rlim_cur < 2 * SPARE)
		die(EXIT_FAILURE, "the server needs %d descriptors; raise ulimit -Hn", 2 * SPARE);
	capacity = MIN((files.rlim_cur - SPARE) / EACH, MOST_HOLDERS);
}

unsigned int descriptors_capacity(void)
{
	return capacity;
}

bool descriptors_reserve(void)
{
	if (holders == capacity)
		return false;
	holders++;
	return true;
}

void descriptors_release(void)
{
	holders--;
}

static void *close_in_thread(void *fd)
{
	close((intptr_t)fd);
	__atomic_sub_fetch(&closers, 1, __ATOMIC_RELAXED);
	return NULL;
}

/* A close can wait for as long as its sender likes, on a socket that lingers or a file of FUSE. */
void descriptors_close_foreign(int fd)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, CLOSER_STACK);
	if (__atomic_add_fetch(&closers, 1, __ATOMIC_RELAXED) > MOST_CLOSERS ||
	    pthread_create(&thread, &attributes, close_in_thread, (void *)(intptr_t)fd))
		close_in_thread((void *)(intptr_t)fd);
	pthread_attr_destroy(&attributes);
}
