// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The table's pages, free list and lookup by name. The hash is linear: each new element
 * splits one bucket, so no call has to rehash the whole table.
 */
#include "table.h"

static_assert(sizeof(struct tw_job_entry) <= 168, "docs/limits.md states the size of a job");

int tw_job_table_init(struct tw_job_table *table, u32 cap, const u64 seed[2])
{
	/* On a 32-bit machine the table may take a sixteenth of the address space. */
	u32 most = min_t(u64, cap + 1, SIZE_MAX / 16 / sizeof(struct tw_job_entry));
	int err;

	*table = (struct tw_job_table) { .seed = { seed[0], seed[1] }, .used = 1 };
	table->most_pages = DIV_ROUND_UP(most, TW_JOBS_PER_PAGE);
	err = tw_area_init(&table->area, (u64)table->most_pages * TW_PAGE_SIZE) ?:
	      tw_job_table_add_page(table, NULL);
	if (err)
		tw_area_destroy(&table->area);
	table->capacity = TW_JOBS_PER_PAGE;
	return err;
}

int tw_job_table_add_page(struct tw_job_table *table, struct tw_quota *quota)
{
	if (table->pages == table->most_pages)
		return -ENOMEM;
	if (!tw_quota_take(quota, TW_PAGE_SIZE))
		return -ENOSPC;
	if (!tw_area_fill(&table->area, (u64)table->pages * TW_PAGE_SIZE, true)) {
		tw_quota_give(quota, TW_PAGE_SIZE);
		return -ENOMEM;
	}
	table->pages++;
	return 0;
}

/* Free the pages that lie beyond the capacity. */
void tw_job_table_free_pages(struct tw_job_table *table, struct tw_quota *quota)
{
	while (table->pages > table->capacity / TW_JOBS_PER_PAGE) {
		table->pages--;
		tw_area_release(&table->area, (u64)table->pages * TW_PAGE_SIZE);
		tw_quota_give(quota, TW_PAGE_SIZE);
		tw_yield();
	}
}

/* Returns the bucket that bucket @number, which is not 0, was split from. */
static inline u32 tw_bucket_parent(u32 number)
{
	return number ^ 1U << (tw_bit_length(number) - 1);
}

static inline u32 *tw_job_table_bucket(const struct tw_job_table *table, u32 hash)
{
	u32 number = hash & (u32)((1ULL << tw_bit_length(table->used - 1)) - 1);

	if (number >= table->used)
		number = tw_bucket_parent(number);
	return &tw_job_table_at(table, number)->bucket;
}

/* Add the entry to the bucket of its hash. */
void tw_job_table_chain(struct tw_job_table *table, u32 index)
{
	struct tw_job_entry *entry = tw_job_table_at(table, index);
	u32 *bucket = tw_job_table_bucket(table, entry->hash);

	entry->chain = *bucket;
	*bucket = index;
}

void tw_job_table_unchain(struct tw_job_table *table, u32 index)
{
	const struct tw_job_entry *entry = tw_job_table_at(table, index);
	u32 *link = tw_job_table_bucket(table, entry->hash);

	while (*link != index)
		link = &tw_job_table_at(table, *link)->chain;
	*link = entry->chain;
}

/* Empty bucket @number into the buckets that its entries now belong to. */
static void tw_job_table_rehash(struct tw_job_table *table, u32 number)
{
	u32 *bucket = &tw_job_table_at(table, number)->bucket, index = *bucket;

	*bucket = 0;
	while (index) {
		u32 next = tw_job_table_at(table, index)->chain;

		tw_job_table_chain(table, index);
		index = next;
	}
}

/* Returns the index of the name's entry, or 0. */
u32 tw_job_table_find(const struct tw_job_table *table, const char *name, u32 size, u32 hash)
{
	u32 index = *tw_job_table_bucket(table, hash);

	while (index) {
		const struct tw_job_entry *entry = tw_job_table_at(table, index);
		const struct tw_body *body = tw_job_entry_body(entry);

		if (entry->hash == hash && body->name_size == size &&
		    !memcmp(body->bytes, name, size))
			break;
		index = entry->chain;
	}
	return index;
}

/* Add an element at the end, which is within the capacity. Returns its index. */
u32 tw_job_table_extend(struct tw_job_table *table)
{
	u32 index = table->used++;

	tw_job_table_rehash(table, tw_bucket_parent(index));
	return index;
}

/* Drop the last element, which holds no entry and is not in the free list. */
void tw_job_table_retract(struct tw_job_table *table)
{
	tw_job_table_rehash(table, --table->used);
	table->capacity = DIV_ROUND_UP(table->used, TW_JOBS_PER_PAGE) * TW_JOBS_PER_PAGE;
}

void tw_job_table_list_free(struct tw_job_table *table, u32 index)
{
	*tw_job_table_link(table, index) = (struct tw_link) { .next = table->free };
	if (table->free)
		tw_job_table_link(table, table->free)->prev = index;
	table->free = index;
}

void tw_job_table_unlist_free(struct tw_job_table *table, u32 index)
{
	const struct tw_link *link = tw_job_table_link(table, index);

	if (link->prev)
		tw_job_table_link(table, link->prev)->next = link->next;
	else
		table->free = link->next;
	if (link->next)
		tw_job_table_link(table, link->next)->prev = link->prev;
}
