// SPDX-License-Identifier: GPL-2.0
/* This file tells a user why a wheel could not be opened or set up, and what to do about it. */
#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "time/duration.h"
#include "util/output.h"
#include "wheel/advice.h"
#include "wheel/module.h"

void advise_loading(void)
{
	complain("the tickwheel module is not loaded");
	if (module_is_installed()) {
		complain("load it: sudo modprobe tickwheel");
		return;
	}
	complain("none is installed for this kernel, as far as modinfo can tell");
	complain("install the package tickwheel-dkms, or run: sudo make install");
	complain("then, outside any container: sudo modprobe tickwheel");
}

void advise_reloading(void)
{
	complain("the loaded module is older than this command; see tickwheel --version");
	complain("reload it: sudo systemctl reload tickwheel");
}

static bool is_listed(const struct passwd *user, const struct group *group)
{
	for (char **member = group->gr_mem; *member; member++)
		if (!strcmp(*member, user->pw_name))
			return true;
	return user->pw_gid == group->gr_gid;
}

void advise_joining(gid_t gid)
{
	const struct passwd *user = getpwuid(geteuid());
	const struct group *group = getgrgid(gid);

	if (!group) {
		complain("you are not in its group, %u, which has no name here", gid);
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

void refuse_config(const struct tickwheel_config *config, int error)
{
	uint64_t min_tick = module_parameter("min_tick_ns");
	uint64_t max_timers = module_parameter("max_timers");

	/* The parser has checked each option alone, so EINVAL can only mean this combination. */
	if (error == EINVAL)
		die(EXIT_USAGE, "slots^levels does not fit in 64 bits; lower --slots or --levels");
	if (error == EPERM && config->tick_ns && config->tick_ns < min_tick)
		die(EXIT_FAILURE, "--tick is below %s, the module's min_tick_ns parameter",
		    duration_exact(min_tick).text);
	if (error == EPERM && max_timers && config->max_timers > max_timers)
		die(EXIT_FAILURE,
		    "--max-timers is above %" PRIu64 ", the module's max_timers parameter",
		    max_timers);
	die(EXIT_FAILURE, "cannot set up the wheel: %s", strerror(error));
}
