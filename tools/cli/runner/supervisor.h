/* SPDX-License-Identifier: GPL-2.0 */
/* The process that stands between the runner and one job's command. */
#ifndef CLI_SUPERVISOR_H
#define CLI_SUPERVISOR_H

#include <stdatomic.h>

#include "command.h"

enum stage {
	STAGE_RUNNING,
	STAGE_ENDED,		/* the command and all its descendants have gone */
	STAGE_LINGERING,	/* it succeeded, and the supervisor stays with what it left */
};

/* Why the supervisor signalled the command. */
enum ending {
	ENDING_NONE,
	ENDING_TIMEOUT,
	ENDING_INTERRUPT,
};

/*
 * The runner and a supervisor share this memory, and wake each other with SIGCHLD. The
 * runner may read the plain fields once the stage has moved on, or the supervisor is dead.
 */
struct report {
	atomic_uint interrupts;	/* how often the runner has asked for the command's end */
	atomic_int stage;
	enum ending ending;
	int status;		/* as from wait(), or -1 if there was no process */
	int error;		/* the errno that kept the command from starting, or 0 */
};

/*
 * Forks a supervisor for @job, which was due on @date_ns, and returns its pid. If that fails,
 * returns 0 with a finished report. The caller must have SIGCHLD blocked.
 */
pid_t supervisor_start(const struct options *options, const struct tickwheel_job *job,
		       uint64_t date_ns, struct report *report);

/* Has the command sent SIGTERM, or SIGKILL if it has had that already. */
void supervisor_interrupt(pid_t supervisor, struct report *report);

#endif
