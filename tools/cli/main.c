// SPDX-License-Identifier: GPL-2.0
/* The table of verbs, and the way from the command line to one of them. */
#include <stdlib.h>

#include "command.h"
#include "wheel/module.h"

static const struct command *const commands[] = {
	&after_command, &every_command, &pipe_command,
	&put_command, &add_command, &schedule_command, &run_command, &take_command,
	&cancel_command, &move_command, &retry_command, &pause_command, &resume_command,
	&next_command,
	&save_command, &restore_command, &create_command,
	&serve_command, &journal_command, &export_command,
	&list_command, &show_command, &metrics_command,
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (text_is_keyword(text_of(name), commands[i]->name))
			return commands[i];
	usage_error(NULL, "unknown %s '%s'", name[0] == '-' ? "option" : "command", name);
}

static void print_help(void)
{
	print("Usage: tickwheel COMMAND [OPTION]... [OPERAND]...\n"
	      "Run timers and jobs on the kernel's timing wheels, and look inside them.\n\nCommands:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		print("  %-8s %s\n", commands[i]->name, commands[i]->summary);
	print("\nOptions:\n"
	      "  --help     show this help; after a command, that command's\n"
	      "  --version  show the versions of the library and the module\n\n"
	      "Exit status: 0, 1 for a failure, 2 for a mistake in usage, and 3 if a change\n"
	      "may not be on the disk.\n\n"
	      "Example:\n  tickwheel after 250ms 1.5s\n");
}

static void run(int argc, char **argv)
{
	struct options options;

	if (argc < 1)
		usage_error(NULL, "expected a command");

	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V")) {
		module_print_versions();
	} else if (!strcmp(argv[0], "help") && argc > 1) {
		options_help(find_command(argv[1]));
	} else if (!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") ||
		   !strcmp(argv[0], "-h")) {
		print_help();
	} else {
		options_parse(find_command(argv[0]), argc, argv, &options);
		options.command->run(&options);
	}
}

int main(int argc, char **argv)
{
	output_init();
	run(argc - 1, argv + 1);
	output_drain();
	return output_failed() ? EXIT_FAILURE : EXIT_SUCCESS;
}
