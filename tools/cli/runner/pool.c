// SPDX-License-Identifier: GPL-2.0
/*
 * The runs that a runner has going.
 *
 * A run is over when its supervisor says so. If the supervisor is killed first, the runner
 * adopts the command and its descendants, and the run is over when it has killed them. It
 * cannot ask where an orphan came from, so it kills every child that it does not know. It
 * knows the supervisors, and the children that it had when it started. So it also kills any
 * orphans that it adopted from elsewhere: from those children or, if it is PID 1, from any
 * process in its namespace.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner/pool.h"
#include "runner/reaper.h"

static void spare(pid_t child, void *context)
{
	struct pool *pool = context;

	pool->spared = must_extend(pool->spared, pool->spared_count, sizeof(*pool->spared));
	pool->spared[pool->spared_count++] = child;
}

static pid_t *find_spared(const struct pool *pool, pid_t child)
{
	for (size_t i = 0; i < pool->spared_count; i++)
		if (pool->spared[i] == child)
			return &pool->spared[i];
	return NULL;
}

static struct run *find_supervised(const struct pool *pool, pid_t child)
{
	for (struct run *run = pool->runs; run < pool->runs + pool->size; run++)
		if (run->state == RUN_SUPERVISED && run->supervisor == child)
			return run;
	return NULL;
}

static struct run *find_state(const struct pool *pool, enum run_state state)
{
	for (struct run *run = pool->runs; run < pool->runs + pool->size; run++)
		if (run->state == state)
			return run;
	return NULL;
}

void pool_init(struct pool *pool, size_t size)
{
	struct report *reports = mmap(NULL, size * sizeof(*reports), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	/* If we inherited SIGCHLD as ignored, the kernel would throw statuses away. */
	signal(SIGCHLD, SIG_DFL);
	*pool = (struct pool) {
		.runs = must_have(calloc(size, sizeof(*pool->runs))),
		.size = size,
		.fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC),
	};
	if (reports == MAP_FAILED || pool->fd < 0 || sigprocmask(SIG_BLOCK, &set, NULL) ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1))
		die(EXIT_FAILURE, "cannot watch over commands: %m");
	for (size_t i = 0; i < size; i++)
		pool->runs[i].report = &reports[i];
	if (reaper_reap_and_any_left())
		reaper_scan(spare, pool);
}

struct run *pool_vacancy(const struct pool *pool)
{
	return find_state(pool, RUN_FREE);
}

bool pool_has_name(const struct pool *pool, const struct run *vacancy)
{
	for (struct run *run = pool->runs; run < pool->runs + pool->size; run++)
		if (run->state != RUN_FREE && run->inode == vacancy->inode &&
		    !strcmp(run->job.name, vacancy->job.name))
			return true;
	return false;
}

void pool_start(struct pool *pool, struct run *run, const struct options *options)
{
	run->supervisor = supervisor_start(options, &run->job, run->date_ns, run->report);
	run->state = run->supervisor ? RUN_SUPERVISED : RUN_OVER;
	pool->running++;
}

void pool_interrupt(const struct pool *pool)
{
	for (struct run *run = pool->runs; run < pool->runs + pool->size; run++)
		if (run->state == RUN_SUPERVISED)
			supervisor_interrupt(run->supervisor, run->report);
}

static void note_exit(struct pool *pool, pid_t child, int status)
{
	struct run *run = find_supervised(pool, child);
	pid_t *spared = find_spared(pool, child);

	if (run) {
		run->state = run->report->stage == STAGE_RUNNING ? RUN_ORPHANED : RUN_OVER;
		run->supervisor_status = status;
	} else if (spared) {
		*spared = pool->spared[--pool->spared_count];
	}
}

struct sweep {
	const struct pool *pool;
	bool found;
};

static void kill_if_unknown(pid_t child, void *context)
{
	struct sweep *sweep = context;

	if (find_supervised(sweep->pool, child) || find_spared(sweep->pool, child))
		return;
	reaper_kill(child);
	sweep->found = true;
}

uint64_t pool_update(struct pool *pool)
{
	struct sweep sweep = { .pool = pool };
	struct signalfd_siginfo pending;
	struct run *run;
	int status;
	pid_t pid;

	while (read(pool->fd, &pending, sizeof(pending)) > 0)
		;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		note_exit(pool, pid, status);
	for (run = pool->runs; run < pool->runs + pool->size; run++) {
		if (run->state == RUN_SUPERVISED && run->report->stage == STAGE_LINGERING) {
			spare(run->supervisor, pool);
			run->state = RUN_OVER;
		}
	}

	if (find_state(pool, RUN_ORPHANED))
		reaper_scan(kill_if_unknown, &sweep);
	if (sweep.found)
		return REAPER_RESCAN_NS;
	while ((run = find_state(pool, RUN_ORPHANED)))
		run->state = RUN_OVER;
	return TICKWHEEL_NEVER;
}

const struct run *pool_collect(struct pool *pool)
{
	struct run *run = find_state(pool, RUN_OVER);

	if (run) {
		run->state = RUN_FREE;
		pool->running--;
	}
	return run;
}
