// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inspect/fdinfo.h"
#include "util/output.h"

#define FIELD(fdinfo, json, member) \
	{ fdinfo, json, offsetof(struct tickwheel_info, member), \
	  sizeof(((struct tickwheel_info *)0)->member) }

static const struct field {
	const char *fdinfo;
	const char *json;
	size_t offset, size;
} fields[] = {
	FIELD("tick-ns", "tick_ns", tick_ns),
	FIELD("slots", "slots", slots),
	FIELD("levels", "levels", levels),
	FIELD("max-timers", "max_timers", max_timers),
	FIELD("live", "live", live),
	FIELD("due", "due", due),
	FIELD("lag-ns", "lag_ns", lag_ns),
	FIELD("memory-bytes", "memory_bytes", memory_bytes),
	FIELD("ops", "ops", ops),
	FIELD("events", "events", events),
	FIELD("wakeups", "wakeups", wakeups),
	FIELD("expiries", "expiries", expiries),
	FIELD("visits", "visits", visits),
	FIELD("max-slice", "max_slice", max_slice),
	FIELD("kernel-late-max-ns", "kernel_late_max_ns", kernel_lateness.max_ns),
	FIELD("reader-late-max-ns", "reader_late_max_ns", reader_lateness.max_ns),
	FIELD("kernel-late-sum-ns", "kernel_late_sum_ns", kernel_late_sum_ns),
	FIELD("reader-late-sum-ns", "reader_late_sum_ns", reader_late_sum_ns),
	FIELD("rings", "rings", rings),
};

static void field_set(struct tickwheel_info *info, const struct field *field, uint64_t value)
{
	void *member = (char *)info + field->offset;

	if (field->size == sizeof(__u32))
		*(__u32 *)member = value;
	else
		*(__u64 *)member = value;
}

static uint64_t field_get(const struct tickwheel_info *info, const struct field *field)
{
	const void *member = (const char *)info + field->offset;

	return field->size == sizeof(__u32) ? *(const __u32 *)member : *(const __u64 *)member;
}

/* The module writes awkward bytes as a backslash and three octal digits. */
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

static void read_bins(struct wheel *wheel, struct tickwheel_lateness *lateness, char *value)
{
	for (int bin = 0; bin < TICKWHEEL_LATENESS_BINS; bin++)
		lateness->bins[bin] = strtoull(value, &value, 10);
	wheel->has_lateness = true;
}

static void read_value(struct wheel *wheel, const char *key, char *value)
{
	struct tickwheel_info *info = &wheel->info;

	if (!strcmp(key, "serial"))
		info->serial = strtoull(value, NULL, 10);
	else if (!strcmp(key, "clock"))
		sscanf(value, "%15[a-z]", wheel->clock);
	else if (!strcmp(key, "kind"))
		wheel->keyed = !strcmp(value, "keyed");
	else if (!strcmp(key, "name"))
		read_name(info->name, value);
	else if (!strcmp(key, "kernel-late-bins"))
		read_bins(wheel, &info->kernel_lateness, value);
	else if (!strcmp(key, "reader-late-bins"))
		read_bins(wheel, &info->reader_lateness, value);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!strcmp(key, fields[i].fdinfo))
			field_set(info, &fields[i], strtoull(value, NULL, 10));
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
	if (!wheel->clock[0]) {
		print("],\"clock\":null");
		return;
	}
	print("],\"clock\":\"%s\"", wheel->clock);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (wheel->keyed && !wheel->scanned && !strcmp(fields[i].json, "live"))
			print(",\"live\":null");
		else
			print(",\"%s\":%" PRIu64, fields[i].json,
			      field_get(&wheel->info, &fields[i]));
	}
	print(",\"kind\":\"%s\",\"name\":\"", wheel->keyed ? "keyed" : "id");
	print_text(text_of(wheel->info.name), true);
	print("\"");
}
