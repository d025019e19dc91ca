// SPDX-License-Identifier: GPL-2.0
/* Remembers each "fired" event until the reader has it. */
#include <string.h>

#include "pipe/unsent.h"
#include "util/output.h"

/* To ask what the reader has costs a system call, so we ask only after this many new bytes. */
#define PRUNE_STEP	16384

/* In the queue, a record is followed by its name and a NUL. */
struct record {
	uint64_t end;		/* The event ends at this offset in the output. */
	int64_t deadline_ns;
};

static struct text take_record(struct text *records, struct record *record)
{
	struct text name = text_of(records->at + sizeof(*record));

	memcpy(record, records->at, sizeof(*record));
	text_skip(records, sizeof(*record) + name.len + 1);
	return name;
}

static struct text records_after(const struct unsent *unsent, uint64_t sent)
{
	struct text records = queue_text(&unsent->records);
	struct record record;

	for (struct text rest = records; rest.len; records = rest) {
		take_record(&rest, &record);
		if (record.end > sent)
			break;
	}
	return records;
}

void unsent_add(struct unsent *unsent, const char *name, int64_t deadline_ns)
{
	const struct record record = { output_printed(), deadline_ns };
	char *room = must_have(queue_push(&unsent->records, sizeof(record) + strlen(name) + 1));
	size_t len = queue_text(&unsent->records).len, kept;

	strcpy(mempcpy(room, &record, sizeof(record)), name);
	if (len < unsent->prune_at)
		return;
	kept = records_after(unsent, output_received()).len;
	queue_consume(&unsent->records, len - kept);
	unsent->prune_at = kept + PRUNE_STEP;
}

void unsent_collect(const struct unsent *unsent, struct names *names)
{
	/* What is in a pipe will yet be read, unless its reader has gone. */
	struct text records = records_after(unsent,
					    output_closed() ? output_received() : output_written());
	struct record record;

	while (records.len) {
		struct text text = take_record(&records, &record);
		struct name *name;

		if (names_find(names, text))
			continue;
		name = must_have(names_add(names, text));
		name->missed_ns = record.deadline_ns;
	}
}
