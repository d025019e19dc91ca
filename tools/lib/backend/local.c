// SPDX-License-Identifier: MIT
/*
 * The local backend: runs the module's own core in this process, behind a mutex. Nothing
 * runs between calls. A timerfd turns readable when the core next has work, and the read
 * that follows does that work.
 */
#include <poll.h>
#include <sys/random.h>
#include <sys/timerfd.h>

#include "../../../module/core/read.h"
#include "local.h"

/* Set the timerfd for @ns. A failure is also kept for the next wait. This is async-signal-safe. */
static int set_timerfd(struct tickwheel *tw, uint64_t ns)
{
	struct itimerspec when = { 0 };

	if (ns < TICKWHEEL_NEVER) {
		/* A 32-bit time_t ends before @ns may. Waking early only costs an empty read. */
		when.it_value.tv_sec = min_t(u64, ns / NSEC_PER_SEC,
					     sizeof(time_t) < 8 ? INT32_MAX : INT64_MAX);
		when.it_value.tv_nsec = ns % NSEC_PER_SEC;
	}
	if (!timerfd_settime(tw->fd, TFD_TIMER_ABSTIME, &when, NULL))
		return 0;
	__atomic_store_n(&tw->local->error, -errno, __ATOMIC_RELAXED);
	return -errno;
}

/*
 * Wait until the timerfd is readable. Even a timer in the past takes an interrupt to fire,
 * and our caller may poll the descriptor at once.
 */
static void await_timerfd(int fd)
{
	struct pollfd timer = { .fd = fd, .events = POLLIN };
	int state;

	/* We hold the wheel's lock, so the thread must not be cancelled here. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	while (poll(&timer, 1, -1) < 0 && errno == EINTR)
		;
	pthread_setcancelstate(state, NULL);
}

/* The monotonic clock is read first, so that the time between the two ends no lease early. */
static uint64_t read_real_time_and_epoch(struct tw_wheel *wheel)
{
	uint64_t monotonic = twl_clock_read(CLOCK_MONOTONIC), real = twl_clock_read(CLOCK_REALTIME);

	wheel->epoch = real - monotonic;
	return real;
}

static uint64_t read_clock(struct tickwheel *tw, struct tw_wheel *wheel)
{
	if (tw->clock == TICKWHEEL_CLOCK_REALTIME && wheel->kind->needs_epoch)
		return read_real_time_and_epoch(wheel);
	return tw->clock == TICKWHEEL_CLOCK_MANUAL ? wheel->now : tickwheel_now(tw);
}

bool twl_local_read_clock(struct tickwheel *tw)
{
	struct tw_wheel *wheel = tw->local->wheel;
	bool on_time = tw_wheel_set_time(wheel, read_clock(tw, wheel));

	tw_wheel_excuse_backpressure(wheel);
	return on_time;
}

bool twl_local_run(struct tw_wheel *wheel, bool ahead)
{
	struct tw_slice slice = tw_wheel_run(wheel, ahead);

	tw_wheel_account(wheel, &slice);
	return tw_slice_full(slice);
}

static uint64_t next_wake(const struct tw_wheel *wheel)
{
	uint64_t next = wheel->due ? 0 : tw_wheel_next_tick(wheel, true);

	if (next <= wheel->tick)
		return AT_ONCE;
	if (next == TW_NO_TICK || (wheel->flags & TICKWHEEL_CLOCK_MANUAL))
		return TICKWHEEL_NEVER;
	return tw_tick_start(&wheel->geo, next);
}

/*
 * Publish the wheel's state, and set the timerfd for its next work. With @afresh the timerfd
 * is always set, which also makes it unreadable. Otherwise it is only ever brought forward,
 * so that most calls make no system call.
 */
void twl_local_publish_and_arm(struct tickwheel *tw, bool afresh)
{
	struct twl_local *local = tw->local;
	struct tw_wheel *wheel = local->wheel;
	unsigned long kicks = __atomic_load_n(&local->kicks, __ATOMIC_SEQ_CST);
	uint64_t when;

	afresh |= wheel->readable && !wheel->due;
	tw_wheel_publish(wheel);
	if (tw->driven)
		return;
	when = next_wake(wheel);
	if (!afresh && when >= local->armed)
		return;

	if (set_timerfd(tw, when))
		return;
	/* We may have undone a kick that came meanwhile. */
	if (kicks != __atomic_load_n(&local->kicks, __ATOMIC_SEQ_CST)) {
		when = AT_ONCE;
		if (set_timerfd(tw, when))
			return;
	}
	local->armed = when;
	if (wheel->due)
		await_timerfd(tw->fd);
}

int twl_local_finish(struct tickwheel *tw)
{
	while (twl_local_run(tw->local->wheel, true))
		;
	twl_local_publish_and_arm(tw, true);
	return 0;
}

/*
 * A kick may come from a signal handler, so it takes no lock and leaves the scan to the next
 * read.
 */
static int local_kick(struct tickwheel *tw)
{
	if (twl_is_forked_copy(tw))
		return 0;
	/*
	 * Either twl_local_publish_and_arm() sees this count change, or the wheel sees the marks
	 * that the caller wrote.
	 */
	__atomic_add_fetch(&tw->local->kicks, 1, __ATOMIC_SEQ_CST);
	return tw->driven ? 0 : set_timerfd(tw, AT_ONCE);
}

struct read_call {
	struct tw_wheel *wheel;
	char *to;
};

static void read_account(void *context, const struct tw_slice *slice)
{
	struct read_call *call = context;

	tw_wheel_account(call->wheel, slice);
}

static u32 read_copy(void *context, u32 count)
{
	struct read_call *call = context;

	call->to = mempcpy(call->to, call->wheel->records, count * call->wheel->kind->record_size);
	return count;
}

static int local_read(struct tickwheel *tw, void *records, size_t count,
		      size_t size __always_unused)
{
	struct twl_local *local = tw->local;
	struct tw_wheel *wheel = local->wheel;
	struct read_call call = { wheel, records };
	struct tw_read read = { .room = count };
	bool drained;

	if (twl_is_forked_copy(tw))
		return -ECHILD;
	twl_local_lock(local);
	if (tw->kind->local_catch_up)
		tw->kind->local_catch_up(tw);
	twl_local_read_clock(tw);
	twl_local_count_expiry(local);
	while (tw_read_chunk(wheel, &read, (struct tw_reader) { read_account, read_copy, &call }))
		;

	drained = !wheel->due;
	if (tw_wheel_has_work(wheel))
		twl_local_run(wheel, true);
	twl_local_publish_and_arm(tw, drained);
	twl_local_unlock(local);
	return (int)read.done ?: __atomic_load_n(&local->error, __ATOMIC_RELAXED);
}

static int get_info(struct tickwheel *tw, struct tickwheel_info *info)
{
	struct twl_local *local = tw->local;

	twl_local_read_clock(tw);
	tw_wheel_info(local->wheel, info);
	info->features = TICKWHEEL_FEATURE_TRIM | TICKWHEEL_FEATURE_NAME | twl_kind_features();
	/* After a step back the wheel may be ahead of its clock. */
	info->now_ns = tw->clock == TICKWHEEL_CLOCK_MANUAL ? local->wheel->now : tickwheel_now(tw);
	info->memory_bytes += sizeof(*local) + tw->kind->size;
	info->rings = __atomic_load_n(&local->kicks, __ATOMIC_RELAXED);
	return 0;
}

static int list(struct tickwheel *tw, struct tickwheel_list *arg)
{
	struct tickwheel_timer *timers = (void *)(uintptr_t)arg->timers;
	struct tw_wheel *wheel = tw->local->wheel;
	int err = tw_wheel_check_list(wheel, arg);
	u32 done = 0;

	if (err)
		return err;
	twl_local_read_clock(tw);
	while (done < arg->count && !tw_wheel_list_done(wheel, arg->cursor))
		done += wheel->kind->list(wheel, &arg->cursor, timers + done, arg->count - done);
	return done;
}

int twl_local_shared_call(struct tickwheel *tw, unsigned long request, void *arg)
{
	switch (request) {
	case TICKWHEEL_IOC_INFO:
		return get_info(tw, arg);
	case TICKWHEEL_IOC_LIST:
		return list(tw, arg);
	case TICKWHEEL_IOC_ADVANCE:
		return tw_wheel_advance(tw->local->wheel, arg) ?: twl_local_finish(tw);
	default:
		return -EOPNOTSUPP;
	}
}

static int local_call(struct tickwheel *tw, unsigned long request, void *arg)
{
	int ret;

	if (twl_is_forked_copy(tw))
		return -ECHILD;
	twl_local_lock(tw->local);
	ret = tw->kind->local_call(tw, request, arg);
	twl_local_unlock(tw->local);
	return ret;
}

static void local_release(struct tickwheel *tw)
{
	struct twl_local *local = tw->local;

	/*
	 * If the lock is held, fork() copied the wheel in the middle of another thread's call. It
	 * may be half changed, so we leak it.
	 */
	if (pthread_mutex_trylock(&local->lock))
		return;
	tw_wheel_destroy(local->wheel);
	free(local->wheel);
	pthread_mutex_unlock(&local->lock);
	pthread_mutex_destroy(&local->lock);
	free(local);
}

static const struct twl_backend local_backend = {
	.call = local_call,
	.read = local_read,
	.kick = local_kick,
	.release = local_release,
};

/* A process has no administrator, so only the ABI limits a set-up. */
static int resolve(struct tickwheel_setup *setup)
{
	return tw_setup_resolve(setup, twl_kind_find(setup->flags)->core, TICKWHEEL_MIN_TICK_NS,
				TICKWHEEL_MAX_TIMERS);
}

int twl_setup_check(struct tickwheel_setup setup)
{
	return resolve(&setup);
}

static int create(struct tickwheel *tw, const struct tickwheel_setup *setup, const char *name)
{
	static unsigned int last_serial;
	struct twl_local *local = calloc(1, sizeof(*local));
	struct tw_wheel *wheel = calloc(1, tw->kind->size);
	struct tw_seed seed = {};
	int err = -ENOMEM;

	/*
	 * If a sandbox refuses random bytes, the time still tells one wheel's ids from another's.
	 */
	if (!tw->driven && getrandom(&seed, sizeof(seed), GRND_NONBLOCK) != sizeof(seed))
		seed = (struct tw_seed) { { twl_clock_read(CLOCK_MONOTONIC), (uintptr_t)wheel } };
	if (local && wheel)
		err = tw_wheel_init(wheel, tw->kind->core, setup, &local->label, &seed);
	if (err) {
		free(wheel);
		free(local);
		return err;
	}

	local->label.serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
	strcpy(local->label.name, name);
	local->armed = TICKWHEEL_NEVER;
	local->wheel = wheel;
	pthread_mutex_init(&local->lock, NULL);
	tw->local = local;
	tw->backend = &local_backend;
	return 0;
}

static int open_local(struct tickwheel_setup setup, const char *name, bool for_server,
		      struct tickwheel **out)
{
	struct tickwheel *tw;
	int err = resolve(&setup) ?: twl_handle_new(setup.flags, setup.tick_ns, &tw);

	if (err)
		return err;
	err = create(tw, &setup, name);
	if (for_server) {
		tw->driven = true;
		close(tw->wake_fd);
		tw->wake_fd = -1;
	}
	if (!err && !tw->driven) {
		tw->fd = timerfd_create(tw_clock_id(tw->clock), TFD_CLOEXEC | TFD_NONBLOCK);
		err = tw->fd < 0 ? -errno : 0;
	}
	if (err) {
		twl_handle_free(tw);
		return err;
	}
	if (tw->kind->local_attach)
		tw->kind->local_attach(tw);
	twl_clock_set_offset(tw, 0);
	*out = tw;
	return 0;
}

/* Open a local wheel. The caller has checked that the flags of @setup select a kind. */
int twl_local_open(struct tickwheel_setup setup, const char *name, struct tickwheel **out)
{
	return open_local(setup, name, false, out);
}

/* The same for a wheel with no descriptor, as a server knows best when one needs a timer. */
int twl_local_open_for_server(struct tickwheel_setup setup, struct tickwheel **out)
{
	return open_local(setup, "", true, out);
}
