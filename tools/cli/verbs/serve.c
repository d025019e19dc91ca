// SPDX-License-Identifier: GPL-2.0
/* tickwheel serve: has the job wheels of an ordinary directory, in place of the module. */
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "serve/server.h"
#include "util/notify.h"
#include "util/signals.h"

static const char *choose_directory(const struct options *options)
{
	if (options->operand_count)
		return options->operands[0];
	/* That directory is the module's, and is on no disk. */
	if (!strcmp(tickwheel_directory(), TICKWHEEL_DIRECTORY) && !getenv("TICKWHEEL_DIR"))
		usage_error(options->command, "serve needs a directory; for this and every other "
			    "command, name it with: export TICKWHEEL_DIR=$HOME/jobs");
	return tickwheel_directory();
}

static uint64_t quarter_of_memory(void)
{
	return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;
}

static void run_serve(const struct options *options)
{
	static struct store store;
	const char *directory;

	signals_ignore_writes();
	descriptors_init();
	server_init();
	feed_init();
	directory = directory_open(choose_directory(options));
	store_open(&store, options->store ?: must_format("%s/" TWL_CONTROL, directory), true);

	/* Clients that come during the replay wait in the socket's queue. */
	connections_listen(directory);
	wheel_long_gone();
	recover_wheels(&store, directory);
	wheels_set_limits(options->size_bytes ?: quarter_of_memory());
	signals_catch();
	feed_start_writer(&store);
	notify_ready();

	server_run();
	if (!feed_stop_writer())
		die(EXIT_FAILURE, "the latest changes are not in %s", store.path);
	connections_say_goodbye();
}

const struct command serve_command = {
	.name = "serve",
	.operands = " [DIRECTORY]",
	.summary = "Serve job wheels in an ordinary directory, with no module",
	.details = "DIRECTORY is $TICKWHEEL_DIR by default, and is made if it is missing. Its\n"
		   "wheels then work as those of a mount do, and are kept on disk in\n"
		   "DIRECTORY/.tickwheel. The server needs no privilege. It runs until it is\n"
		   "stopped, and programs carry on by themselves when it is started again.\n",
	.example = "export TICKWHEEL_DIR=$HOME/jobs; tickwheel serve &",
	.takes = TAKES(STORE) | TAKES(SIZE),
	.max_operands = 1,
	.run = run_serve,
};
