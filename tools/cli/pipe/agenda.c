// SPDX-License-Identifier: GPL-2.0
/* A binary heap of timers, ordered by deadline and then by name. */
#include <stdlib.h>
#include <string.h>

#include "pipe/agenda.h"
#include "util/output.h"

#define FIRST_ROOM	1024

static bool precedes(const struct item *one, const struct item *other)
{
	if (one->deadline_ns != other->deadline_ns)
		return one->deadline_ns < other->deadline_ns;
	return strcmp(one->name->text, other->name->text) < 0;
}

static void sift_up(struct item *entries, size_t hole, struct item entry)
{
	for (; hole && precedes(&entry, &entries[(hole - 1) / 2]); hole = (hole - 1) / 2)
		entries[hole] = entries[(hole - 1) / 2];
	entries[hole] = entry;
}

void agenda_push(struct agenda *agenda, struct item entry)
{
	if (agenda->count == agenda->room) {
		agenda->room = 2 * agenda->room ?: FIRST_ROOM;
		agenda->entries = must_have(reallocarray(agenda->entries, agenda->room,
							 sizeof(entry)));
	}
	sift_up(agenda->entries, agenda->count++, entry);
}

struct item agenda_pop(struct agenda *agenda)
{
	struct item *entries = agenda->entries, first = entries[0];
	size_t hole = 0, count = --agenda->count;

	/* The last entry belongs near the bottom, so this takes one comparison a level. */
	for (size_t child = 1; child < count; child = 2 * hole + 1) {
		child += child + 1 < count && precedes(&entries[child + 1], &entries[child]);
		entries[hole] = entries[child];
		hole = child;
	}
	sift_up(entries, hole, entries[count]);
	if (!count && agenda->room > FIRST_ROOM)
		agenda_clear(agenda);
	return first;
}

void agenda_clear(struct agenda *agenda)
{
	free(agenda->entries);
	*agenda = (struct agenda){ 0 };
}
