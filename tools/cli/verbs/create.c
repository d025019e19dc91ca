// SPDX-License-Identifier: GPL-2.0
/* tickwheel create: makes a job wheel, or checks that the one which exists is as asked for. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "wheel/file.h"

/* Until now the wheel was its owner's alone, so that no other group had a moment's access. */
static void grant(const struct options *options, int fd, mode_t mode)
{
	if (GIVEN(options, GROUP) && fchown(fd, -1, options->group)) {
		complain("cannot give %s to the group %u: %m", options->operands[0],
			 options->group);
		unlink(file_path(options->operands[0]));
		die(EXIT_FAILURE, "choose a group that you are in, or use sudo");
	}
	if (fchmod(fd, mode))
		die(EXIT_FAILURE, "cannot set the mode of %s: %m", options->operands[0]);
}

/* The caller is about to trust the wheel with jobs, and its owner can always read those. */
static void check_rights(const struct options *options, int fd, mode_t mode)
{
	char *path = shell_quote(file_path(options->operands[0]));
	struct stat st;

	if (fstat(fd, &st))
		die(EXIT_FAILURE, "cannot look at %s: %m", path);
	if (st.st_uid && st.st_uid != geteuid())
		die(EXIT_FAILURE, "%s exists, and belongs to user %u; remove it, or use chown",
		    path, st.st_uid);
	if (GIVEN(options, GROUP) && st.st_gid != options->group)
		die(EXIT_FAILURE,
		    "%s exists with group %u; to change that: chgrp %u %s && chmod %03o %s", path,
		    st.st_gid, options->group, path, mode, path);
	if ((GIVEN(options, MODE) || GIVEN(options, GROUP)) && (st.st_mode & 0777) != mode)
		die(EXIT_FAILURE, "%s exists with mode %03o; to change that: chmod %03o %s", path,
		    st.st_mode & 0777, mode, path);
}

static void run_create(const struct options *options)
{
	/* To name a group is to share the wheel with it. */
	mode_t usual = GIVEN(options, GROUP) ? 0660 : tickwheel_default_mode();
	mode_t mode = GIVEN(options, MODE) ? options->mode : usual;
	const char *name = options->operands[0];
	struct tickwheel *wheel;
	int err;

	umask(0);
	wheel = file_open_as(name, O_WRONLY | O_CREAT | O_EXCL,
			     GIVEN(options, GROUP) ? mode & 0700 : mode, file_config(options));
	if (wheel) {
		grant(options, tickwheel_file(wheel), mode);
	} else {
		wheel = file_open_as(name, O_WRONLY | O_CREAT, mode, file_config(options));
		check_rights(options, tickwheel_file(wheel), mode);
	}
	err = tickwheel_job_sync(wheel);
	if (err == -EREMOTEIO)
		file_die_unsynced(wheel, name, "made");
	must(err, "sync the wheel");
}

const struct command create_command = {
	.name = "create",
	.operands = " WHEEL",
	.summary = "Make a job wheel with chosen options",
	.details = "The clock is realtime by default. The mode is 660 with --group or a umask\n"
		   "that lets the group write, and otherwise 600. Putting needs the right to\n"
		   "write, and taking to read and write. A wheel that exists is left as it is.\n"
		   "That is an error if its options, mode or group differ, or another owns it.\n"
		   SYNC_HELP WHEEL_HELP,
	.example = "sudo tickwheel create mail --group www-data",
	.takes = TAKES_GEOMETRY | TAKES(MODE) | TAKES(GROUP),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_create,
};
