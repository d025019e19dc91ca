// SPDX-License-Identifier: MIT
/*
 * Opens a wheel file by its path. Making the file and setting its wheel up are two steps,
 * and processes may race through them. The one that sets the wheel up counts as its creator.
 */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "handle.h"

/* Returns 0 if @path is on a tickwheel file system. */
static int check_file_system(const char *path)
{
	struct statfs fs;

	if (statfs(path, &fs))
		return -errno;
	return fs.f_type == TICKWHEEL_SUPER_MAGIC ? 0 : -ENODEV;
}

static int create(const char *path, int oflag, mode_t mode)
{
	char copy[PATH_MAX];
	int err, fd;

	strcpy(copy, path);
	err = check_file_system(dirname(copy));
	if (err)
		return err == -ENOENT ? -ENODEV : err;
	if (!(oflag & O_CREAT))
		return -ENOENT;
	fd = open(path, oflag | O_EXCL, mode);
	return fd < 0 ? -errno : fd;
}

/*
 * Check the file system before opening, since opening a FIFO or a device has effects. And
 * try to open before creating, since fs.protected_regular refuses O_CREAT on another user's
 * file.
 */
static int open_file(const char *path, int oflag, mode_t mode, bool *created)
{
	int ret;

	/* Try again after a lost race. A dangling link looks like one, so there is a limit. */
	for (int tries = 0; tries < 100; tries++) {
		ret = check_file_system(path);
		if (!ret) {
			ret = open(path, oflag & ~(O_CREAT | O_EXCL));
			ret = ret < 0 ? -errno : ret;
		}
		if (ret == -ENOENT) {
			ret = create(path, oflag, mode);
			*created = ret >= 0;
		}
		if (ret != -EEXIST)
			break;
	}
	return ret;
}

static bool contradicts(uint64_t wanted, uint64_t found)
{
	return wanted && wanted != found;
}

static int check_setup(const struct tickwheel_setup *setup, bool any_clock,
		       const struct tickwheel_info *info)
{
	uint32_t clock = any_clock ? 0 : setup->flags & TW_CLOCK_FLAGS;
	uint32_t slots = setup->slots ? 2 : 0;

	while (slots < setup->slots)
		slots *= 2;
	if (contradicts(clock, info->flags & TW_CLOCK_FLAGS) ||
	    contradicts(setup->flags & ~TW_CLOCK_FLAGS, info->flags & ~TW_CLOCK_FLAGS) ||
	    contradicts(setup->tick_ns, info->tick_ns) ||
	    contradicts(setup->max_timers, info->max_timers) ||
	    contradicts(slots, info->slots) || contradicts(setup->levels, info->levels))
		return -EEXIST;
	return 0;
}

/* Returns 1 if we set the wheel up, and 0 if another has. */
static int set_up(int fd, const struct tickwheel_setup *setup)
{
	if (!ioctl(fd, TICKWHEEL_IOC_SETUP, setup))
		return 1;
	return errno == EBUSY ? 0 : -errno;
}

/* A descriptor that cannot write cannot set the wheel up, so that takes a second one. */
static int set_up_through(const char *path, int oflag, const struct tickwheel_setup *setup)
{
	int ret, fd = open(path, O_WRONLY | (oflag & (O_CLOEXEC | O_NOFOLLOW)));

	if (fd < 0)
		return -errno;
	ret = set_up(fd, setup);
	close(fd);
	return ret;
}

/*
 * O_EXCL guarantees a file that nobody else has prepared. So a file that a dead creator left
 * without a wheel will do only if we own it, and its mode is no wider than @mode.
 */
static bool is_as_if_new(int fd, mode_t mode)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_uid == geteuid() && !(st.st_mode & 0777 & ~mode);
}

static int attach(int fd, const char *path, int oflag, mode_t mode,
		  const struct tickwheel_config *config)
{
	struct tickwheel_setup setup = twl_config_setup(config);
	struct tickwheel_info info;
	int ret = 0;

	if (ioctl(fd, TICKWHEEL_IOC_INFO, &info)) {
		if (errno != EBADFD)
			return errno == ENOTTY ? -EISDIR : -errno;
		if (!(oflag & O_CREAT))
			return -ENOENT;
		if ((oflag & O_EXCL) && !is_as_if_new(fd, mode))
			return -EEXIST;
		ret = (oflag & O_ACCMODE) == O_RDONLY ? set_up_through(path, oflag, &setup) :
							set_up(fd, &setup);
		if (ret)
			return ret < 0 ? ret : 0;
		if (ioctl(fd, TICKWHEEL_IOC_INFO, &info))
			return -errno;
	}
	if ((oflag & O_CREAT) && (oflag & O_EXCL))
		return -EEXIST;
	return check_setup(&setup, config->flags & TICKWHEEL_ANY_CLOCK, &info);
}

/*
 * A failed open leaves no file behind, if we made it and nobody else has begun to use it.
 * A module that is too old is refused only after the set-up.
 */
static void remove_if_unused(int fd, const char *path, int err)
{
	struct tickwheel_info info;

	if (ioctl(fd, TICKWHEEL_IOC_INFO, &info) ? errno == EBADFD :
						   err == -EOPNOTSUPP && !info.live)
		unlink(path);
}

/* The path is kept as an absolute one, since the program may change its directory. */
static int remember_origin(struct tickwheel *tw, const char *path, int oflag, mode_t mode,
			   const struct tickwheel_config *config)
{
	char directory[PATH_MAX] = "";

	if (path[0] != '/' && !getcwd(directory, sizeof(directory)))
		return -errno;
	tw->origin = malloc(sizeof(*tw->origin) + strlen(directory) + strlen(path) + 2);
	if (!tw->origin)
		return -ENOMEM;
	*tw->origin = (struct twl_origin) { .config = *config, .oflag = oflag, .mode = mode };
	tw->origin->config.size = sizeof(*config);
	sprintf(tw->origin->path, "%s%s%s", directory, directory[0] ? "/" : "", path);
	return 0;
}

/* Read the umask from /proc, since umask() would change it for a moment, for every thread. */
mode_t tickwheel_default_mode(void)
{
	FILE *status = fopen("/proc/thread-self/status", "re");
	unsigned int mask = 0777;
	char line[256];

	if (!status)
		return 0600;
	while (fgets(line, sizeof(line), status) && sscanf(line, "Umask: %o", &mask) != 1)
		;
	fclose(status);
	return mask & S_IWGRP ? 0600 : 0660;
}

int tickwheel_open_path(const char *path, int oflag, mode_t mode,
			const struct tickwheel_config *config, struct tickwheel **tw)
{
	struct tickwheel_config known = { 0 };
	char whole[PATH_MAX];
	bool created = false;
	int err, fd;

	*tw = NULL;
	err = config ? twl_config_copy(&known, config) : 0;
	if (err)
		return err;
	if ((oflag & (O_TRUNC | O_PATH | O_DIRECTORY)) ||
	    (known.flags & (TICKWHEEL_LOCAL | TICKWHEEL_DRIVEN)))
		return -EINVAL;
	err = twl_setup_check(twl_config_setup(&known));
	if (err)
		return err;
	if (!*path)
		return -ENOENT;
	if (snprintf(whole, sizeof(whole), "%s%s", strchr(path, '/') ? "" : TICKWHEEL_DIRECTORY "/",
		     path) >= (int)sizeof(whole))
		return -ENAMETOOLONG;

	oflag |= O_CLOEXEC;
	fd = open_file(whole, oflag, mode, &created);
	if (fd < 0)
		return fd;
	err = attach(fd, whole, oflag, mode, &known) ?:
	      twl_device_attach(fd, known.flags & TWL_KIND_FLAGS, false, tw);
	if (!err && (known.flags & TICKWHEEL_FOLLOW))
		err = remember_origin(*tw, whole, oflag, mode, &known);
	if (err && *tw) {
		twl_handle_free(*tw);
		*tw = NULL;
	}
	if (err && created)
		remove_if_unused(fd, whole, err);
	if (err)
		close(fd);
	return err;
}
