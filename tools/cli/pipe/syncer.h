/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that waits for the disk, so that pipe can go on with takes, ends and signals. */
#ifndef CLI_SYNCER_H
#define CLI_SYNCER_H

#include <semaphore.h>
#include <stdbool.h>

#include <tickwheel.h>

struct syncer {
	struct tickwheel *wheel;
	int fd;			/* It polls readable once a sync has ended. */
	sem_t wanted;
	bool has_thread;
};

void syncer_init(struct syncer *syncer, struct tickwheel *wheel);

/* Begins a sync of all that has happened so far. The last one's result must have been taken. */
void syncer_start(struct syncer *syncer);

/* Call this once @fd is readable. Returns the result of tickwheel_job_sync(). */
int syncer_result(struct syncer *syncer);

#endif
