// SPDX-License-Identifier: MIT
/* The kernel as a wheel's home. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "ids/map.h"
#include "keys/keys.h"

static int request(int fd, unsigned long command, void *arg)
{
	int ret = ioctl(fd, command, arg);

	return ret < 0 ? -errno : ret;
}

static int device_call(struct tickwheel *tw, unsigned long command, void *arg)
{
	return request(tw->fd, command, arg);
}

/* RWF_NOWAIT, because O_NONBLOCK would change the file for all who share it. */
static int device_read(struct tickwheel *tw, void *records, size_t count, size_t size)
{
	struct iovec iov = { .iov_base = records, .iov_len = count * size };
	ssize_t bytes = preadv2(tw->fd, &iov, 1, -1, RWF_NOWAIT);

	if (bytes < 0)
		return errno == EAGAIN ? 0 : -errno;
	return bytes / size;
}

static void device_ring(struct tickwheel *tw)
{
	ioctl(tw->fd, TICKWHEEL_IOC_RING, NULL);
}

static void device_release(struct tickwheel *tw)
{
	if (tw->map_size)
		munmap(tw->header ?: (void *)tw->key_header, tw->map_size);
}

static const struct twl_home device_home = {
	.call = device_call,
	.read = device_read,
	.ring = device_ring,
	.release = device_release,
};

static int set_up(int fd, const struct tickwheel_setup *setup, const char *name)
{
	int err;

	/* A name is only for operators, so a module that has none is no reason to fail. */
	if (name[0])
		request(fd, TICKWHEEL_IOC_NAME, (void *)name);
	err = request(fd, TICKWHEEL_IOC_SETUP, (void *)setup);

	/* An older module refuses the flag as it would any other mistake. */
	if (err == -EINVAL && (setup->flags & TICKWHEEL_KEYED) && !twl_setup_check(*setup))
		return -EOPNOTSUPP;
	return err;
}

/*
 * Returns the descriptor of a new wheel. @name is a whole array. @unavailable
 * tells whether a failure means that the device is missing, forbidden or lacks the kind.
 */
int twl_device_open(const struct tickwheel_setup *setup, const char *name, bool *unavailable)
{
	int err, fd = open(TICKWHEEL_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0) {
		*unavailable = errno == ENOENT || errno == ENODEV || errno == ENXIO ||
			       errno == EACCES || errno == EPERM;
		return -errno;
	}
	err = set_up(fd, setup, name);
	*unavailable = err == -EOPNOTSUPP || err == -ENOTTY || err == -EACCES;
	if (err)
		close(fd);
	return err ?: fd;
}

static int attach_keys(struct tickwheel *tw, const struct tickwheel_info *info, bool inherited)
{
	/* The rescan also mends the header's offsets, which are read next. */
	int err = inherited ? request(tw->fd, TICKWHEEL_IOC_RESCAN, NULL) : 0;
	void *base;

	if (err)
		return err;
	if (info->map_size > SIZE_MAX)
		return -ENOMEM;
	base = mmap(NULL, info->map_size, PROT_READ | PROT_WRITE, MAP_SHARED, tw->fd, 0);
	if (base == MAP_FAILED)
		return -errno;
	tw->map_size = info->map_size;
	return twl_keys_attach(tw, base, info->map_size, info->max_timers);
}

/* Connect a handle to the wheel on its descriptor, which others have used if it is @inherited. */
int twl_device_attach(struct tickwheel *tw, unsigned int flags, bool inherited)
{
	struct tickwheel_info info;
	int err = request(tw->fd, TICKWHEEL_IOC_INFO, &info);

	if (err)
		return err;
	tw->home = &device_home;
	tw->clock = info.flags & TW_CLOCK_FLAGS;

	if (info.flags & TICKWHEEL_KEYED)
		err = flags & TICKWHEEL_NO_MAP ? -EINVAL : attach_keys(tw, &info, inherited);
	/* Where a sandbox refuses the wipe, a child could postpone by its parent's offset. */
	else if (!(flags & TICKWHEEL_NO_MAP) && !tw->pid)
		twl_map_create(tw, &info);
	twl_clock_set_offset(tw, info.offset_ns);
	return err;
}
