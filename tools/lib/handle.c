// SPDX-License-Identifier: MIT
/* A handle's life: open or adopt, then close or detach. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "map.h"

/* Every later struct tickwheel_config starts with the first one. */
#define FIRST_CONFIG_SIZE	32

const char *tickwheel_version(void)
{
	return LIBRARY_VERSION;
}

static void handle_free(struct tickwheel *tw)
{
	twl_map_destroy(tw);
	if (tw->doorbell >= 0)
		close(tw->doorbell);
	if (tw->local != MAP_FAILED)
		munmap(tw->local, sizeof(*tw->local));
	free(tw);
}

static int handle_init(struct tickwheel *tw, const struct tickwheel_info *info, unsigned int flags)
{
	tw->clock = info->flags & CLOCK_FLAGS;
	tw->local = MAP_FAILED;
	tw->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (tw->doorbell < 0)
		return -errno;

	tw->local = mmap(NULL, sizeof(*tw->local), PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (tw->local == MAP_FAILED)
		return -errno;
	tw->local->own_doorbell = true;

	/* Where a sandbox refuses the wipe, a child could postpone by its parent's offset. */
	if (!madvise(tw->local, sizeof(*tw->local), MADV_WIPEONFORK) && !(flags & TICKWHEEL_NO_MAP))
		twl_map_create(tw, info);
	return 0;
}

int tickwheel_adopt(int fd, unsigned int flags, struct tickwheel **twp)
{
	struct tickwheel_info info;
	struct tickwheel *tw;
	int err;

	*twp = NULL;
	if (flags & ~TICKWHEEL_NO_MAP)
		return -EINVAL;
	err = twl_ioctl(fd, TICKWHEEL_IOC_INFO, &info);
	if (err)
		return err;

	tw = calloc(1, sizeof(*tw));
	if (!tw)
		return -ENOMEM;
	tw->fd = fd;
	err = handle_init(tw, &info, flags);
	if (err) {
		handle_free(tw);
		return err;
	}
	*twp = tw;
	return 0;
}

/* Take the config of an older or a newer caller, so long as it asks for nothing unknown. */
static int config_copy(struct tickwheel_config *to, const struct tickwheel_config *from)
{
	if (from->size < FIRST_CONFIG_SIZE)
		return -EINVAL;
	for (size_t i = sizeof(*to); i < from->size; i++)
		if (((const char *)from)[i])
			return -E2BIG;

	memcpy(to, from, from->size < sizeof(*to) ? from->size : sizeof(*to));
	return to->flags & ~(CLOCK_FLAGS | TICKWHEEL_NO_MAP) ? -EINVAL : 0;
}

static int wheel_set_up(int fd, const struct tickwheel_config *config)
{
	struct tickwheel_setup setup = {
		.tick_ns = config->tick_ns,
		.max_timers = config->max_timers,
		.slots = config->slots,
		.levels = config->levels,
		.flags = config->flags & CLOCK_FLAGS,
	};

	return twl_ioctl(fd, TICKWHEEL_IOC_SETUP, &setup);
}

int tickwheel_open(const struct tickwheel_config *config, struct tickwheel **tw)
{
	struct tickwheel_config known = { 0 };
	int err, fd;

	*tw = NULL;
	err = config ? config_copy(&known, config) : 0;
	if (err)
		return err;

	fd = open(TICKWHEEL_DEVICE, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = wheel_set_up(fd, &known);
	if (!err)
		err = tickwheel_adopt(fd, known.flags & TICKWHEEL_NO_MAP, tw);
	if (err)
		close(fd);
	return err;
}

int tickwheel_detach(struct tickwheel *tw)
{
	int fd = tw->fd;

	handle_free(tw);
	return fd;
}

void tickwheel_close(struct tickwheel *tw)
{
	if (tw)
		close(tickwheel_detach(tw));
}

int tickwheel_fd(const struct tickwheel *tw)
{
	return tw->fd;
}

int tickwheel_get_info(struct tickwheel *tw, struct tickwheel_info *info)
{
	int err = twl_ioctl(tw->fd, TICKWHEEL_IOC_INFO, info);

	if (err)
		return err;
	__atomic_store_n(&tw->local->offset_ns, info->offset_ns, __ATOMIC_RELAXED);
	__atomic_store_n(&tw->local->own_offset, true, __ATOMIC_RELEASE);
	return 0;
}
