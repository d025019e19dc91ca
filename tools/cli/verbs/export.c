// SPDX-License-Identifier: GPL-2.0
/* tickwheel export: turns a journal's store into saved files, by way of local wheels. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "journal/replay.h"
#include "saved/saved.h"
#include "time/clock.h"

/* The store has dates and so does a saved file. On the real-time clock they pass unchanged. */
static int create_wheel(void *directory, uint64_t serial, struct tickwheel_config *config,
			struct tickwheel **wheel)
{
	(void)directory;
	(void)serial;
	if (!(config->flags & TICKWHEEL_CLOCK_MANUAL))
		config->flags = (config->flags & ~CLOCK_FLAGS) | TICKWHEEL_CLOCK_REALTIME;
	config->flags |= TICKWHEEL_LOCAL;
	return tickwheel_open(config, wheel);
}

static void remove_wheel(void *directory, uint64_t serial, struct tickwheel *wheel)
{
	(void)directory;
	(void)serial;
	tickwheel_close(wheel);
}

static void save_wheel(void *directory, const struct tickwheel_wheel_change *file,
		       struct tickwheel *wheel)
{
	struct stat st = { .st_uid = file->uid, .st_gid = file->gid, .st_mode = file->mode };
	char *path = must_format("%s/%s", (char *)directory, file->name);
	FILE *out = fopen(path, "wxe");

	if (!out || saved_write(out, wheel, &st, file->setup.flags & CLOCK_FLAGS) || fflush(out) ||
	    ferror(out) || fsync(fileno(out)) || fclose(out))
		die(EXIT_FAILURE, "cannot write %s: %m", path);
	print_text(text_of(path), false);
	print("\n");
	tickwheel_close(wheel);
	free(path);
}

static void run_export(const struct options *options)
{
	struct replay_target target = {
		create_wheel, remove_wheel, save_wheel, options->operands[1],
	};
	static struct store store;

	store_open(&store, options->operands[0], false);
	/* Not everyone may read the wheels' data. */
	umask(077);
	if (mkdir(options->operands[1], 0700) && errno != EEXIST)
		die(EXIT_FAILURE, "cannot make %s: %m", options->operands[1]);
	if (!replay(&store, &target))
		die(EXIT_FAILURE, "the files have all that could be read, but the rest is lost");
}

const struct command export_command = {
	.name = "export",
	.operands = " STORE DIRECTORY",
	.summary = "Turn a journal's store into files for restore",
	.details = "Each wheel becomes a file of its name in DIRECTORY, and its path is printed.\n"
		   "No file is overwritten. This needs no module, and STORE must have no writer.\n",
	.example = "tickwheel export /var/lib/tickwheel rescued",
	.min_operands = 2,
	.max_operands = 2,
	.run = run_export,
};
