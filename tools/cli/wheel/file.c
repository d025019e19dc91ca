// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "time/clock.h"
#include "util/output.h"
#include "util/sysfile.h"
#include "wheel/advice.h"
#include "wheel/file.h"
#include "wheel/module.h"

#define MOUNT	TICKWHEEL_DIRECTORY

char *file_path(const char *wheel)
{
	char *path;

	if (asprintf(&path, "%s%s", strchr(wheel, '/') ? "" : MOUNT "/", wheel) < 0)
		path = NULL;
	return must_have(path);
}

static void explain_absence(const char *path, const char *dir)
{
	char rest[2];

	if (!module_is_loaded()) {
		advise_loading();
		complain("then mount " MOUNT ": sudo systemctl start tickwheel");
	} else if (!sysfile_scan("/proc/filesystems", "nodev tickwheel%1[\n]", rest)) {
		complain("the loaded module is too old for wheel files; see tickwheel --version");
	} else if (!strcmp(dir, MOUNT)) {
		complain(MOUNT " is not mounted; mount it: sudo systemctl start tickwheel");
		complain("without systemd: sudo mkdir -p " MOUNT
			 " && sudo mount -t tickwheel none " MOUNT);
		complain("in a container, pass it in: --volume " MOUNT ":" MOUNT);
	} else {
		complain("%s is not on a tickwheel file system", path);
		complain("use a name with no slash, which is in " MOUNT);
		/* Not on @dir, where a mount would hide the user's files. */
		complain("or mount one on an empty directory: sudo mount -t tickwheel none DIR");
	}
}

static void explain_denial(const char *path, const char *dir, int oflag)
{
	static const mode_t needs[] = { [O_RDONLY] = 0040, [O_WRONLY] = 0020, [O_RDWR] = 0060 };
	mode_t need = needs[oflag & O_ACCMODE];
	struct stat st;

	if (stat(path, &st)) {
		path = dir;
		need = oflag & O_CREAT ? 0030 : 0010;
		if (stat(dir, &st))
			return;
	}
	if (st.st_uid != geteuid() && (st.st_mode & need) == need) {
		advise_joining(st.st_gid);
		return;
	}
	complain("%s has mode %04o and owner %u", path, st.st_mode & 07777, st.st_uid);
	complain("its owner can allow it: chmod %c+rw%s %s", st.st_uid == geteuid() ? 'u' : 'g',
		 path == dir ? "x" : "", path);
}

void file_refuse(const char *wheel, int oflag, int error)
{
	char *path = file_path(wheel), *dir = dirname(file_path(wheel));

	complain("cannot open %s: %s", path,
		 error == ENODEV ? "there can be no wheel there" : strerror(error));
	if (error == ENODEV)
		explain_absence(path, dir);
	else if (error == EACCES)
		explain_denial(path, dir, oflag);
	else if (error == ENOENT)
		complain("'tickwheel list' shows the wheels, and put or create makes one");
	else if (error == EROFS)
		complain("in a systemd unit, set ReadWritePaths=%s", dir);
	else if (error == ENOSPC)
		complain("remove a wheel, or mount %s with a larger size= or nr_inodes=", dir);
	exit(EXIT_FAILURE);
}

static _Noreturn void refuse_other(const char *wheel, int oflag)
{
	struct tickwheel_info info;
	struct tickwheel *other;
	int err = tickwheel_open_path(wheel, oflag & O_ACCMODE, 0, NULL, &other);

	if (err)
		file_refuse(wheel, oflag, -err);
	must(tickwheel_get_info(other, &info), "look at the wheel");
	if (info.flags & TICKWHEEL_JOBS)
		die(EXIT_FAILURE, "%s exists with other options; see 'tickwheel show %s'", wheel,
		    wheel);
	complain("%s is a wheel of %s, not of jobs", wheel,
		 info.flags & TICKWHEEL_KEYED ? "keys" : "ids");
	die(EXIT_FAILURE, "choose another name, or look at it: tickwheel show %s", wheel);
}

struct tickwheel *file_open(const char *wheel, int oflag, mode_t mode,
			    const struct tickwheel_config *config)
{
	struct tickwheel_config jobs = { .size = sizeof(jobs) };
	struct tickwheel *opened;
	int err;

	if (!wheel[0])
		die(EXIT_USAGE, "the wheel's name is empty");
	if (config)
		jobs = *config;
	jobs.flags |= TICKWHEEL_JOBS;
	err = tickwheel_open_path(wheel, oflag, mode, &jobs, &opened);
	if (!err)
		return opened;
	if (err == -EEXIST && oflag & O_EXCL)
		return NULL;
	if (err == -EEXIST)
		refuse_other(wheel, oflag);
	if (config && (err == -EINVAL || err == -EPERM))
		refuse_config(config, -err);
	file_refuse(wheel, oflag, -err);
}

unsigned int file_clock(struct tickwheel *wheel)
{
	struct tickwheel_info info;

	must(tickwheel_get_info(wheel, &info), "look at the wheel");
	return info.flags & CLOCK_FLAGS;
}

const char *file_strerror(struct tickwheel *wheel, int error)
{
	struct tickwheel_info info;

	switch (error) {
	case ENOENT:
		return "no such job";
	case ENOSPC:
		if (!tickwheel_get_info(wheel, &info) && info.live >= info.max_timers)
			return "the wheel is full; run or cancel jobs, or create one with a larger "
			       "--max-timers";
		return "the wheel's file system is full; run or cancel jobs, or mount it with a "
		       "larger size=";
	case ENOMEM:
		return "no memory for another job; raise the limit of this memory cgroup";
	case ESTALE:
		return "the lease has ended, and the job is no longer ours";
	case EOPNOTSUPP:
		return "advance needs a wheel on the manual clock";
	default:
		return strerror(error);
	}
}
