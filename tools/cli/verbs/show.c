// SPDX-License-Identifier: GPL-2.0
/* "tickwheel show" prints a wheel file, or the wheels of one process, in detail. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "inspect/chart.h"
#include "inspect/files.h"

static void print_bins(const char *key, const struct tickwheel_lateness *lateness)
{
	print(",\"%s\":[", key);
	for (int bin = 0; bin < TICKWHEEL_LATENESS_BINS; bin++)
		print("%s%" PRIu64, bin ? "," : "", (uint64_t)lateness->bins[bin]);
	print("]");
}

static void print_spans(const struct job_spans *spans)
{
	print(",\"time_left\":[");
	for (size_t i = 0; i < JOB_SPANS; i++)
		print("%s{\"below_ns\":%" PRIu64 ",\"jobs\":%" PRIu64 "}", i ? "," : "",
		      i < JOB_SPANS - 1 ? job_span_ns[i] : (uint64_t)TICKWHEEL_NEVER,
		      spans->counts[i]);
	print("]");
}

static void print_json(const struct wheel *wheel, const struct occupancy *occupancy)
{
	const struct tickwheel_info *info = &wheel->info;

	print("{");
	fdinfo_print_json(wheel);
	if (wheel->clock[0]) {
		print_bins("kernel_lateness", &info->kernel_lateness);
		print_bins("reader_lateness", &info->reader_lateness);
	}
	if (occupancy && wheel->jobs)
		print_spans(&occupancy->spans);
	if (!occupancy || wheel->jobs) {
		print("}\n");
		return;
	}

	print(",\"now_ns\":%" PRIu64 ",\"overdue\":%" PRIu64 ",\"idle\":%" PRIu64
	      ",\"never\":%" PRIu64 ",\"later_rounds\":%" PRIu64, (uint64_t)info->now_ns,
	      occupancy->overdue, occupancy->idle, occupancy->never, occupancy->later_rounds);
	print(",\"occupancy\":[");
	for (uint32_t i = 0; i < info->levels; i++) {
		const struct level *level = &occupancy->levels[i];

		print("%s{\"level\":%u,\"slot_ns\":%" PRIu64 ",\"cursor\":%u,\"timers\":%" PRIu64
		      ",\"slots\":[", i ? "," : "", i, level->slot_ns, level->cursor,
		      level->timers);
		for (uint32_t slot = 0; slot < info->slots; slot++)
			print("%s%u", slot ? "," : "", level->slots[slot]);
		print("]}");
	}
	print("]}\n");
}

static void print_jobs(const struct wheel *wheel)
{
	const struct tickwheel_job_info *jobs = &wheel->job_info;
	const struct tickwheel_journal_info *journal = &wheel->journal;

	print("jobs     names %" PRIu64 " of %" PRIu64 ", memory %s\n", (uint64_t)wheel->info.live,
	      (uint64_t)wheel->info.max_timers, view_bytes(wheel->info.memory_bytes).text);
	print("backlog  due %s, the oldest for %s%s\n", view_count(jobs->due).text,
	      duration_rough(jobs->oldest_due_ns).text,
	      jobs->paused ? "; the wheel is paused, so none is taken" : "");
	if (jobs->paused)
		print("paused   no job is taken until the wheel is resumed\n");
	print("calls    puts %s, takes %s, done %s\n", view_count(jobs->puts).text,
	      view_count(jobs->takes).text, view_count(jobs->done).text);
	print("retries  asked for %s, by death %s, by close %s, by lease %s\n",
	      view_count(jobs->retries_asked).text, view_count(jobs->retries_death).text,
	      view_count(jobs->retries_close).text, view_count(jobs->retries_lease).text);
	print("runs     snoozed %s, superseded %s, periods given up %s\n",
	      view_count(jobs->snoozes).text, view_count(jobs->superseded).text,
	      view_count(jobs->skipped).text);
	print("health   failing %s, the oldest run for %s\n", view_count(jobs->failing).text,
	      duration_rough(jobs->oldest_run_ns).text);
	print("storage  ");
	view_print_journal(journal);
	if (journal->state != TICKWHEEL_JOURNAL_NONE)
		print("\njournal  commits %s, store %s, lag %s", view_count(journal->commits).text,
		      view_bytes(journal->store_bytes).text, duration_rough(journal->lag_ns).text);
	print("\n");
}

static void print_timers(const struct wheel *wheel)
{
	const struct tickwheel_info *info = &wheel->info;
	const char *events = wheel->keyed ? "tickets" : "events";
	uint64_t live = info->live, most = info->max_timers;

	if (!wheel->keyed)
		print("timers   live %" PRIu64 " of %" PRIu64, live, most);
	else if (wheel->scanned)
		print("keys     set %" PRIu64 " of %" PRIu64 " (counted by a scan)", live, most);
	else
		print("keys     %" PRIu64 " (only a scan can count those set)", most);
	print(", memory %s\n", view_bytes(info->memory_bytes).text);
	print("backlog  unread %s %s, lag %s\n", events, view_count(info->due).text,
	      duration_rough(info->lag_ns).text);
	print("calls    %s %s, %s %s, wake-ups %s\n", wheel->keyed ? "rings" : "operations",
	      view_count(wheel->keyed ? info->rings : info->ops).text, events,
	      view_count(info->events).text, view_count(info->wakeups).text);
}

static void print_plain(const struct style *style, const struct wheel *wheel,
			const struct occupancy *occupancy)
{
	const struct tickwheel_info *info = &wheel->info;

	print("%swheel %" PRIu64 "%s, held by ", style->bold, (uint64_t)info->serial, style->plain);
	if (wheel->holder_count)
		view_print_holder(&wheel->holders[0], COLUMNS / 2);
	else
		print(wheel->is_served ? "tickwheel serve" : "nobody that we can see");
	if (wheel->holder_count > 1 && wheel->path)
		print(" and %zu more", wheel->holder_count - 1);
	if (wheel->path || info->name[0]) {
		print("\n%-8s ", wheel->path ? "file" : "name");
		print_text(text_of(wheel->path ?: info->name), false);
	}
	if (!wheel->clock[0]) {
		print("\nnot set up yet\n");
		return;
	}

	print("\nclock    %s, tick %s, slots %u, levels %u\n", wheel->clock,
	      duration_exact(info->tick_ns).text, info->slots, info->levels);
	if (wheel->jobs)
		print_jobs(wheel);
	else
		print_timers(wheel);
	print("work     hrtimer expiries %s, visits %s, largest slice %s\n",
	      view_count(info->expiries).text, view_count(info->visits).text,
	      view_count(info->max_slice).text);
	print("latest   kernel %s, reader %s\n", duration_rough(info->kernel_lateness.max_ns).text,
	      duration_rough(info->reader_lateness.max_ns).text);
	if (occupancy && wheel->jobs)
		chart_jobs(style, &wheel->job_info, &occupancy->spans);
	else if (occupancy)
		chart_occupancy(style, info, occupancy);
	chart_lateness(style, info);
}

static void show_wheel(const struct view *view, struct wheel *wheel, int own)
{
	struct occupancy occupancy = { 0 };
	int err = wheel->clock[0] ? occupancy_measure(&occupancy, wheel, own) : 0;
	const struct occupancy *detail = wheel->clock[0] && !err ? &occupancy : NULL;

	if (view->options->json)
		print_json(wheel, detail);
	else
		print_plain(&view->style, wheel, detail);
	occupancy_free(&occupancy);

	if (!err)
		return;
	output_drain();
	complain("counters only: cannot borrow the wheel: %s", strerror(-err));
	if (err == -EPERM || err == -EACCES)
		complain("a scan of its timers needs the right to trace its holder; try sudo");
}

static void parse_target(const struct options *options, pid_t *pid, int *fd)
{
	struct text rest = text_of(options->operands[0]), digits = text_take_digits(&rest);
	bool has_fd = text_take(&rest, ":");
	uint64_t process, descriptor = 0;

	if (!text_to_number(digits, 10, INT_MAX, &process) || !process ||
	    (has_fd && !text_to_number(rest, 10, INT_MAX, &descriptor)))
		usage_error(options->command, "'%s': expected PID or PID:FD, as list prints them",
			    options->operands[0]);
	*pid = process;
	*fd = has_fd ? (int)descriptor : -1;
}

static void draw_process(const struct view *view)
{
	struct scan scan = { 0 };
	int err, fd;
	pid_t pid;

	parse_target(view->options, &pid, &fd);
	err = procfs_scan_process(&scan, pid, fd);
	if (err)
		die(EXIT_FAILURE, "cannot look into process %d: %s%s", pid, strerror(-err),
		    err == -EACCES ? "; try sudo" : "");
	if (!scan.count)
		die(EXIT_FAILURE, "%s holds no wheel; see 'tickwheel list'",
		    view->options->operands[0]);

	for (size_t i = 0; i < scan.count; i++) {
		if (i && !view->options->json)
			print("\n");
		show_wheel(view, &scan.wheels[i], -1);
	}
	procfs_free(&scan);
}

static void draw_file(const struct view *view)
{
	struct scan scan = { 0 };
	struct wheel *wheel;
	int fd;

	files_require_replay(view->options->operands[0]);
	wheel = files_scan_one(&scan, view->options->operands[0], &fd);
	show_wheel(view, wheel, fd);
	close(fd);
	procfs_free(&scan);
}

static void run_show(const struct options *options)
{
	struct text rest = text_of(options->operands[0]);
	bool is_process = text_take_digits(&rest).len ? !rest.len || rest.at[0] == ':' : !rest.len;

	view_run(options, is_process ? draw_process : draw_file);
}

const struct command show_command = {
	.name = "show",
	.operands = " WHEEL|PID[:FD]",
	.summary = "Draw a wheel's occupancy and lateness",
	.details = "Without FD, shows each wheel of the process. Looking takes no event. The\n"
		   "scan of its timers needs the right to trace the process; the rest does not.\n"
		   WHEEL_HELP "A name that is a number needs its path.\n",
	.example = "sudo tickwheel show --watch $(pidof -s myserver)",
	.takes = TAKES(WATCH) | TAKES(JSON),
	.min_operands = 1,
	.max_operands = 1,
	.run = run_show,
};
