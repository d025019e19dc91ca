// SPDX-License-Identifier: MIT
/*
 * This process as a wheel's home: the module's own core, behind a mutex. Nothing
 * runs between calls. A timerfd turns readable when the core next has work, and
 * the read that follows does it.
 */
#include <malloc.h>
#include <poll.h>
#include <sys/timerfd.h>

#include "../../../module/core/all.c"
#include "keys/keys.h"

/* A time that has passed on every clock. 0 would disarm the timerfd. */
#define AT_ONCE		1

/* Operations whose cache misses overlap. */
#define OPS_CHUNK	64U

struct twl_local {
	unsigned long rings;
	pthread_mutex_t lock;	/* guards all below */
	uint64_t armed;		/* what the timerfd is set for, unless a ring has come since */
	struct tw_label label;
	struct tw_wheel wheel;
};

static void set_timerfd(int fd, uint64_t ns)
{
	struct itimerspec when = { 0 };

	if (ns < TICKWHEEL_NEVER) {
		/* A 32-bit time_t ends early. Waking then is only bookkeeping. */
		when.it_value.tv_sec = min_t(u64, ns / NSEC_PER_SEC,
					     sizeof(time_t) < 8 ? INT32_MAX : INT64_MAX);
		when.it_value.tv_nsec = ns % NSEC_PER_SEC;
	}
	timerfd_settime(fd, TFD_TIMER_ABSTIME, &when, NULL);
}

/* Even a timer in the past takes an interrupt to fire, and the caller may poll at once. */
static void await_timerfd(int fd)
{
	struct pollfd timer = { .fd = fd, .events = POLLIN };
	int state;

	/* The wheel's lock is held. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	while (poll(&timer, 1, -1) < 0 && errno == EINTR)
		;
	pthread_setcancelstate(state, NULL);
}

/* Returns as tw_wheel_set_time(). */
static bool read_clock(struct tickwheel *tw)
{
	struct tw_wheel *wheel = &tw->local->wheel;
	bool on_time = tw_wheel_set_time(wheel, tickwheel_now(tw));

	if (wheel->due)
		wheel->rested_until = wheel->now;
	return on_time;
}

/* Returns true if more may be left. */
static bool run(struct tw_wheel *wheel, bool ahead)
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
 * Set the timerfd for the wheel's next work. Unless it is set @afresh, which also
 * makes it unreadable, it is only brought forward, and most calls leave it alone.
 */
static void settle(struct tickwheel *tw, bool afresh)
{
	struct twl_local *local = tw->local;
	struct tw_wheel *wheel = &local->wheel;
	unsigned long rings = __atomic_load_n(&local->rings, __ATOMIC_SEQ_CST);
	uint64_t when;

	if (tw->key_header)
		tw_keys_publish(wheel);
	afresh |= wheel->readable && !wheel->due;
	tw_wheel_turn_readable(wheel);
	when = next_wake(wheel);
	if (!afresh && when >= local->armed)
		return;

	set_timerfd(tw->fd, when);
	/* We may have undone a ring that came meanwhile. */
	if (rings != __atomic_load_n(&local->rings, __ATOMIC_SEQ_CST)) {
		when = AT_ONCE;
		set_timerfd(tw->fd, when);
	}
	local->armed = when;
	if (wheel->due)
		await_timerfd(tw->fd);
}

/* It takes no lock, so the look itself is left to the next read. */
static void local_ring(struct tickwheel *tw)
{
	if (twl_is_orphan(tw))
		return;
	__atomic_store_n(&tw->key_header->quiet_ns, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&tw->key_header->next_look_ns, 0, __ATOMIC_SEQ_CST);
	/* Either settle() sees this change, or the cleared promise sends it to our marks. */
	__atomic_add_fetch(&tw->local->rings, 1, __ATOMIC_SEQ_CST);
	set_timerfd(tw->fd, AT_ONCE);
}

static int local_read(struct tickwheel *tw, void *records, size_t count, size_t size)
{
	struct twl_local *local = tw->local;
	struct tw_wheel *wheel = &local->wheel;
	bool first = true, drained;
	size_t done = 0;

	if (twl_is_orphan(tw))
		return -ECHILD;
	pthread_mutex_lock(&local->lock);
	read_clock(tw);
	wheel->stats.expiries += local->armed != AT_ONCE && local->armed <= wheel->now;

	do {
		u32 room = min_t(size_t, count - done, tw_wheel_chunk(wheel));
		struct tw_slice slice = tw_wheel_gather(wheel, room, first);

		tw_wheel_account(wheel, &slice);
		room = tw_wheel_offer(wheel, room, 0);
		memcpy((char *)records + done * size, tw_wheel_records(wheel), room * size);
		tw_wheel_accept(wheel, room, 0);
		done += room;
		first = false;
	} while (done < count && (wheel->due || (!done && tw_wheel_behind(wheel))));

	drained = !wheel->due;
	if (tw_wheel_has_work(wheel))
		run(wheel, true);
	settle(tw, drained);
	pthread_mutex_unlock(&local->lock);
	return done;
}

static int submit(struct tickwheel *tw, struct tickwheel_op *ops, u32 count)
{
	struct tw_wheel *wheel = &tw->local->wheel;
	bool starved = false;

	while (!read_clock(tw))
		run(wheel, false);
	for (u32 done = 0, ran; done < count; done += ran) {
		u32 chunk = min(count - done, OPS_CHUNK);

		ran = tw_wheel_submit(wheel, ops + done, chunk, 0, starved);
		if (ran < chunk && tw_table_grow(&wheel->table))
			starved = true;
		if (unlikely(tw_wheel_lagging(wheel)))
			run(wheel, false);
	}
	settle(tw, false);
	return count;
}

/* No fault tells us which lines were touched, but each was marked when it was first set. */
static void find_used_lines(struct tw_wheel *wheel)
{
	struct tw_lines *lines = &wheel->keys.lines;

	if (tw_wheel_keyed(wheel))
		lines->used = tw_marks_reach(&lines->marks, &lines->map);
}

static int get_info(struct tickwheel *tw, struct tickwheel_info *info)
{
	struct twl_local *local = tw->local;

	read_clock(tw);
	tw_wheel_info(&local->wheel, info);
	info->features = TICKWHEEL_FEATURE_KEYED | TICKWHEEL_FEATURE_TRIM | TICKWHEEL_FEATURE_NAME;
	info->now_ns = tickwheel_now(tw);
	info->memory_bytes += sizeof(*local);
	info->rings = __atomic_load_n(&local->rings, __ATOMIC_RELAXED);
	return 0;
}

static int list(struct tickwheel *tw, struct tickwheel_list *arg)
{
	struct tickwheel_timer *timers = (void *)(uintptr_t)arg->timers;
	struct tw_wheel *wheel = &tw->local->wheel;
	u32 done = 0;

	if (tw_list_check(arg))
		return -EINVAL;
	read_clock(tw);
	find_used_lines(wheel);
	while (done < arg->count && !tw_wheel_list_done(wheel, arg->cursor))
		done += tw_wheel_list(wheel, &arg->cursor, timers + done, arg->count - done);
	return done;
}

static int finish(struct tickwheel *tw)
{
	while (run(&tw->local->wheel, true))
		;
	settle(tw, true);
	return 0;
}

static int rescan(struct tickwheel *tw)
{
	read_clock(tw);
	find_used_lines(&tw->local->wheel);
	tw_keys_rescan(&tw->local->wheel);
	return finish(tw);
}

static void trim_keys(struct tw_wheel *wheel)
{
	struct tw_lines *lines = &wheel->keys.lines;
	u32 shelf;

	find_used_lines(wheel);
	for (shelf = 0; shelf * TW_SHELF_LINES < lines->used; shelf++)
		tw_lines_trim(lines, &wheel->buckets, shelf, U32_MAX);
	area_release_from(&lines->map, tw_lines_offset(lines, shelf * TW_SHELF_LINES));
	area_release_from(&lines->links, (u64)shelf * TW_PAGE_SIZE);
}

static void trim_ids(struct tw_table *table)
{
	tw_table_trim_begin(table);
	while (table->trim_at) {
		struct tw_spare spares[2];

		for (u32 count = tw_table_trim_step(table, spares); count;)
			tw_page_free(spares[--count].page);
	}
#ifdef __GLIBC__
	/* It keeps small blocks for itself unless it is asked. */
	malloc_trim(0);
#endif
}

static int dispatch(struct tickwheel *tw, unsigned long request, void *arg)
{
	struct tw_wheel *wheel = &tw->local->wheel;
	struct tickwheel_batch *batch = arg;
	struct tickwheel_op *op = arg;

	switch (request) {
	case TICKWHEEL_IOC_OP:
		if (tw_wheel_keyed(wheel))
			return -EOPNOTSUPP;
		submit(tw, op, 1);
		return op->result;
	case TICKWHEEL_IOC_BATCH:
		if (tw_wheel_keyed(wheel))
			return -EOPNOTSUPP;
		return submit(tw, (void *)(uintptr_t)batch->ops, batch->count);
	case TICKWHEEL_IOC_INFO:
		return get_info(tw, arg);
	case TICKWHEEL_IOC_LIST:
		return list(tw, arg);
	case TICKWHEEL_IOC_ADVANCE:
		return tw_wheel_advance(wheel, arg) ?: finish(tw);
	case TICKWHEEL_IOC_RESCAN:
		return rescan(tw);
	case TICKWHEEL_IOC_TRIM:
		if (tw_wheel_keyed(wheel))
			trim_keys(wheel);
		else
			trim_ids(&wheel->table);
		return 0;
	default:
		return -ENOTTY;
	}
}

static int local_call(struct tickwheel *tw, unsigned long request, void *arg)
{
	int ret;

	if (twl_is_orphan(tw))
		return -ECHILD;
	pthread_mutex_lock(&tw->local->lock);
	ret = dispatch(tw, request, arg);
	pthread_mutex_unlock(&tw->local->lock);
	return ret;
}

static void local_release(struct tickwheel *tw)
{
	struct twl_local *local = tw->local;

	/* If it is held, we were forked in another thread's call and the wheel is half changed. */
	if (pthread_mutex_trylock(&local->lock))
		return;
	tw_wheel_destroy(&local->wheel);
	pthread_mutex_unlock(&local->lock);
	pthread_mutex_destroy(&local->lock);
	free(local);
}

static const struct twl_home local_home = {
	.call = local_call,
	.read = local_read,
	.ring = local_ring,
	.release = local_release,
};

/* A process has no administrator, so only the ABI limits a set-up. */
static int resolve(struct tickwheel_setup *setup)
{
	return tw_setup_resolve(setup, TICKWHEEL_MIN_TICK_NS, TICKWHEEL_MAX_TIMERS);
}

int twl_setup_check(struct tickwheel_setup setup)
{
	return resolve(&setup);
}

/* On failure the caller releases the handle, which then has no descriptor. */
int twl_local_open(struct tickwheel *tw, struct tickwheel_setup setup, const char *name)
{
	static unsigned int last_serial;
	struct twl_local *local;
	struct tw_wheel *wheel;
	int err = resolve(&setup);

	if (err)
		return err;
	local = calloc(1, sizeof(*local));
	if (!local)
		return -ENOMEM;
	wheel = &local->wheel;
	local->label.serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
	strcpy(local->label.name, name);
	local->armed = TICKWHEEL_NEVER;
	/* The seed only keeps one wheel's ids from passing for another's. */
	err = tw_wheel_init(wheel, &setup, &local->label,
			    twl_clock_read(CLOCK_MONOTONIC) * 0x9e3779b97f4a7c15ULL >> 32);
	if (err) {
		free(local);
		return err;
	}

	pthread_mutex_init(&local->lock, NULL);
	tw->local = local;
	tw->home = &local_home;
	tw->clock = setup.flags & TW_CLOCK_FLAGS;
	tw->manual_ns = tw_wheel_manual_clock(wheel);
	if (tw_wheel_keyed(wheel))
		twl_keys_attach(tw, wheel->keys.lines.header, tw_lines_map_size(&wheel->keys.lines),
				wheel->max_timers);
	twl_clock_set_offset(tw, 0);

	tw->fd = timerfd_create(twl_clock_id(tw->clock), TFD_CLOEXEC | TFD_NONBLOCK);
	return tw->fd < 0 ? -errno : 0;
}
