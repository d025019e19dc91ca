// SPDX-License-Identifier: MIT
/* Stores and finds a loop's callbacks. See callbacks.h. */
#include <errno.h>
#include <stdlib.h>

#include "callbacks.h"

#define CHUNK_ENTRIES	1024

struct twl_callback *twl_callbacks_find(const struct twl_callbacks *table, uint64_t id)
{
	size_t chunk = TICKWHEEL_ID_CELL(id) / CHUNK_ENTRIES;
	struct twl_callback *entry;

	if (chunk >= table->nr_chunks || !table->chunks[chunk])
		return NULL;
	entry = &table->chunks[chunk][TICKWHEEL_ID_CELL(id) % CHUNK_ENTRIES];
	return entry->id == id ? entry : NULL;
}

static int grow(struct twl_callbacks *table, size_t nr_chunks)
{
	struct twl_callback **chunks = reallocarray(table->chunks, nr_chunks, sizeof(*chunks));

	if (!chunks)
		return -ENOMEM;
	while (table->nr_chunks < nr_chunks)
		chunks[table->nr_chunks++] = NULL;
	table->chunks = chunks;
	return 0;
}

/* @id must come from the kernel: its cell decides how much is allocated. */
int twl_callbacks_set(struct twl_callbacks *table, uint64_t id, tickwheel_callback fn, void *arg)
{
	size_t chunk = TICKWHEEL_ID_CELL(id) / CHUNK_ENTRIES;

	if (chunk >= table->nr_chunks && grow(table, 2 * chunk + 1))
		return -ENOMEM;
	if (!table->chunks[chunk])
		table->chunks[chunk] = calloc(CHUNK_ENTRIES, sizeof(struct twl_callback));
	if (!table->chunks[chunk])
		return -ENOMEM;

	table->chunks[chunk][TICKWHEEL_ID_CELL(id) % CHUNK_ENTRIES] =
		(struct twl_callback) { .id = id, .fn = fn, .arg = arg };
	return 0;
}

void twl_callbacks_destroy(struct twl_callbacks *table)
{
	for (size_t i = 0; i < table->nr_chunks; i++)
		free(table->chunks[i]);
	free(table->chunks);
}
