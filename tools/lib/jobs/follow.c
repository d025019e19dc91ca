// SPDX-License-Identifier: MIT
/*
 * TICKWHEEL_FOLLOW: moving a handle on to the wheel that its path now leads to.
 *
 * The new file takes the old one's descriptor number, so other threads need no lock to use
 * the handle. Closing the old file would end its runs, so we keep a copy while it has any.
 * A server keeps such runs by itself.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "jobs/jobs.h"
#include "served/served.h"

/* Whoever makes a shared wheel keeps it private until it has its group. */
#define SHARING_NS	NSEC_PER_SEC

struct twl_removed {
	struct twl_removed *next;
	int fd;
};

/* The calls under this lock are points of cancellation. Returns the state for unlock(). */
static int lock(struct tickwheel *tw)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&tw->process->follow_lock);
	return state;
}

static void unlock(struct tickwheel *tw, int state)
{
	pthread_mutex_unlock(&tw->process->follow_lock);
	pthread_setcancelstate(state, NULL);
}

static bool is_removed(struct tickwheel *tw)
{
	struct pollfd wheel = { .fd = tw->fd };

	if (tw->served)
		return twl_served_is_removed(tw);
	return poll(&wheel, 1, 0) > 0 && (wheel.revents & POLLHUP);
}

static bool is_same_file(int fd, int other_fd)
{
	struct stat one, other;

	return !fstat(fd, &one) && !fstat(other_fd, &other) && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

static bool has_runs(int fd)
{
	struct tickwheel_job_info info;

	return ioctl(fd, TICKWHEEL_IOC_JOB_INFO, &info) || info.running;
}

static void forget(struct twl_removed **link)
{
	struct twl_removed *removed = *link;

	*link = removed->next;
	close(removed->fd);
	free(removed);
}

static void forget_finished(struct twl_jobs *jobs)
{
	for (struct twl_removed **link = &jobs->removed; *link;) {
		if (has_runs((*link)->fd))
			link = &(*link)->next;
		else
			forget(link);
	}
}

static int keep_for_runs(struct twl_jobs *jobs)
{
	struct twl_removed *removed = malloc(sizeof(*removed));
	int fd = removed ? fcntl(jobs->tw.fd, F_DUPFD_CLOEXEC, 0) : -1, err = -errno;

	if (fd < 0) {
		free(removed);
		return err;
	}
	*removed = (struct twl_removed) { jobs->removed, fd };
	jobs->removed = removed;
	return 0;
}

static int change_over(struct tickwheel *tw, const struct tickwheel *fresh)
{
	struct twl_jobs *jobs = twl_jobs_of(tw);
	int err = 0;

	if (tw->served && fresh->served)
		return twl_served_change_over(tw, fresh);
	if (tw->served || fresh->served || is_same_file(tw->fd, fresh->fd))
		return -EIDRM;
	forget_finished(jobs);
	if (__atomic_load_n(&jobs->is_worker, __ATOMIC_RELAXED) && has_runs(tw->fd))
		err = keep_for_runs(jobs);
	if (err)
		return err;
	if (dup3(fresh->fd, tw->fd, O_CLOEXEC) < 0)
		return -errno;
	__atomic_store_n(&tw->clock, fresh->clock, __ATOMIC_RELAXED);
	return 0;
}

static int reopen(struct tickwheel *tw, enum twl_purpose purpose)
{
	const struct twl_origin *origin = tw->origin;
	int oflag = origin->oflag & ~(purpose == TWL_TO_PUT ? O_EXCL : O_EXCL | O_CREAT);
	uint64_t now = twl_clock_read(CLOCK_MONOTONIC);
	struct twl_jobs *jobs = twl_jobs_of(tw);
	struct tickwheel *fresh;
	int err = tickwheel_open_path(origin->path, oflag, origin->mode, &origin->config, &fresh);

	jobs->denied_ns = err == -EACCES ? jobs->denied_ns ?: now : 0;
	if (err == -EACCES && purpose == TWL_TO_TAKE && now - jobs->denied_ns < SHARING_NS)
		return -ENOENT;
	if (err == -ENODEV && tw->served)
		return purpose == TWL_TO_TAKE ? -ENOENT : -ENOTCONN;
	if (err)
		return err;
	err = change_over(tw, fresh);
	tickwheel_close(fresh);
	return err;
}

/* Returns 0 if the handle's wheel is not removed, or no longer is; -ENOENT if the path is away. */
int twl_follow(struct tickwheel *tw, enum twl_purpose purpose)
{
	int state = lock(tw), err = is_removed(tw) ? reopen(tw, purpose) : 0;

	unlock(tw, state);
	return err;
}

/* The handle's wheel does not know a token. Try it on the wheels that were left behind. */
int twl_follow_end_run(struct tickwheel *tw, unsigned long request, void *arg)
{
	struct twl_jobs *jobs = twl_jobs_of(tw);
	int state = lock(tw), ret = -ESTALE;

	for (struct twl_removed *old = jobs->removed; old && ret == -ESTALE; old = old->next) {
		ret = ioctl(old->fd, request, arg);
		ret = ret < 0 ? -errno : ret;
	}
	forget_finished(jobs);
	unlock(tw, state);
	return ret;
}

void twl_follow_release(struct tickwheel *tw)
{
	while (twl_jobs_of(tw)->removed)
		forget(&twl_jobs_of(tw)->removed);
}
