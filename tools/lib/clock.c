// SPDX-License-Identifier: MIT
/* Reading and moving a wheel's clock. */
#include "handle.h"

uint64_t twl_clock_read(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static uint64_t manual_now(struct tickwheel *tw)
{
	struct tickwheel_info info;

	if (tw->header)
		return __atomic_load_n(&tw->header->manual_ns, __ATOMIC_ACQUIRE);
	return tickwheel_get_info(tw, &info) ? 0 : info.now_ns;
}

uint64_t tickwheel_now(struct tickwheel *tw)
{
	switch (tw->clock) {
	case TICKWHEEL_CLOCK_MANUAL:
		return manual_now(tw);
	case TICKWHEEL_CLOCK_BOOTTIME:
		return twl_clock_read(CLOCK_BOOTTIME);
	case TICKWHEEL_CLOCK_REALTIME:
		return twl_clock_read(CLOCK_REALTIME);
	default:
		return twl_clock_read(CLOCK_MONOTONIC);
	}
}

int tickwheel_advance(struct tickwheel *tw, uint64_t ns, unsigned int flags)
{
	struct tickwheel_advance advance = { .ns = ns, .flags = flags };

	return twl_ioctl(tw->fd, TICKWHEEL_IOC_ADVANCE, &advance);
}
