// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The entries that are not at the index of their id, in a digital search tree. The
 * way to an entry follows the bits of its id from the highest down, and the entry sits
 * wherever that way first ended. So the tree is never over 32 deep, whatever the ids,
 * and it needs neither balancing nor memory outside the entries.
 */
#include "table.h"

#define TW_ID_TOP_BIT	(TW_INDEX_LIMIT >> 1)

/* Returns the link to the entry with @id, or the empty link where it would go. */
static u32 *tw_displaced_seek(struct tw_job_table *table, u32 id)
{
	u32 *link = &table->displaced, bit;

	for (bit = TW_ID_TOP_BIT; *link; bit >>= 1) {
		struct tw_job_entry *entry = tw_job_table_at(table, *link);

		if (entry->id == id)
			break;
		link = &entry->child[!!(id & bit)];
	}
	return link;
}

u32 tw_displaced_find(struct tw_job_table *table, u32 id)
{
	return *tw_displaced_seek(table, id);
}

void tw_displaced_add(struct tw_job_table *table, u32 index)
{
	struct tw_job_entry *entry = tw_job_table_at(table, index);

	memset(entry->child, 0, sizeof(entry->child));
	*tw_displaced_seek(table, entry->id) = index;
}

/* Any leaf below the entry shares the bits that lead to it, and so can take its place. */
void tw_displaced_remove(struct tw_job_table *table, u32 index)
{
	struct tw_job_entry *entry = tw_job_table_at(table, index), *leaf = entry;
	u32 *link = tw_displaced_seek(table, entry->id), *leaf_link = link, leaf_index;

	while (leaf->child[0] || leaf->child[1]) {
		leaf_link = &leaf->child[!leaf->child[0]];
		leaf = tw_job_table_at(table, *leaf_link);
	}
	leaf_index = *leaf_link;
	*leaf_link = 0;
	if (leaf != entry) {
		memcpy(leaf->child, entry->child, sizeof(leaf->child));
		*link = leaf_index;
	}
}

/*
 * Returns the entry with the least id that is @id or more. It is either on the way to
 * @id, or on the lowest way down the last subtree that this way left on its right.
 */
u32 tw_displaced_from(const struct tw_job_table *table, u32 id)
{
	u32 index = table->displaced, bit = TW_ID_TOP_BIT, right = 0;
	u32 best = 0, best_id = TW_JOB_NO_ID;
	const struct tw_job_entry *entry;

	for (; index; index = entry->child[!!(id & bit)], bit >>= 1) {
		entry = tw_job_table_at(table, index);
		if (entry->id >= id && entry->id < best_id) {
			best = index;
			best_id = entry->id;
		}
		if (!(id & bit) && entry->child[1])
			right = entry->child[1];
	}
	for (index = right; index; index = entry->child[0] ?: entry->child[1]) {
		entry = tw_job_table_at(table, index);
		if (entry->id < best_id) {
			best = index;
			best_id = entry->id;
		}
	}
	return best;
}
