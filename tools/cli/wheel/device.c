// SPDX-License-Identifier: GPL-2.0
/* Opening a wheel, and telling the user what to do when that fails. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "wheel/advice.h"
#include "wheel/device.h"
#include "wheel/module.h"

#define DEVICE	TICKWHEEL_DEVICE
#define REMAKE	"make the node again from /sys/class/misc/tickwheel/dev"

static void suggest_exposing(void)
{
	complain("in a container, pass it in: --device " DEVICE);
	complain("in a systemd unit, set DeviceAllow=" DEVICE " rw");
	complain("with PrivateDevices=yes, also set BindPaths=" DEVICE);
}

static void explain_absence(int error)
{
	if (!module_is_loaded()) {
		advise_loading();
	} else if (error == ENOENT) {
		complain("the module is loaded, but a container or sandbox hides the device");
		suggest_exposing();
	} else {
		complain("the module is loaded, but this node has a stale device number");
		complain("restart the container, or " REMAKE);
	}
}

static void explain_denial(void)
{
	const mode_t group_rw = 0060;
	struct statvfs fs;
	struct stat st;

	if (stat(DEVICE, &st) || statvfs(DEVICE, &fs))
		return;

	if (fs.f_flag & ST_NODEV) {
		complain("its file system is mounted nodev; mount it without that option");
	} else if (!faccessat(AT_FDCWD, DEVICE, R_OK | W_OK, AT_EACCESS)) {
		complain("its mode allows you, so look for a denial by SELinux or AppArmor");
	} else if ((st.st_mode & group_rw) != group_rw) {
		complain("its mode is %04o: the udev rule for the group tickwheel has not run",
			 st.st_mode & 0777);
		complain("use sudo, or install the rule ('sudo make install') and join that group");
	} else {
		advise_joining(st.st_gid);
	}
}

static _Noreturn void explain_open(int error)
{
	complain("cannot open " DEVICE ": %s", strerror(error));
	if (error == ENOENT || error == ENODEV || error == ENXIO) {
		explain_absence(error);
	} else if (error == EACCES) {
		explain_denial();
	} else if (error == EPERM) {
		complain("the device policy of a container or service forbids it");
		suggest_exposing();
	}
	die(EXIT_FAILURE, "or add --local, to run the wheel in this process without the module");
}

struct tickwheel *device_open(const struct options *options)
{
	struct tickwheel *wheel;
	int err = tickwheel_open(&options->config, &wheel);

	if (!err)
		return wheel;
	/* Both steps can give EPERM, for different reasons. */
	if (!(options->config.flags & TICKWHEEL_LOCAL) && open(DEVICE, O_RDWR | O_CLOEXEC) < 0)
		explain_open(errno);
	if (err == -ENOTTY)
		die(EXIT_FAILURE, DEVICE " is some other file; " REMAKE);
	refuse_config(&options->config, -err);
}

const char *device_strerror(int error)
{
	switch (error) {
	case ENOENT:
		return "no such timer";
	case EEXIST:
		return "the timer exists; use set or reset";
	case ENOSPC:
		return "the wheel is full; raise --max-timers";
	case ENOMEM:
		return "no memory for another timer";
	case EOPNOTSUPP:
		return "advance needs --clock manual";
	case EOVERFLOW:
		return "the clock cannot pass 292 years";
	default:
		return strerror(error);
	}
}
