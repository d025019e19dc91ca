// SPDX-License-Identifier: GPL-2.0
/* This file defines the metrics of "tickwheel metrics", and prints them for Prometheus. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "inspect/prometheus.h"
#include "time/duration.h"
#include "util/output.h"

#define INFO(member)	offsetof(struct wheel, info.member)
#define JOBS(member)	offsetof(struct wheel, job_info.member)

struct family {
	const char *name;
	const struct type *type;
	const char *help;
	size_t offset;		/* This locates the value in struct wheel. */
};

struct type {
	const char *name;
	void (*print)(const struct family *family, const struct wheel *wheel);
};

static const void *member_at(const struct wheel *wheel, size_t offset)
{
	return (const char *)wheel + offset;
}

static struct label seconds(uint64_t ns)
{
	struct label label = duration_seconds(ns);

	*strchr(label.text, 's') = '\0';
	return label;
}

/* Escapes @value as "tickwheel list" does, and then escapes " and \ as Prometheus requires. */
static void print_label(const char *key, const char *value)
{
	char text[TEXT_ESCAPED_SIZE(PATH_MAX)];

	print("%s=\"", key);
	for (const char *at = text_escape(text, text_of(value), false); *at; at++)
		print("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	print("\"");
}

/*
 * Prints a sample's name and common labels, and leaves the brace open. The serial number tells
 * apart two wheels that have the same name.
 */
static void begin_sample(const struct family *family, const char *suffix, const struct wheel *wheel)
{
	print("tickwheel_%s%s{", family->name, suffix);
	print_label("name", fdinfo_name(wheel));
	print(",");
	/*
	 * A file gets an empty command, so that its series stays the same when its holders change.
	 */
	print_label("command", wheel->is_file ? "" : wheel->holders[0].command);
	print(",wheel=\"%" PRIu64 "\"", (uint64_t)wheel->info.serial);
}

static void print_about(const struct family *family, const struct wheel *wheel)
{
	begin_sample(family, "", wheel);
	print(",kind=\"%s\",clock=\"%s\"} 1\n", fdinfo_kind(wheel), wheel->clock);
}

/* Ends a sample of the family @name. A time is given in nanoseconds, and printed in seconds. */
static void end_sample(const char *name, uint64_t value)
{
	if (strstr(name, "_seconds"))
		print("} %s\n", seconds(value).text);
	else
		print("} %" PRIu64 "\n", value);
}

static void print_scalar(const struct family *family, const struct wheel *wheel)
{
	uint64_t value = *(const __u64 *)member_at(wheel, family->offset);

	if (family->offset == INFO(live) && wheel->keyed)
		return;
	begin_sample(family, "", wheel);
	end_sample(family->name, value);
}

static void print_histogram(const struct family *family, const struct wheel *wheel)
{
	const struct tickwheel_lateness *lateness = member_at(wheel, family->offset);
	bool of_kernel = lateness == &wheel->info.kernel_lateness;
	uint64_t sum = of_kernel ? wheel->info.kernel_late_sum_ns : wheel->info.reader_late_sum_ns;
	uint64_t count = 0;

	for (int bin = 0; bin < TICKWHEEL_LATENESS_BINS; bin++) {
		count += lateness->bins[bin];
		begin_sample(family, "_bucket", wheel);
		print(",le=\"%s\"} %" PRIu64 "\n",
		      bin < TICKWHEEL_LATENESS_BINS - 1 ? seconds(NS_PER_US << bin).text : "+Inf",
		      count);
	}
	begin_sample(family, "_sum", wheel);
	print("} %s\n", seconds(sum).text);
	begin_sample(family, "_count", wheel);
	print("} %" PRIu64 "\n", count);
}

static void print_retries(const struct family *family, const struct wheel *wheel)
{
	static const char *const causes[] = { "asked", "death", "close", "lease" };
	const struct tickwheel_job_info *jobs = &wheel->job_info;
	const uint64_t counts[] = {
		jobs->retries_asked, jobs->retries_death, jobs->retries_close, jobs->retries_lease,
	};

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		begin_sample(family, "", wheel);
		print(",cause=\"%s\"} %" PRIu64 "\n", causes[i], counts[i]);
	}
}

static const struct type about = { "gauge", print_about };
static const struct type gauge = { "gauge", print_scalar };
static const struct type counter = { "counter", print_scalar };
static const struct type histogram = { "histogram", print_histogram };
static const struct type retries = { "counter", print_retries };

/* Only job wheels have the families whose names begin with jobs_. */
static const struct family families[] = {
	{ "wheel_info", &about, "The kind and the clock.", 0 },
	{ "timers", &gauge, "Live timers of an id wheel, or names of a job wheel.", INFO(live) },
	{ "max_timers", &gauge, "The cap on timers, or the number of keys.", INFO(max_timers) },
	{ "memory_bytes", &gauge, "Kernel memory that the wheel holds.", INFO(memory_bytes) },
	{ "unread_events", &gauge, "Events or tickets waiting to be read.", INFO(due) },
	{ "lag_seconds", &gauge, "Age of the oldest tick with work left.", INFO(lag_ns) },
	{ "events_total", &counter, "Events or tickets read.", INFO(events) },
	{ "wakeups_total", &counter, "Times the descriptor turned readable.", INFO(wakeups) },
	{ "operations_total", &counter, "Operations run by ioctl.", INFO(ops) },
	{ "rings_total", &counter, "System calls made to set keys.", INFO(rings) },
	{ "expiries_total", &counter, "Times the hrtimer fired.", INFO(expiries) },
	{ "visits_total", &counter, "Timers or lines of keys examined.", INFO(visits) },
	{ "kernel_lateness_seconds", &histogram, "From a timer's tick until it was found due.",
	  INFO(kernel_lateness) },
	{ "reader_lateness_seconds", &histogram, "From a timer's tick until it was read.",
	  INFO(reader_lateness) },
	{ "jobs_waiting", &gauge, "Jobs that wait for their time, or for a run.", JOBS(waiting) },
	{ "jobs_due", &gauge, "The backlog: jobs that can be taken.", JOBS(due) },
	{ "jobs_running", &gauge, "Jobs that are taken and not yet ended.", JOBS(running) },
	{ "jobs_parked", &gauge, "Jobs that wait for a person.", JOBS(parked) },
	{ "jobs_failing", &gauge, "Names that have failed since a success.", JOBS(failing) },
	{ "jobs_paused", &gauge, "1 while the wheel is paused.", JOBS(paused) },
	{ "jobs_bytes", &gauge, "The size of names, data and reasons.", JOBS(bytes) },
	{ "jobs_oldest_due_seconds", &gauge, "Age of the oldest due job.", JOBS(oldest_due_ns) },
	{ "jobs_oldest_run_seconds", &gauge, "Age of the oldest run.", JOBS(oldest_run_ns) },
	{ "jobs_put_total", &counter, "Jobs made or replaced.", JOBS(puts) },
	{ "jobs_taken_total", &counter, "Runs begun.", JOBS(takes) },
	{ "jobs_done_total", &counter, "Runs that succeeded.", JOBS(done) },
	{ "jobs_retried_total", &retries, "Runs that failed, by cause.", 0 },
	{ "jobs_snoozed_total", &counter, "Runs that were put off.", JOBS(snoozes) },
	{ "jobs_superseded_total", &counter, "Jobs dropped for a newer one.", JOBS(superseded) },
	{ "jobs_skipped_total", &counter, "Periods that were given up.", JOBS(skipped) },
};

static void begin_family(const char *name, const char *type, const char *help)
{
	print("# HELP tickwheel_%s %s\n# TYPE tickwheel_%s %s\n", name, help, name, type);
}

static void begin_mount_sample(const char *name, const struct mount *mount)
{
	print("tickwheel_%s{", name);
	print_label("mount", mount->path);
}

/* Every state has a series, so that none comes or goes when the state changes. */
static void print_journal_states(const struct scan *scan)
{
	begin_family("journal_state", "gauge", "1 for the state that the mount's journal is in.");
	for (size_t i = 0; i < scan->mount_count; i++) {
		for (size_t state = 0; state < ARRAY_SIZE(fdinfo_journal_states); state++) {
			begin_mount_sample("journal_state", &scan->mounts[i]);
			print(",state=\"%s\"} %d\n", fdinfo_journal_states[state],
			      state == scan->mounts[i].journal.state);
		}
	}
}

/* Only the mounts that have a journal have these families. */
static void print_journals(const struct scan *scan)
{
	static const struct {
		const char *name, *type, *help;
	} journal_families[] = {
		{ "journal_replayed", "gauge", "0 until the store has been replayed." },
		{ "journal_errno", "gauge", "Why the disk is failing, or 0; 28 means full." },
		{ "journal_lag_seconds", "gauge", "Age of the oldest change not on the disk." },
		{ "journal_commits_total", "counter", "Rounds of changes written." },
		{ "journal_store_bytes", "gauge", "The size of the store." },
	};

	for (size_t n = 0; n < ARRAY_SIZE(journal_families); n++) {
		const char *name = journal_families[n].name;

		begin_family(name, journal_families[n].type, journal_families[n].help);
		for (size_t i = 0; i < scan->mount_count; i++) {
			const struct tickwheel_journal_info *journal = &scan->mounts[i].journal;
			const uint64_t values[ARRAY_SIZE(journal_families)] = {
				!(journal->flags & TICKWHEEL_JOURNAL_FRESH), journal->error,
				journal->lag_ns, journal->commits, journal->store_bytes,
			};

			if (journal->state == TICKWHEEL_JOURNAL_NONE)
				continue;
			begin_mount_sample(name, &scan->mounts[i]);
			end_sample(name, values[n]);
		}
	}
}

void prometheus_print(const struct scan *scan)
{
	for (size_t n = 0; n < ARRAY_SIZE(families); n++) {
		const struct family *family = &families[n];
		bool of_jobs = !strncmp(family->name, "jobs_", 5);

		begin_family(family->name, family->type->name, family->help);
		for (size_t i = 0; i < scan->count; i++)
			if (scan->wheels[i].clock[0] && (scan->wheels[i].jobs || !of_jobs))
				family->type->print(family, &scan->wheels[i]);
	}
	print_journal_states(scan);
	print_journals(scan);
	begin_family("hidden_files", "gauge", "Wheel files that could not be read.");
	print("tickwheel_hidden_files %zu\n", scan->denied_files);
	begin_family("hidden_processes", "gauge",
		     "Processes whose wheels could not be looked for.");
	print("tickwheel_hidden_processes %zu\n", scan->denied);
}
