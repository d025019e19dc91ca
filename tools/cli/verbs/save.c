// SPDX-License-Identifier: GPL-2.0
/* tickwheel save: writes a wheel to a file. saved/ has the format. */
#include <errno.h>
#include <stdlib.h>

#include "command.h"
#include "saved/saved.h"
#include "util/memory.h"
#include "util/replace.h"
#include "wheel/file.h"

static void check_listed(int err)
{
	if (err == -EIDRM)
		die(EXIT_FAILURE, "the wheel has been removed, so nothing is saved");
	must(err, "list the jobs");
}

/* A served wheel is an ordinary empty file, and to replace that would remove its jobs. */
static void check_is_no_wheel(const char *path)
{
	struct tickwheel *other;
	struct stat st;

	if (!stat(path, &st) && S_ISREG(st.st_mode) && !st.st_size &&
	    !tickwheel_open_path(must_have(realpath(path, NULL)), O_RDONLY, 0, NULL, &other))
		die(EXIT_FAILURE, "%s is a wheel; save to a file in another directory", path);
}

static int save_to_file(struct tickwheel *wheel, const struct stat *st, const char *path)
{
	struct replacement replacement;
	int err;

	check_is_no_wheel(path);
	/* Not everyone may read the wheel's data. */
	err = replace_begin(&replacement, path, 0600);
	if (err)
		return err;
	err = saved_write(replacement.file, wheel, st, file_clock(wheel));
	if (err)
		replace_abort(&replacement);
	check_listed(err);
	return replace_commit(&replacement);
}

static int save_to_output(struct tickwheel *wheel, const struct stat *st)
{
	check_listed(saved_write(stdout, wheel, st, file_clock(wheel)));
	errno = EIO;
	return fflush(stdout) || ferror(stdout) ? -errno : 0;
}

static void run_save(const struct options *options)
{
	/* The handle does not follow its path, so a save never mixes two wheels. */
	struct tickwheel_config config = { .flags = TICKWHEEL_ANY_CLOCK };
	struct tickwheel *wheel = file_open_as(options->operands[0], O_RDONLY, 0, config);
	const char *path = options->operands[1];
	struct stat st;
	int err;

	must(fstat(tickwheel_file(wheel), &st) ? -errno : 0, "look at the wheel");
	err = strcmp(path, "-") ? save_to_file(wheel, &st, path) : save_to_output(wheel, &st);
	if (err)
		die(EXIT_FAILURE, "cannot write %s: %s", path, replace_strerror(-err));
}

const struct command save_command = {
	.name = "save",
	.operands = " WHEEL FILE",
	.summary = "Write a wheel's jobs, options, owner and mode to a file",
	.details = "The wheel goes on working. A running job is saved as due. Whatever happens,\n"
		   "FILE is the old one or the new one, whole. A FILE of - is standard output.\n"
		   WHEEL_HELP,
	.example = "tickwheel save mail backup.jobs",
	.min_operands = 2,
	.max_operands = 2,
	.run = run_save,
};
