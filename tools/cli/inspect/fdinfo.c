// SPDX-License-Identifier: GPL-2.0
/* This file parses a wheel's entry in /proc/PID/fdinfo, and prints what it found as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inspect/fdinfo.h"
#include "util/output.h"

#define FIELD(key, member) \
	{ key, offsetof(struct wheel, member), sizeof(((struct wheel *)0)->member) }

/* These are the numeric keys of fdinfo. The JSON output uses them too, with _ in place of -. */
static const struct field {
	const char *key;
	size_t offset, size;
} fields[] = {
	FIELD("tick-ns", info.tick_ns),
	FIELD("slots", info.slots),
	FIELD("levels", info.levels),
	FIELD("max-timers", info.max_timers),
	FIELD("live", info.live),
	FIELD("due", info.due),
	FIELD("lag-ns", info.lag_ns),
	FIELD("memory-bytes", info.memory_bytes),
	FIELD("ops", info.ops),
	FIELD("events", info.events),
	FIELD("wakeups", info.wakeups),
	FIELD("expiries", info.expiries),
	FIELD("visits", info.visits),
	FIELD("max-slice", info.max_slice),
	FIELD("kernel-late-max-ns", info.kernel_lateness.max_ns),
	FIELD("reader-late-max-ns", info.reader_lateness.max_ns),
	FIELD("kernel-late-sum-ns", info.kernel_late_sum_ns),
	FIELD("reader-late-sum-ns", info.reader_late_sum_ns),
	FIELD("rings", info.rings),
	FIELD("jobs-waiting", job_info.waiting),
	FIELD("jobs-due", job_info.due),
	FIELD("jobs-running", job_info.running),
	FIELD("jobs-parked", job_info.parked),
	FIELD("jobs-bytes", job_info.bytes),
	FIELD("jobs-oldest-due-ns", job_info.oldest_due_ns),
	FIELD("jobs-puts", job_info.puts),
	FIELD("jobs-takes", job_info.takes),
	FIELD("jobs-done", job_info.done),
	FIELD("jobs-retries-asked", job_info.retries_asked),
	FIELD("jobs-retries-death", job_info.retries_death),
	FIELD("jobs-retries-close", job_info.retries_close),
	FIELD("jobs-retries-lease", job_info.retries_lease),
	FIELD("jobs-snoozes", job_info.snoozes),
	FIELD("jobs-superseded", job_info.superseded),
	FIELD("jobs-skipped", job_info.skipped),
	FIELD("jobs-failing", job_info.failing),
	FIELD("jobs-oldest-run-ns", job_info.oldest_run_ns),
	FIELD("jobs-paused", job_info.paused),
	FIELD("journal-error", journal.error),
	FIELD("journal-lag-ns", journal.lag_ns),
	FIELD("journal-commits", journal.commits),
	FIELD("journal-store-bytes", journal.store_bytes),
};

const char *const fdinfo_journal_states[] = {
	[TICKWHEEL_JOURNAL_NONE] = "none",
	[TICKWHEEL_JOURNAL_OK] = "ok",
	[TICKWHEEL_JOURNAL_NO_WRITER] = "no-writer",
	[TICKWHEEL_JOURNAL_FAILING] = "failing",
};

static bool field_applies(const struct wheel *wheel, const struct field *field)
{
	if (!strncmp(field->key, "journal-", 8))
		return wheel->journal.state != TICKWHEEL_JOURNAL_NONE;
	return wheel->jobs || strncmp(field->key, "jobs-", 5);
}

static void field_set(struct wheel *wheel, const struct field *field, uint64_t value)
{
	void *member = (char *)wheel + field->offset;

	if (field->size == sizeof(__u32))
		*(__u32 *)member = value;
	else
		*(__u64 *)member = value;
}

static void field_print_json(const struct wheel *wheel, const struct field *field)
{
	const void *member = (const char *)wheel + field->offset;
	uint64_t value = field->size == sizeof(__u32) ? *(const __u32 *)member :
							*(const __u64 *)member;

	print(",\"");
	for (const char *at = field->key; *at; at++)
		print("%c", *at == '-' ? '_' : *at);
	if (wheel->keyed && !wheel->scanned && member == &wheel->info.live)
		print("\":null");
	else
		print("\":%" PRIu64, value);
}

/* Decodes a name, in which the module escapes a byte as a backslash and three octal digits. */
static void read_name(char name[TICKWHEEL_NAME_SIZE], const char *value)
{
	for (size_t len = 0; *value && len < TICKWHEEL_NAME_SIZE - 1; len++) {
		unsigned int byte = (unsigned char)*value;
		int used = 1;

		sscanf(value, "\\%3o%n", &byte, &used);
		name[len] = byte;
		value += used;
	}
}

static void read_bins(struct tickwheel_lateness *lateness, char *value)
{
	for (int bin = 0; bin < TICKWHEEL_LATENESS_BINS; bin++)
		lateness->bins[bin] = strtoull(value, &value, 10);
}

static void read_journal_state(struct tickwheel_journal_info *journal, const char *value)
{
	for (size_t state = 0; state < ARRAY_SIZE(fdinfo_journal_states); state++)
		if (!strcmp(value, fdinfo_journal_states[state]))
			journal->state = state;
}

static void read_value(struct wheel *wheel, const char *key, char *value)
{
	struct tickwheel_info *info = &wheel->info;

	if (!strcmp(key, "serial"))
		info->serial = strtoull(value, NULL, 10);
	else if (!strcmp(key, "clock"))
		sscanf(value, "%15[a-z]", wheel->clock);
	else if (!strcmp(key, "kind") && !strcmp(value, "keyed"))
		wheel->keyed = true;
	else if (!strcmp(key, "kind") && !strcmp(value, "jobs"))
		wheel->jobs = true;
	else if (!strcmp(key, "file"))
		wheel->is_file = true;
	else if (!strcmp(key, "journal"))
		read_journal_state(&wheel->journal, value);
	else if (!strcmp(key, "name"))
		read_name(info->name, value);
	else if (!strcmp(key, "kernel-late-bins"))
		read_bins(&info->kernel_lateness, value);
	else if (!strcmp(key, "reader-late-bins"))
		read_bins(&info->reader_lateness, value);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!strcmp(key, fields[i].key))
			field_set(wheel, &fields[i], strtoull(value, NULL, 10));
}

bool fdinfo_read(const char *path, struct wheel *wheel)
{
	FILE *file = fopen(path, "re");
	char line[1024], key[32], value[sizeof(line)];
	bool found = false;

	*wheel = (struct wheel){ 0 };
	if (!file)
		return false;
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "tickwheel-%31[^:]: %[^\n]", key, value) != 2)
			continue;
		read_value(wheel, key, value);
		found = true;
	}
	fclose(file);
	return found;
}

const char *fdinfo_kind(const struct wheel *wheel)
{
	return wheel->keyed ? "keyed" : wheel->jobs ? "jobs" : "id";
}

const char *fdinfo_name(const struct wheel *wheel)
{
	return wheel->path ? strrchr(wheel->path, '/') + 1 : wheel->info.name;
}

void fdinfo_print_json(const struct wheel *wheel)
{
	print("\"serial\":%" PRIu64 ",\"holders\":[", (uint64_t)wheel->info.serial);
	for (size_t i = 0; i < wheel->holder_count; i++) {
		const struct holder *holder = &wheel->holders[i];

		print("%s{\"pid\":%d,\"fd\":%d,\"command\":\"", i ? "," : "", holder->pid,
		      holder->fd);
		print_text(text_of(holder->command), true);
		print("\"}");
	}
	print("]");
	if (wheel->path) {
		print(",\"path\":\"");
		print_text(text_of(wheel->path), true);
		print("\"");
	}
	if (!wheel->clock[0]) {
		print(",\"clock\":null");
		return;
	}
	print(",\"clock\":\"%s\"", wheel->clock);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (field_applies(wheel, &fields[i]))
			field_print_json(wheel, &fields[i]);
	if (wheel->jobs)
		print(",\"journal\":\"%s\"", fdinfo_journal_states[wheel->journal.state]);
	print(",\"kind\":\"%s\",\"name\":\"", fdinfo_kind(wheel));
	print_text(text_of(fdinfo_name(wheel)), true);
	print("\"");
}
