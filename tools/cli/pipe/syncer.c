// SPDX-License-Identifier: GPL-2.0
/* Calls tickwheel_job_sync() in a thread, and passes its result back through an eventfd. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "pipe/syncer.h"
#include "util/fail.h"

void syncer_init(struct syncer *syncer, struct tickwheel *wheel)
{
	*syncer = (struct syncer){ .wheel = wheel, .fd = eventfd(0, EFD_CLOEXEC) };
	if (syncer->fd < 0 || sem_init(&syncer->wanted, 0, 0))
		die(EXIT_FAILURE, "cannot prepare to wait for the disk: %m");
}

/* An eventfd cannot carry 0, so it gets the errno plus 1. */
static void sync_once(struct syncer *syncer)
{
	eventfd_write(syncer->fd, 1 - tickwheel_job_sync(syncer->wheel));
}

static void *sync_when_asked(void *arg)
{
	struct syncer *syncer = arg;

	for (;;)
		if (!sem_wait(&syncer->wanted))
			sync_once(syncer);
	return NULL;
}

void syncer_start(struct syncer *syncer)
{
	pthread_t thread;

	/* The thread is made this late so that the stop signals are blocked in it too. */
	if (!syncer->has_thread)
		syncer->has_thread = !pthread_create(&thread, NULL, sync_when_asked, syncer);
	/* At a limit on tasks or memory there may be no thread, and then everything waits. */
	if (syncer->has_thread)
		sem_post(&syncer->wanted);
	else
		sync_once(syncer);
}

int syncer_result(struct syncer *syncer)
{
	eventfd_t value;

	return eventfd_read(syncer->fd, &value) ? -errno : 1 - (int)value;
}
