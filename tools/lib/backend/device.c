// SPDX-License-Identifier: MIT
/* The kernel backend: opens the device, checks the module, and passes calls on as system calls. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "backend/local.h"

/* musl has this and preadv2() only from 1.2.5. */
#ifndef RWF_NOWAIT
#define RWF_NOWAIT 0x8
#endif

static int request(int fd, unsigned long command, void *arg)
{
	int ret = ioctl(fd, command, arg);

	return ret < 0 ? -errno : ret;
}

static int device_call(struct tickwheel *tw, unsigned long command, void *arg)
{
	return request(tw->fd, command, arg);
}

/* This uses RWF_NOWAIT, because O_NONBLOCK would change the file for all who share it. */
static int device_read(struct tickwheel *tw, void *records, size_t count, size_t size)
{
	struct iovec iov = { .iov_base = records, .iov_len = count * size };
	ssize_t bytes = syscall(SYS_preadv2, tw->fd, &iov, 1UL, -1L, -1L, RWF_NOWAIT);

	if (bytes < 0)
		return errno == EAGAIN ? 0 : -errno;
	return bytes / size;
}

static int device_kick(struct tickwheel *tw)
{
	return request(tw->fd, TICKWHEEL_IOC_RING, NULL);
}

static int device_sync(struct tickwheel *tw)
{
	return tw->is_file && fsync(tw->fd) ? -errno : 0;
}

static void device_release(struct tickwheel *tw)
{
	if (tw->map)
		munmap(tw->map, tw->map_size);
}

static const struct twl_backend device_backend = {
	.call = device_call,
	.read = device_read,
	.kick = device_kick,
	.sync = device_sync,
	.release = device_release,
};

static int set_up(int fd, const struct tickwheel_setup *setup, const char *name)
{
	int err = name[0] ? request(fd, TICKWHEEL_IOC_NAME, (void *)name) : 0;

	err = err ?: request(fd, TICKWHEEL_IOC_SETUP, (void *)setup);
	/* A module that refuses a valid set-up is too old to get as far as check_module(). */
	if ((err == -EINVAL || err == -ENOTTY) && !twl_setup_check(*setup))
		return -EOPNOTSUPP;
	return err;
}

/*
 * Returns the descriptor of a new wheel. @name has TICKWHEEL_NAME_SIZE bytes. After a
 * failure, *@unavailable says whether the device is missing or forbidden.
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
	*unavailable = err == -EACCES;
	if (err)
		close(fd);
	return err ?: fd;
}

/*
 * Refuse a module that lacks anything that the library may ask of this kind of wheel. A
 * file may still be read, because an upgrade must save the jobs that the old module holds.
 */
static int check_module(const struct tickwheel *tw, uint32_t features, int access)
{
	uint32_t needed = TICKWHEEL_FEATURE_WAIT | tw->kind->core->features;

	return (needed & ~features) && access != O_RDONLY ? -EOPNOTSUPP : 0;
}

int twl_device_map(struct tickwheel *tw, uint64_t size)
{
	void *base;

	if (size > SIZE_MAX)
		return -ENOMEM;
	base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, tw->fd, 0);
	if (base == MAP_FAILED)
		return -errno;
	tw->map = base;
	tw->map_size = size;
	return 0;
}

/* Make a handle for the wheel on @fd, which others have used if it is @inherited. */
int twl_device_attach(int fd, unsigned int flags, bool inherited, struct tickwheel **out)
{
	struct tickwheel_info info;
	struct tickwheel *tw;
	int access;
	int err = request(fd, TICKWHEEL_IOC_INFO, &info) ?:
		  twl_handle_new(info.flags, info.tick_ns, &tw);

	if (err)
		return err;
	tw->fd = fd;
	tw->backend = &device_backend;
	tw->is_file = info.features & TICKWHEEL_FEATURE_FILE;
	tw->flags = flags;
	access = tw->is_file ? fcntl(fd, F_GETFL) & O_ACCMODE : O_RDWR;
	tw->limited = access != O_RDWR;
	err = flags & ~tw->kind->handle_flags ? -EINVAL : check_module(tw, info.features, access);
	/* All that a kind adds is the mapping, which a limited file does not have. */
	if (!err && tw->kind->device_attach && !tw->limited)
		err = tw->kind->device_attach(tw, &info, flags, inherited);
	if (err) {
		twl_handle_free(tw);
		return err;
	}
	twl_clock_set_offset(tw, info.offset_ns);
	*out = tw;
	return 0;
}
