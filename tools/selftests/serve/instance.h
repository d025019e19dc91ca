/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a server of the case's own, which the case may stop, kill, restart and measure. */
#ifndef SELFTEST_INSTANCE_H
#define SELFTEST_INSTANCE_H

#include "../jobs/jobs.h"
#include "files.h"

/**
 * struct instance - the server
 * @pid: its process, or 0 while none runs
 * @directory: what it serves, which is also the working directory
 * @uid: the user that it runs as; 0 for the test's own
 * @descriptors: its limit of those; 0 for the test's own
 * @option: a further argument, or NULL
 */
struct instance {
	pid_t pid;
	const char *directory;
	uid_t uid;
	unsigned int descriptors;
	const char *option;
};

extern struct instance server;

/* Serves a fresh directory until the case ends. The arguments initialise a struct instance. */
#define server_begin(...)	server_begin_with((struct instance) { __VA_ARGS__ })
void server_begin_with(struct instance options);
/* Has the next server serve the directory @name, which lies beside the first, and enters that. */
void server_choose(const char *name);

/* The first of these returns at once, and the second when the server is ready. */
void server_spawn(void);
void server_start(void);
/* Stops the server with SIGTERM, which must succeed. */
void server_stop(void);
void server_kill(void);
/* Stops or kills the server, and starts another. */
void server_restart(int signal);
/* Returns once the server has been stopped with SIGSTOP. */
void server_freeze(void);
/* Returns true if the last server has printed @text. */
bool server_said(const char *text);

uint64_t server_descriptors(void);
uint64_t server_memory(void);
/* Returns how often its threads have left the CPU. */
uint64_t server_switches(void);

/* Opens the job wheel at @path, and makes it if it is missing. */
#define jobs_open(path)		file_create(path, .flags = TICKWHEEL_JOBS)
/* Checks that a new client can make a wheel, and can put a job there and finish it. */
void assert_others_are_served(void);
void assert_has_job(const char *path, const char *name);

/* Skips the case unless it can become other users. */
void needs_root(void);

#endif /* SELFTEST_INSTANCE_H */
