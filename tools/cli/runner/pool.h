/* SPDX-License-Identifier: GPL-2.0 */
/* The runs that a runner has going, and the processes that belong to them. */
#ifndef CLI_POOL_H
#define CLI_POOL_H

#include "runner/supervisor.h"

enum run_state {
	RUN_FREE,
	RUN_SUPERVISED,
	RUN_ORPHANED,		/* its supervisor was killed, and we are killing what is left */
	RUN_OVER,
};

struct run {
	struct tickwheel_job job;
	uint64_t start_ns;	/* on CLOCK_MONOTONIC */
	uint64_t date_ns;	/* the job's deadline, as a date */
	ino_t inode;		/* of the wheel that the job came from */
	enum run_state state;
	pid_t supervisor;
	int supervisor_status;	/* as from wait(), if it died before its work was done */
	struct report *report;
};

struct pool {
	struct run *runs;
	size_t size, running;
	int fd;			/* is readable when there may be a run to collect */
	pid_t *spared;		/* children that belong to no run, and must not be killed */
	size_t spared_count;
};

/* Makes the caller a subreaper. Exits on failure. */
void pool_init(struct pool *pool, size_t size);

/* Returns a free run to take a job into. There must be one. */
struct run *pool_vacancy(const struct pool *pool);

/* Whether a command is still going for the same name of the same wheel as @vacancy has. */
bool pool_has_name(const struct pool *pool, const struct run *vacancy);

/* Starts the command for a vacancy's job. If that fails, the run is over at once. */
void pool_start(struct pool *pool, struct run *run, const struct options *options);

/* Ends all the commands, as a timeout does. */
void pool_interrupt(const struct pool *pool);

/* Reaps children, and notes which runs are over. Returns the longest wait until the next call. */
uint64_t pool_update(struct pool *pool);

/* Frees a run that is over and returns it, or else NULL. It is valid until the next take. */
const struct run *pool_collect(struct pool *pool);

#endif
