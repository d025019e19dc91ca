// SPDX-License-Identifier: GPL-2.0
/*
 * A served wheel, which is a local wheel of the library with many workers. It has a timer only
 * while someone waits for it. Otherwise the next call finds what has come due.
 */
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "jobs/local.h"
#include "serve/server.h"
#include "util/fail.h"
#include "util/memory.h"

/* These are the defaults of a mount and of the module. */
#define MOST_WHEELS	1024
#define MOST_TIMERS	(4 * TICKWHEEL_DEFAULT_TIMERS)

struct list server_wheels = { &server_wheels, &server_wheels };

static struct tw_quota quota;
static unsigned int wheel_count;
static bool has_limits;

void wheels_set_limits(uint64_t bytes)
{
	quota.limit = bytes;
	has_limits = true;
}

static struct tw_jobs *jobs_of(const struct wheel *wheel)
{
	return &twl_local_jobs_of(wheel->handle)->jobs;
}

struct wheel *wheel_of(struct tickwheel *handle)
{
	return twl_local_jobs_of(handle)->host;
}

static void on_timer(struct source *source, bool has_hung_up __always_unused)
{
	struct wheel *wheel = OWNER(source, struct wheel, timer);
	uint64_t expiries;

	if (read(source->fd, &expiries, sizeof(expiries)) < 0)
		return;
	wheel->timer_ns = TICKWHEEL_NEVER;
	twl_local_read_clock(wheel->handle);
	wheel_settle(wheel);
}

static int open_handle(struct tickwheel_setup setup, struct tickwheel **handle, uint64_t *reserved)
{
	struct tickwheel_info info;
	int err;

	if (!twl_kind_find(setup.flags))
		return -EINVAL;
	if (twl_kind_find(setup.flags) != &twl_jobs_kind)
		return -EOPNOTSUPP;
	if (has_limits && setup.max_timers > MOST_TIMERS)
		return -EPERM;
	err = twl_local_open_for_server(setup, handle);
	if (err)
		return err;
	tickwheel_get_info(*handle, &info);
	*reserved = info.memory_bytes;
	if (tw_quota_take(&quota, *reserved))
		return 0;
	tickwheel_close(*handle);
	return -ENOSPC;
}

/* The wheel has one hold, which is its file's. It counts as removed until it is given that file. */
int wheel_create(struct tickwheel_setup setup, struct wheel **out)
{
	struct wheel *wheel, made = { .holders = 1, .path_fd = -1, .timer_ns = TICKWHEEL_NEVER };
	int err;

	if ((has_limits && wheel_count >= MOST_WHEELS) || !descriptors_reserve())
		return -ENOSPC;
	err = open_handle(setup, &made.handle, &made.reserved);
	if (err) {
		descriptors_release();
		return err;
	}
	wheel = must_have(malloc(sizeof(*wheel)));
	*wheel = made;
	wheel->timer = (struct source){ on_timer, -1, false };
	list_init(&wheel->in_server);
	list_init(&wheel->takers);
	list_init(&wheel->watchers);
	list_init(&wheel->in_dirty);
	list_init(&wheel->in_round);
	twl_local_jobs_of(wheel->handle)->host = wheel;
	jobs_of(wheel)->wheel.quota = &quota;
	wheel_count++;
	*out = wheel;
	return 0;
}

struct wheel *wheel_hold(struct wheel *wheel)
{
	wheel->holders++;
	return wheel;
}

void wheel_release(struct wheel *wheel)
{
	if (--wheel->holders)
		return;
	source_close(&wheel->timer);
	tickwheel_close(wheel->handle);
	tw_quota_give(&quota, wheel->reserved);
	descriptors_release();
	wheel_count--;
	free(wheel);
}

struct wheel *wheel_long_gone(void)
{
	struct tickwheel_setup setup = { .flags = TICKWHEEL_JOBS | TICKWHEEL_CLOCK_REALTIME };
	static struct wheel *wheel;

	if (!wheel && wheel_create(setup, &wheel))
		must_have(NULL);
	return wheel;
}

int wheel_call(struct wheel *wheel, unsigned int command, void *arg)
{
	return twl_call(wheel->handle, command, arg);
}

bool wheel_result_needs_disk(int result)
{
	return tw_result_needs_disk(result);
}

/* As on a mount, its jobs are cancelled at once, and its runs can still be ended. */
void wheel_remove(struct wheel *wheel)
{
	u32 index = U32_MAX;

	close(wheel->path_fd);
	wheel->path_fd = -1;
	feed_remove(wheel);
	list_remove(&wheel->in_server);
	while (tw_feed_stop(jobs_of(wheel)))
		;
	while (index)
		index = tw_jobs_cancel_slice(jobs_of(wheel), index);
	wheel_call(wheel, TICKWHEEL_IOC_TRIM, NULL);
	wheel_settle(wheel);
	wheel_release(wheel);
}

int wheel_take(struct wheel *wheel, struct twl_worker *worker, uint64_t lease_ns,
	       struct tickwheel_job *job)
{
	struct tickwheel_job_take take = { .job = (uintptr_t)job, .lease_ns = lease_ns };

	twl_local_jobs_of(wheel->handle)->taker = worker;
	return wheel_call(wheel, TICKWHEEL_IOC_JOB_TAKE, &take);
}

void wheel_get_info(struct wheel *wheel, struct tickwheel_info *info)
{
	tickwheel_get_info(wheel->handle, info);
	info->features = TICKWHEEL_FEATURE_FILE | TICKWHEEL_FEATURE_SERVED |
			 TICKWHEEL_FEATURE_TRIM | tw_jobs_kind.features;
	memset(info->name, 0, sizeof(info->name));
	memcpy(info->name, wheel->name, strnlen(wheel->name, sizeof(info->name) - 1));
}

struct twl_worker *wheel_new_worker(pid_t pid)
{
	struct twl_worker *worker = must_have(calloc(1, sizeof(*worker)));

	worker->pid = pid;
	return worker;
}

bool wheel_worker_has_runs(const struct twl_worker *worker)
{
	return worker->worker.runs;
}

/* The runs end at once, so that no client can make dead workers pile up. */
void wheel_abandon(struct wheel *wheel, struct twl_worker *worker, uint32_t cause)
{
	struct tw_jobs *jobs = jobs_of(wheel);

	twl_local_read_clock(wheel->handle);
	tw_jobs_abandon(jobs, &worker->worker, cause, tw_lease_now(jobs));
	while (jobs->gone)
		twl_local_run(&jobs->wheel, false);
	wheel_settle(wheel);
}

bool wheel_is_readable(const struct wheel *wheel)
{
	return wheel_is_removed(wheel) || jobs_of(wheel)->wheel.due;
}

static bool has_waiters(const struct wheel *wheel)
{
	return !list_is_empty(&wheel->takers) || !list_is_empty(&wheel->watchers);
}

/* The timer is only ever brought forward, so that most calls make no system call. */
void wheel_set_timer(struct wheel *wheel)
{
	const struct tw_wheel *core = &jobs_of(wheel)->wheel;
	u64 tick = tw_wheel_next_tick(core, true), ns;
	struct itimerspec when = { 0 };

	if (!has_waiters(wheel) || tick == TW_NO_TICK || wheel_is_removed(wheel))
		return;
	ns = tick <= core->tick ? AT_ONCE : tw_tick_start(&core->geo, tick);
	if (ns >= wheel->timer_ns || (ns != AT_ONCE && (core->flags & TICKWHEEL_CLOCK_MANUAL)))
		return;
	if (wheel->timer.fd < 0) {
		int fd = timerfd_create(tw_clock_id(core->flags), TFD_CLOEXEC | TFD_NONBLOCK);

		must(fd < 0 ? -errno : source_add(&wheel->timer, fd), "make a timer");
	}
	when.it_value.tv_sec = min_t(u64, ns / NSEC_PER_SEC,
				     sizeof(time_t) < 8 ? INT32_MAX : INT64_MAX);
	when.it_value.tv_nsec = ns % NSEC_PER_SEC;
	timerfd_settime(wheel->timer.fd, TFD_TIMER_ABSTIME, &when, NULL);
	wheel->timer_ns = ns;
}

static struct connection *first_in(const struct list *queue)
{
	return OWNER(queue->next, struct connection, in_queue);
}

void wheel_settle(struct wheel *wheel)
{
	struct tw_wheel *core = &jobs_of(wheel)->wheel;

	if (!has_waiters(wheel))
		return;
	if (!core->due && tw_wheel_has_work(core))
		twl_local_run(core, true);
	while (wheel_is_readable(wheel) && !list_is_empty(&wheel->takers) &&
	       request_try_take(first_in(&wheel->takers)))
		;
	while (wheel_is_readable(wheel) && !list_is_empty(&wheel->watchers)) {
		struct connection *watcher = first_in(&wheel->watchers);

		list_remove(&watcher->in_queue);
		if (send(watcher->source.fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
			connection_drop(watcher);
	}
	wheel_set_timer(wheel);
}
