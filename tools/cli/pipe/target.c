// SPDX-License-Identifier: GPL-2.0
/* Keeps track of which wheel pipe's handle is on, and of its clock. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pipe/target.h"
#include "time/clock.h"
#include "util/fail.h"

static int look_at_wheel(struct target *target)
{
	struct tickwheel_info info;
	int copy, err = tickwheel_get_info(target->wheel, &info);

	if (err)
		return err;
	target->clock = info.flags & CLOCK_FLAGS;
	target->served = info.features & TICKWHEEL_FEATURE_SERVED;
	if (!target->served) {
		target->serial = info.serial;
		return 0;
	}
	copy = fcntl(tickwheel_file(target->wheel), F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return -errno;
	if (target->file >= 0)
		close(target->file);
	target->file = copy;
	target->serial++;
	return 0;
}

void target_init(struct target *target, struct tickwheel *wheel)
{
	*target = (struct target){ .wheel = wheel, .file = -1 };
	must(look_at_wheel(target), "look at the wheel");
}

int target_update(struct target *target)
{
	struct stat known, present;

	if (!target->served)
		return look_at_wheel(target);
	if (fstat(target->file, &known) || fstat(tickwheel_file(target->wheel), &present))
		return -errno;
	if (known.st_dev == present.st_dev && known.st_ino == present.st_ino)
		return 0;
	return look_at_wheel(target);
}

bool target_is_removed(const struct target *target)
{
	int file = tickwheel_file(target->wheel);
	struct stat st;

	return file >= 0 && !fstat(file, &st) && !st.st_nlink;
}

int target_check_server(struct target *target)
{
	struct tickwheel_journal_info journal;

	if (target->server_away)
		target->server_away = !tickwheel_job_get_journal(target->wheel, &journal) &&
				      journal.state == TICKWHEEL_JOURNAL_NO_WRITER;
	return target->server_away ? -ENOTCONN : 0;
}
