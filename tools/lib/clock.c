// SPDX-License-Identifier: MIT
/* Reads and moves a wheel's clock, and tracks this process's offset from host time. */
#include "handle.h"

uint64_t twl_clock_read(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void twl_clock_set_offset(struct tickwheel *tw, int64_t offset_ns)
{
	__atomic_store_n(&tw->process->offset_ns, offset_ns, __ATOMIC_RELAXED);
	if (tw->kind->set_offset)
		tw->kind->set_offset(tw, offset_ns);
	__atomic_store_n(&tw->process->own_offset, true, __ATOMIC_RELEASE);
}

static noinline int fetch_offset(struct tickwheel *tw)
{
	struct tickwheel_info info;
	int err, saved_errno = errno;

	err = tickwheel_get_info(tw, &info);
	errno = saved_errno;
	return err;
}

/*
 * Store this process's time minus host time. This makes a system call only the first time
 * after fork(), and is safe in a signal handler.
 */
int twl_clock_offset(struct tickwheel *tw, int64_t *offset_ns)
{
	bool known = __atomic_load_n(&tw->process->own_offset, __ATOMIC_ACQUIRE);
	int err = known ? 0 : fetch_offset(tw);

	*offset_ns = __atomic_load_n(&tw->process->offset_ns, __ATOMIC_RELAXED);
	return err;
}

static uint64_t manual_now(struct tickwheel *tw)
{
	struct tickwheel_info info;

	if (tw->manual_ns)
		return __atomic_load_n(tw->manual_ns, __ATOMIC_ACQUIRE);
	return tickwheel_get_info(tw, &info) ? 0 : info.now_ns;
}

uint64_t tickwheel_now(struct tickwheel *tw)
{
	unsigned int clock = __atomic_load_n(&tw->clock, __ATOMIC_RELAXED);

	if (clock == TICKWHEEL_CLOCK_MANUAL)
		return manual_now(tw);
	return twl_clock_read(tw_clock_id(clock));
}

int tickwheel_advance(struct tickwheel *tw, uint64_t ns, unsigned int flags)
{
	struct tickwheel_advance advance = { .ns = ns, .flags = flags };

	return twl_call(tw, TICKWHEEL_IOC_ADVANCE, &advance);
}
