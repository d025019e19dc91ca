// SPDX-License-Identifier: GPL-2.0
/* "tickwheel list" prints each wheel on the machine once, or the jobs of one wheel. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "inspect/files.h"
#include "inspect/jobs.h"
#include "jobs/job.h"
#include "wheel/file.h"
#include "wheel/journal.h"
#include "wheel/module.h"

#define ROW		"%6s %-9s %6s %7s %6s %6s %6s %6s "
#define ROW_WIDTH	60

static void print_row(const struct wheel *wheel)
{
	const struct tickwheel_info *info = &wheel->info;
	uint64_t lag_ns = wheel->jobs ? wheel->job_info.oldest_due_ns : info->lag_ns;
	char geometry[24];

	snprintf(geometry, sizeof(geometry), "%ux%u", info->slots, info->levels);
	if (wheel->clock[0])
		print(ROW, view_count(info->serial).text, wheel->clock,
		      duration_rough(info->tick_ns).text, geometry,
		      wheel->keyed ? "keyed" : view_count(info->live).text,
		      view_bytes(info->memory_bytes).text,
		      view_count(wheel->jobs ? wheel->job_info.due : info->due).text,
		      duration_rough(lag_ns).text);
	else
		print(ROW, view_count(info->serial).text, "unset", "-", "-", "-", "-", "-", "-");

	for (size_t i = 0; i < wheel->holder_count; i++) {
		print("%*s", i ? ROW_WIDTH : 0, "");
		view_print_holder(&wheel->holders[i], COLUMNS - ROW_WIDTH);
		print("\n");
	}
	if (!wheel->holder_count)
		print("-\n");
	if (wheel->path || info->name[0]) {
		print("%6s %s ", "", wheel->jobs ? "jobs" : wheel->is_file ? "file" : "name");
		print_text(text_of(wheel->path ?: info->name), false);
		print("\n");
	}
	if (wheel->jobs) {
		print("%11s ", "");
		if (wheel->job_info.paused)
			print("paused; ");
		view_print_journal(&wheel->journal);
		print("\n");
	}
}

static void draw_list(const struct view *view)
{
	struct scan scan = { 0 };

	files_scan_machine(&scan);
	if (!view->options->json)
		print("%s" ROW "HOLDERS%s\n", view->style.bold, "WHEEL", "CLOCK", "TICK", "SLOTS",
		      "TIMERS", "MEMORY", "DUE", "LAG", view->style.plain);
	for (size_t i = 0; i < scan.count; i++) {
		if (view->options->json) {
			print("{");
			fdinfo_print_json(&scan.wheels[i]);
			print("}\n");
		} else {
			print_row(&scan.wheels[i]);
		}
	}

	output_drain();
	if (!view->frame && !scan.count && !scan.mount_count &&
	    strcmp(tickwheel_directory(), TICKWHEEL_DIRECTORY))
		complain("%s has no server; start one: tickwheel serve &", tickwheel_directory());
	else if (!view->frame && !scan.count && !scan.mount_count && !module_is_loaded())
		complain("the module is not loaded; load it: sudo modprobe tickwheel; "
			 "or set TICKWHEEL_DIR to a directory of 'tickwheel serve'");
	else if (!view->frame && scan.denied && module_is_loaded())
		complain("could not look into %zu of the processes; root sees more", scan.denied);
	if (!view->frame && scan.denied_files)
		complain("could not read %zu of the wheel files; root sees more",
			 scan.denied_files);
	for (size_t i = 0; i < scan.mount_count; i++)
		trouble_report(scan.mounts[i].path, &scan.mounts[i].journal);
	procfs_free(&scan);
}

static void draw_jobs(const struct view *view)
{
	const struct options *options = view->options;
	const char *name = options->operands[0];
	struct tickwheel_journal_info journal;
	struct selection selection;
	struct tickwheel *wheel;
	size_t count;
	int err;

	files_require_replay(name);
	selection = selection_of(options);
	wheel = file_open(name, O_RDONLY, 0);
	err = jobs_print_table(wheel, &selection, view, &count);
	if (err)
		die(EXIT_FAILURE, "cannot list the jobs: %s", file_strerror(wheel, -err));
	output_drain();
	if (selection.name && !count && !options->watch_ns)
		die(EXIT_FAILURE, "cannot list '%s': no such job", selection.name);
	/* On standard output, a script would take the number for another job. */
	if ((options->given & TAKES_SELECTION) || isatty(STDOUT_FILENO))
		complain("%zu job%s", count, count == 1 ? "" : "s");
	job_warn_if_paused(wheel, name);
	if (!tickwheel_job_get_journal(wheel, &journal))
		trouble_report(name, &journal);
	tickwheel_close(wheel);
}

static void run_list(const struct options *options)
{
	if (!options->operand_count && (options->given & TAKES_SELECTION))
		usage_error(options->command, "--state, --match and --all need a WHEEL");
	view_run(options, options->operand_count ? draw_jobs : draw_list);
}

const struct command list_command = {
	.name = "list",
	.operands = " [WHEEL] [NAME]",
	.summary = "List the machine's wheels and who holds them, or one wheel's jobs",
	.details = "SLOTS is slots a level x levels. DUE counts unread events, and LAG is the age\n"
		   "of the oldest tick with work left. A holder is PID:FD, as show takes it.\n"
		   "Only a scan can count the timers of a keyed wheel; show makes one.\n"
		   "Each job wheel is journalled or only in memory. If a journal is in trouble,\n"
		   "standard error has the cause and the cure.\n"
		   "A job's LEFT is negative once its time has passed, and for a run counts from\n"
		   "its start. A name's last failure is on a line below it, and so is a schedule.\n"
		   SELECTION_HELP WHEEL_HELP,
	.example = "sudo tickwheel list",
	.takes = TAKES(WATCH) | TAKES(JSON) | TAKES_SELECTION,
	.max_operands = 2,
	.run = run_list,
};
