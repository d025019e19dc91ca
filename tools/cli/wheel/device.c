// SPDX-License-Identifier: GPL-2.0
/* Opening a wheel, and telling the user what to do when that fails. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "time/duration.h"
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
		complain("the tickwheel module is not loaded");
		if (module_is_installed()) {
			complain("load it: sudo modprobe tickwheel");
			return;
		}
		complain("none is installed for this kernel, as far as modinfo can tell");
		complain("install the package tickwheel-dkms, or run: sudo make install");
		complain("then, outside any container: sudo modprobe tickwheel");
	} else if (error == ENOENT) {
		complain("the module is loaded, but a container or sandbox hides the device");
		suggest_exposing();
	} else {
		complain("the module is loaded, but this node has a stale device number");
		complain("restart the container, or " REMAKE);
	}
}

static bool is_listed(const struct passwd *user, const struct group *group)
{
	for (char **member = group->gr_mem; *member; member++)
		if (!strcmp(*member, user->pw_name))
			return true;
	return user->pw_gid == group->gr_gid;
}

static void explain_group(gid_t gid)
{
	const struct passwd *user = getpwuid(geteuid());
	const struct group *group = getgrgid(gid);

	if (!group) {
		complain("you are not in the device's group, %u, which has no name here", gid);
		complain("in a container, add it: --group-add %u", gid);
	} else if (user && is_listed(user, group)) {
		complain("you joined the group %s after this login", group->gr_name);
		complain("log in again, or run: newgrp %s", group->gr_name);
	} else {
		complain("you are not in the group %s", group->gr_name);
		complain("join it, then log in again: sudo usermod -aG %s %s", group->gr_name,
			 user ? user->pw_name : "USER");
		complain("in a systemd unit, set SupplementaryGroups=%s", group->gr_name);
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
		explain_group(st.st_gid);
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

static _Noreturn void explain_setup(const struct options *options, int error)
{
	const struct tickwheel_config *config = &options->config;
	uint64_t min_tick = module_parameter("min_tick_ns");
	uint64_t max_timers = module_parameter("max_timers");

	/* Each option alone has been checked. */
	if (error == EINVAL)
		usage_error(options->command,
			    "slots^levels does not fit in 64 bits; lower --slots or --levels");
	if (error == EPERM && config->tick_ns && config->tick_ns < min_tick)
		die(EXIT_FAILURE, "--tick is below %s, the module's min_tick_ns parameter",
		    duration_exact(min_tick).text);
	if (error == EPERM && max_timers && config->max_timers > max_timers)
		die(EXIT_FAILURE,
		    "--max-timers is above %" PRIu64 ", the module's max_timers parameter",
		    max_timers);
	if (error == ENOTTY)
		die(EXIT_FAILURE, DEVICE " is some other file; " REMAKE);
	die(EXIT_FAILURE, "cannot set up the wheel: %s", strerror(error));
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
	explain_setup(options, -err);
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
