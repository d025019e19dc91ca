// SPDX-License-Identifier: GPL-2.0
/*
 * This file counts the timers in each slot of a wheel.
 *
 * To reach another process's wheel, it borrows a copy of the descriptor with pidfd_getfd(). The
 * copy shares its open file with the owner, so this file only inspects and lists: it never reads,
 * maps or changes flags. It closes the copy at once, because the copy keeps the wheel alive.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inspect/occupancy.h"
#include "util/output.h"

#define CHUNK	1024

static int borrow(const struct wheel *wheel)
{
	int pidfd = syscall(SYS_pidfd_open, wheel->holders[0].pid, 0);
	struct wheel found;
	int fd;

	if (pidfd < 0)
		return -errno;
	fd = syscall(SYS_pidfd_getfd, pidfd, wheel->holders[0].fd, 0);
	if (fd < 0)
		fd = -errno;
	close(pidfd);

	/* The holder may have reused the descriptor for another file, which must get no ioctl. */
	if (fd >= 0 && (!procfs_read_own(fd, &found) || found.info.serial != wheel->info.serial)) {
		close(fd);
		return -EBADF;
	}
	return fd;
}

/* Ticks are counted in the host's time, so the offset of our time namespace is taken off. */
static uint64_t tick_at(const struct tickwheel_info *info, uint64_t ns)
{
	return (ns - info->offset_ns) / info->tick_ns;
}

static void lay_out(struct occupancy *occupancy, const struct tickwheel_info *info)
{
	uint64_t position = tick_at(info, info->now_ns), slot_ns = info->tick_ns;

	for (uint32_t i = 0; i < info->levels; i++) {
		occupancy->levels[i] = (struct level){
			.slot_ns = slot_ns,
			.cursor = position % info->slots,
			.slots = must_have(calloc(info->slots, sizeof(uint32_t))),
		};
		position /= info->slots;
		slot_ns = slot_ns > TICKWHEEL_NEVER / info->slots ? TICKWHEEL_NEVER :
								    slot_ns * info->slots;
	}
}

static void tally(struct occupancy *occupancy, const struct tickwheel_timer *timer)
{
	const struct tickwheel_status *status = &timer->status;

	occupancy->total++;
	if (status->state == TICKWHEEL_STATE_IDLE) {
		occupancy->idle++;
	} else if (status->state == TICKWHEEL_STATE_DUE) {
		occupancy->overdue++;
	} else if (timer->deadline_ns == TICKWHEEL_NEVER) {
		occupancy->never++;
	} else {
		occupancy->levels[status->level].slots[status->slot]++;
		occupancy->levels[status->level].timers++;
		occupancy->later_rounds += status->rounds > 0;
	}
}

static int measure(struct occupancy *occupancy, struct tickwheel_info *info, int fd)
{
	static struct tickwheel_timer timers[CHUNK];
	struct tickwheel_list list = { .timers = (uintptr_t)timers, .count = CHUNK };
	int count;

	if (ioctl(fd, TICKWHEEL_IOC_INFO, info))
		return -errno;
	lay_out(occupancy, info);
	do {
		count = ioctl(fd, TICKWHEEL_IOC_LIST, &list);
		for (int i = 0; i < count; i++)
			tally(occupancy, &timers[i]);
	} while (count == CHUNK);
	return count < 0 ? -errno : 0;
}

int occupancy_measure(struct occupancy *occupancy, struct wheel *wheel, int own)
{
	int err, fd = own >= 0 ? own : borrow(wheel);

	*occupancy = (struct occupancy){ 0 };
	if (fd < 0)
		return fd;
	err = wheel->jobs ? jobs_measure(fd, &occupancy->spans) :
			    measure(occupancy, &wheel->info, fd);
	if (own < 0)
		close(fd);
	if (err)
		return err;
	wheel->scanned = wheel->keyed;
	if (wheel->keyed)
		wheel->info.live = occupancy->total;
	return 0;
}

void occupancy_free(struct occupancy *occupancy)
{
	for (size_t i = 0; i < ARRAY_SIZE(occupancy->levels); i++)
		free(occupancy->levels[i].slots);
}
