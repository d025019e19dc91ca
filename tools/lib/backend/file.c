// SPDX-License-Identifier: MIT
/*
 * Opens a wheel file by its path, on a mount or in a served directory. Making the file and setting
 * its wheel up are two steps, and processes may race through them. The one that sets the wheel up
 * counts as its creator.
 */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "served/served.h"

/* A file that is being opened. */
struct opening {
	char path[PATH_MAX];
	int oflag;
	mode_t mode;
	int fd;
	bool created;
	bool is_served;
	struct twl_place place;		/* It is filled in only for a served file. */
};

const char *tickwheel_directory(void)
{
	const char *directory = secure_getenv("TICKWHEEL_DIR");

	return directory && *directory ? directory : TICKWHEEL_DIRECTORY;
}

/* Returns 0 if @path is on a tickwheel file system. */
static int check_file_system(const char *path)
{
	struct statfs fs;

	if (statfs(path, &fs))
		return -errno;
	return fs.f_type == TICKWHEEL_SUPER_MAGIC ? 0 : -ENODEV;
}

/* Find out who has the wheel. A server is expected where the user's own directory is used. */
static int find_backend(struct opening *file, bool expects_server)
{
	int err = check_file_system(file->path);
	char copy[PATH_MAX];

	if (err == -ENOENT)
		err = check_file_system(dirname(strcpy(copy, file->path)));
	if (err != -ENOENT && err != -ENODEV)
		return err;
	file->is_served = true;
	return twl_served_find(&file->place, file->path, expects_server);
}

/* Opening a FIFO or a device has effects, so see first that the path can be a wheel's. */
static int check_existing(const struct opening *file)
{
	struct stat st;

	if (!file->is_served)
		return check_file_system(file->path);
	if (stat(file->path, &st))
		return -errno;
	return S_ISREG(st.st_mode) ? 0 : S_ISDIR(st.st_mode) ? -EISDIR : -EMEDIUMTYPE;
}

/* Try to open before creating, since fs.protected_regular refuses O_CREAT on another's file. */
static int open_file(struct opening *file)
{
	int ret;

	/* Try again after a lost race. A dangling link looks like one, so there is a limit. */
	for (int tries = 0; tries < 100; tries++) {
		ret = check_existing(file);
		if (!ret) {
			ret = open(file->path, file->oflag & ~(O_CREAT | O_EXCL));
			ret = ret < 0 ? -errno : ret;
		}
		if (ret == -ENOENT && (file->oflag & O_CREAT)) {
			ret = open(file->path, file->oflag | O_EXCL, file->mode);
			ret = ret < 0 ? -errno : ret;
			file->created = ret >= 0;
		}
		if (ret != -EEXIST)
			break;
	}
	file->fd = ret;
	return ret < 0 ? ret : 0;
}

/* Make TICKWHEEL_IOC_INFO or TICKWHEEL_IOC_SETUP on @fd, which is a descriptor of the file. */
static int ask(const struct opening *file, int fd, unsigned long request, void *arg)
{
	if (file->is_served)
		return twl_served_ask(&file->place, fd, request, arg);
	return ioctl(fd, request, arg) ? -errno : 0;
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

/*
 * Returns 1 if we set the wheel up, and 0 if another has. A descriptor that cannot write cannot
 * do it, so that takes a second one.
 */
static int set_up(const struct opening *file, struct tickwheel_setup *setup)
{
	int err, fd = file->fd;

	if ((file->oflag & O_ACCMODE) == O_RDONLY)
		fd = open(file->path, O_WRONLY | (file->oflag & (O_CLOEXEC | O_NOFOLLOW)));
	if (fd < 0)
		return -errno;
	err = ask(file, fd, TICKWHEEL_IOC_SETUP, setup);
	if (fd != file->fd)
		close(fd);
	return err == -EBUSY ? 0 : err ?: 1;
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

/* Set the wheel up if it needs that, or else check it against @config. */
static int prepare_wheel(const struct opening *file, const struct tickwheel_config *config)
{
	struct tickwheel_setup setup = twl_config_setup(config);
	struct tickwheel_info info;
	int ret = ask(file, file->fd, TICKWHEEL_IOC_INFO, &info);

	if (ret == -EBADFD) {
		if (!(file->oflag & O_CREAT))
			return -ENOENT;
		if ((file->oflag & O_EXCL) && !is_as_if_new(file->fd, file->mode))
			return -EEXIST;
		ret = set_up(file, &setup);
		if (ret)
			return ret < 0 ? ret : 0;
		ret = ask(file, file->fd, TICKWHEEL_IOC_INFO, &info);
	}
	if (ret)
		return ret == -ENOTTY ? -EISDIR : ret;
	if ((file->oflag & O_CREAT) && (file->oflag & O_EXCL))
		return -EEXIST;
	return check_setup(&setup, config->flags & TICKWHEEL_ANY_CLOCK, &info);
}

static int attach(const struct opening *file, unsigned int flags, struct tickwheel **tw)
{
	if (file->is_served)
		return twl_served_attach(&file->place, file->fd, flags, tw);
	return twl_device_attach(file->fd, flags, false, tw);
}

/*
 * A failed open leaves no file behind, if we made it and nobody else has begun to use it.
 * A module that is too old is refused only after the set-up.
 */
static void remove_if_unused(const struct opening *file, int why)
{
	struct tickwheel_info info;
	int err = ask(file, file->fd, TICKWHEEL_IOC_INFO, &info);

	if (err ? err == -EBADFD : why == -EOPNOTSUPP && !file->is_served && !info.live)
		unlink(file->path);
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

static int open_wheel(struct opening *file, const struct tickwheel_config *config,
		      struct tickwheel **tw)
{
	int err = open_file(file);

	if (err)
		return err;
	err = prepare_wheel(file, config) ?: attach(file, config->flags & TWL_KIND_FLAGS, tw);
	if (!err && (config->flags & TICKWHEEL_FOLLOW))
		err = remember_origin(*tw, file->path, file->oflag, file->mode, config);
	if (err && *tw) {
		twl_handle_free(*tw);
		*tw = NULL;
	}
	if (err && file->created)
		remove_if_unused(file, err);
	if (err)
		close(file->fd);
	return err;
}

int tickwheel_open_path(const char *path, int oflag, mode_t mode,
			const struct tickwheel_config *config, struct tickwheel **tw)
{
	const char *directory = strchr(path, '/') ? "" : tickwheel_directory();
	struct opening file = { .oflag = oflag | O_CLOEXEC, .mode = mode };
	struct tickwheel_config known = { 0 };
	int err;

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
	if (snprintf(file.path, sizeof(file.path), "%s%s%s", directory, *directory ? "/" : "",
		     path) >= (int)sizeof(file.path))
		return -ENAMETOOLONG;
	return find_backend(&file, *directory && strcmp(directory, TICKWHEEL_DIRECTORY)) ?:
	       open_wheel(&file, &known, tw);
}
