// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "fixture.h"

struct sabotage sabotage;
_Atomic unsigned long ioctl_calls;

int __wrap_ioctl(int fd, unsigned long request, void *arg)
{
	int ret = __real_ioctl(fd, request, arg);

	ioctl_calls++;
	if (!ret && request == TICKWHEEL_IOC_INFO && sabotage.map_size)
		((struct tickwheel_info *)arg)->map_size = sabotage.map_size;
	return ret;
}

void *__wrap_calloc(size_t count, size_t size)
{
	return sabotage.no_memory ? NULL : __real_calloc(count, size);
}

int __wrap_madvise(void *address, size_t size, int advice)
{
	return sabotage.no_madvise ? -1 : __real_madvise(address, size, advice);
}

struct tickwheel *handle_open_with(struct tickwheel_config config)
{
	struct tickwheel *tw;
	int err;

	config.size = sizeof(config);
	err = tickwheel_open(&config, &tw);
	sabotage = (struct sabotage) { 0 };
	assert_int_equal(err, 0);
	/* The raw helpers need this; the library must not. */
	assert_ok(fcntl(tickwheel_fd(tw), F_SETFL, O_NONBLOCK));
	return tw;
}

uint64_t handle_add(struct tickwheel *tw, uint64_t delay)
{
	uint64_t id;

	assert_int_equal(tickwheel_add(tw, delay, 0, 0, 0, &id), 0);
	return id;
}

void handle_advance(struct tickwheel *tw, uint64_t ns)
{
	assert_int_equal(tickwheel_advance(tw, ns, 0), 0);
}

/* Asks the kernel directly, so that the library does not vouch for itself. */
uint64_t handle_deadline(struct tickwheel *tw, uint64_t id)
{
	return wheel_query(tickwheel_fd(tw), id).deadline_ns;
}
