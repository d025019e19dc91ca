// SPDX-License-Identifier: GPL-2.0
/*
 * The 32-bit half of compat.c. It makes a keyed wheel of its standard input,
 * uses every call on it, and leaves the last key set.
 */
#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "compat.h"
#include "protocol.h"

static_assert(sizeof(long) == 4, "this must be a 32-bit program");

int main(void)
{
	struct tickwheel_setup setup = { .flags = TICKWHEEL_KEYED | TICKWHEEL_CLOCK_MANUAL };
	struct tickwheel_advance advance = { .ns = COMPAT_DEADLINE / 2 };
	struct tickwheel_name name = { "32 bits" };
	struct tickwheel_timer timer;
	struct tickwheel_list list = { .timers = (uintptr_t)&timer, .count = 1 };
	struct tickwheel_ticket tickets[2];
	struct tickwheel_info info;
	struct keyed wheel;

	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_NAME, &name) == 0);
	assert(ioctl(STDIN_FILENO, TICKWHEEL_IOC_SETUP, &setup) == 0);
	assert(keyed_map(&wheel, STDIN_FILENO));
	assert(!keyed_set(&wheel, TICKWHEEL_DEFAULT_TIMERS - 1, COMPAT_DEADLINE / 2));
	assert(!keyed_set(&wheel, 0, 1) && keyed_clear(&wheel, 0));
	assert(ioctl(wheel.fd, TICKWHEEL_IOC_RING, 0) == 0);
	assert(ioctl(wheel.fd, TICKWHEEL_IOC_TRIM, 0) == 0);
	assert(ioctl(wheel.fd, TICKWHEEL_IOC_RESCAN, 0) == 0);
	assert(ioctl(wheel.fd, TICKWHEEL_IOC_ADVANCE, &advance) == 0);

	assert(read(wheel.fd, tickets, sizeof(tickets)) == sizeof(*tickets));
	assert(tickets->deadline_ns == COMPAT_DEADLINE / 2);
	assert(keyed_claim(&wheel, *tickets, COMPAT_DEADLINE));

	assert(ioctl(wheel.fd, TICKWHEEL_IOC_LIST, &list) == 1);
	assert(timer.id == tickets->key && timer.deadline_ns == COMPAT_DEADLINE);
	assert(ioctl(wheel.fd, TICKWHEEL_IOC_INFO, &info) == 0);
	assert(info.rings == 1 && !strcmp(info.name, name.name));
	return 0;
}
