// SPDX-License-Identifier: MIT
/* Opens, adopts, closes and detaches handles, and has the calls that every kind shares. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "served/served.h"

/* This is the size of the smallest struct tickwheel_config. Every larger one starts with it. */
#define FIRST_CONFIG_SIZE	32

/* These flags of a config are the library's. The others are for the set-up. */
#define LIBRARY_FLAGS \
	(TICKWHEEL_LOCAL | TICKWHEEL_FALLBACK | TICKWHEEL_ANY_CLOCK | TWL_KIND_FLAGS)

const char *tickwheel_version(void)
{
	return LIBRARY_VERSION;
}

/* Free a handle, but leave the wheel's descriptor open. */
void twl_handle_free(struct tickwheel *tw)
{
	if (tw->kind->release)
		tw->kind->release(tw);
	if (tw->backend)
		tw->backend->release(tw);
	if (tw->wake_fd >= 0)
		close(tw->wake_fd);
	if (tw->process != MAP_FAILED)
		munmap(tw->process, sizeof(*tw->process));
	free(tw->origin);
	free(tw);
}

static int handle_init(struct tickwheel *tw)
{
	tw->process = MAP_FAILED;
	tw->wake_fd = tw->driven ? -1 : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (tw->wake_fd < 0 && !tw->driven)
		return -errno;

	tw->process = mmap(NULL, sizeof(*tw->process), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (tw->process == MAP_FAILED)
		return -errno;
	tw->process->creator = true;
	tw->process->own_wake_fd = true;
	if (madvise(tw->process, sizeof(*tw->process), MADV_WIPEONFORK))
		tw->pid = getpid();
	return 0;
}

/* Make a handle for a wheel that was set up with @flags. It has no backend or descriptor yet. */
int twl_handle_new(uint32_t flags, uint64_t tick_ns, struct tickwheel **out)
{
	const struct twl_kind *kind = twl_kind_find(flags);
	struct tickwheel *tw;
	int err;

	if (!kind)
		return -EOPNOTSUPP;
	tw = calloc(1, kind->handle_size);
	if (!tw)
		return -ENOMEM;
	tw->kind = kind;
	tw->clock = flags & TW_CLOCK_FLAGS;
	tw->driven = flags & TICKWHEEL_DRIVEN;
	tw->tick_ns = tick_ns;
	tw->fd = -EOPNOTSUPP;
	err = handle_init(tw);
	if (err)
		twl_handle_free(tw);
	else
		*out = tw;
	return err;
}

int tickwheel_adopt(int fd, unsigned int flags, struct tickwheel **tw)
{
	int err;

	*tw = NULL;
	if (flags & ~(TICKWHEEL_NO_MAP | TICKWHEEL_UNTIL_CLOSE | TICKWHEEL_NO_SYNC))
		return -EINVAL;
	err = twl_device_attach(fd, flags, true, tw);
	return err == -ENOTTY ? twl_served_adopt(fd, flags, tw) : err;
}

/*
 * Copy and check a config. The caller's struct may be smaller or larger than ours, so long
 * as it sets no field that we do not know.
 */
int twl_config_copy(struct tickwheel_config *to, const struct tickwheel_config *from)
{
	const struct twl_kind *kind;

	if (from->size < FIRST_CONFIG_SIZE)
		return -EINVAL;
	for (size_t i = sizeof(*to); i < from->size; i++)
		if (((const char *)from)[i])
			return -E2BIG;

	memcpy(to, from, from->size < sizeof(*to) ? from->size : sizeof(*to));
	kind = twl_kind_find(to->flags & ~LIBRARY_FLAGS);
	if (!kind || (to->flags & TWL_KIND_FLAGS & ~kind->handle_flags))
		return -EINVAL;
	return memchr(to->name, '\0', sizeof(to->name)) ? 0 : -ENAMETOOLONG;
}

struct tickwheel_setup twl_config_setup(const struct tickwheel_config *config)
{
	return (struct tickwheel_setup) {
		.tick_ns = config->tick_ns,
		.max_timers = config->max_timers,
		.slots = config->slots,
		.levels = config->levels,
		.flags = config->flags & ~LIBRARY_FLAGS,
	};
}

int tickwheel_open(const struct tickwheel_config *config, struct tickwheel **tw)
{
	struct tickwheel_config known = { 0 };
	struct tickwheel_setup setup;
	bool unavailable;
	int err, fd;

	*tw = NULL;
	err = config ? twl_config_copy(&known, config) : 0;
	if (err)
		return err;
	setup = twl_config_setup(&known);
	if (known.flags & TICKWHEEL_LOCAL)
		return twl_local_open(setup, known.name, tw);

	fd = twl_device_open(&setup, known.name, &unavailable);
	err = fd < 0 ? fd : twl_device_attach(fd, known.flags & TWL_KIND_FLAGS, false, tw);
	if (err && fd >= 0)
		close(fd);
	if (err && (unavailable || err == -EOPNOTSUPP) && (known.flags & TICKWHEEL_FALLBACK))
		return twl_local_open(setup, known.name, tw);
	return err;
}

int tickwheel_detach(struct tickwheel *tw)
{
	int fd = tw->fd;

	if (tw->local)
		return -EOPNOTSUPP;
	twl_handle_free(tw);
	return fd;
}

void tickwheel_close(struct tickwheel *tw)
{
	int fd;

	if (!tw)
		return;
	fd = tw->fd;
	twl_handle_free(tw);
	if (fd >= 0)
		close(fd);
}

int tickwheel_fd(const struct tickwheel *tw)
{
	return tw->served ? twl_watch_fd((struct tickwheel *)tw) : tw->fd;
}

int tickwheel_file(const struct tickwheel *tw)
{
	return tw->is_file ? tw->fd : -EOPNOTSUPP;
}

int tickwheel_is_local(const struct tickwheel *tw)
{
	return !!tw->local;
}

int tickwheel_get_info(struct tickwheel *tw, struct tickwheel_info *info)
{
	int err = twl_call(tw, TICKWHEEL_IOC_INFO, info);

	if (!err)
		twl_clock_set_offset(tw, info->offset_ns);
	return err;
}

int tickwheel_trim(struct tickwheel *tw)
{
	return twl_call(tw, TICKWHEEL_IOC_TRIM, NULL);
}

int twl_list(struct tickwheel *tw, unsigned long request, uint64_t *cursor, void *array,
	     size_t count)
{
	struct tickwheel_list list = {
		.timers = (uintptr_t)array,
		.count = count,
		.cursor = *cursor,
	};
	int ret;

	if (count > INT_MAX)
		return -EINVAL;
	ret = twl_call(tw, request, &list);
	if (ret >= 0)
		*cursor = list.cursor;
	return ret;
}
