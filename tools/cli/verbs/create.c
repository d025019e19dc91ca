// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "time/clock.h"
#include "wheel/file.h"

/* Until now it was its owner's alone, so that no other group had a moment's access. */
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

static void compare(const struct options *options, struct tickwheel *wheel)
{
	const char *name = options->operands[0];
	struct stat st;

	/* To the library, the monotonic clock's zero accepts any. */
	if (GIVEN(options, CLOCK) && file_clock(wheel) != (options->config.flags & CLOCK_FLAGS))
		die(EXIT_FAILURE, "%s exists with other options; see 'tickwheel show %s'", name,
		    name);
	if (!fstat(tickwheel_fd(wheel), &st) &&
	    ((GIVEN(options, MODE) && (st.st_mode & 0777) != options->mode) ||
	     (GIVEN(options, GROUP) && st.st_gid != options->group)))
		complain("warning: %s exists, and keeps its mode %03o and group %u", name,
			 st.st_mode & 0777, st.st_gid);
}

static void run_create(const struct options *options)
{
	const char *name = options->operands[0];
	mode_t mask = umask(0);
	mode_t mode = GIVEN(options, MODE) ? options->mode : FILE_MODE & ~mask;
	struct tickwheel *wheel = file_open(name, O_WRONLY | O_CREAT | O_EXCL,
					    GIVEN(options, GROUP) ? mode & 0700 : mode,
					    &options->config);

	if (wheel) {
		grant(options, tickwheel_fd(wheel), mode);
	} else {
		wheel = file_open(name, O_WRONLY | O_CREAT, mode, &options->config);
		compare(options, wheel);
	}
}

const struct command create_command = {
	.name = "create",
	.operands = " WHEEL",
	.summary = "Make a job wheel with chosen options",
	.details = "A wheel that exists is left as it is; that is an error only if its options\n"
		   "differ. Putting needs the right to write, and taking to read and write.\n"
		   WHEEL_HELP,
	.example = "sudo tickwheel create mail --mode 660 --group www-data",
	.takes = TAKES_GEOMETRY | TAKES(MODE) | TAKES(GROUP),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_create,
};
