// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Linear hashing: each new entry splits one bucket, so no call rehashes the table. */
#include "names.h"

static_assert(sizeof(struct tw_name) == 128, "a page holds whole entries");

int tw_names_init(struct tw_names *names, u32 cap, const u64 seed[2])
{
	/* A 32-bit machine spares a sixteenth of its addresses. */
	u64 most = min_t(u64, cap + 1, SIZE_MAX / 16 / sizeof(struct tw_name));
	int err;

	*names = (struct tw_names) { .seed = { seed[0], seed[1] }, .used = 1 };
	names->most = DIV_ROUND_UP((u32)most, TW_NAMES_PER_PAGE) * TW_NAMES_PER_PAGE;
	err = tw_area_init(&names->area, (u64)names->most * sizeof(struct tw_name)) ?:
	      tw_names_add_page(names, NULL);
	if (err)
		tw_area_destroy(&names->area);
	names->capacity = TW_NAMES_PER_PAGE;
	return err;
}

int tw_names_add_page(struct tw_names *names, struct tw_quota *quota)
{
	if (names->pages == names->most / TW_NAMES_PER_PAGE)
		return -ENOMEM;
	if (!tw_quota_take(quota, TW_PAGE_SIZE))
		return -ENOSPC;
	if (!tw_area_fill(&names->area, (u64)names->pages * TW_PAGE_SIZE, true)) {
		tw_quota_give(quota, TW_PAGE_SIZE);
		return -ENOMEM;
	}
	names->pages++;
	return 0;
}

/* Free those beyond the capacity. */
void tw_names_free_pages(struct tw_names *names, struct tw_quota *quota)
{
	while (names->pages > names->capacity / TW_NAMES_PER_PAGE) {
		names->pages--;
		tw_area_release(&names->area, (u64)names->pages * TW_PAGE_SIZE);
		tw_quota_give(quota, TW_PAGE_SIZE);
		tw_yield();
	}
}

/* The bucket that bucket @number, which is not 0, was split from. */
static inline u32 tw_bucket_parent(u32 number)
{
	return number ^ 1U << (tw_bit_length(number) - 1);
}

static inline u32 *tw_names_bucket(const struct tw_names *names, u32 hash)
{
	u32 number = hash & (u32)((1ULL << tw_bit_length(names->used - 1)) - 1);

	return &tw_name_at(names, number < names->used ? number : tw_bucket_parent(number))->bucket;
}

static void tw_names_chain(struct tw_names *names, struct tw_name *name, u32 index)
{
	u32 *bucket = tw_names_bucket(names, name->hash);

	name->chain = *bucket;
	*bucket = index;
}

/* Empty bucket @number into those that its names now belong to. */
static void tw_names_rehash(struct tw_names *names, u32 number)
{
	u32 *bucket = &tw_name_at(names, number)->bucket, index = *bucket;

	*bucket = 0;
	while (index) {
		struct tw_name *name = tw_name_at(names, index);
		u32 next = name->chain;

		tw_names_chain(names, name, index);
		index = next;
	}
}

/* Returns the name's index, or 0. */
u32 tw_names_find(const struct tw_names *names, const char *bytes, u32 size, u32 hash)
{
	u32 index = *tw_names_bucket(names, hash);

	while (index) {
		const struct tw_name *name = tw_name_at(names, index);
		const struct tw_body *body = tw_name_body(name);

		if (name->hash == hash && body->name_size == size &&
		    !memcmp(body->bytes, bytes, size))
			break;
		index = name->chain;
	}
	return index;
}

static void tw_names_unlist(struct tw_names *names, const struct tw_link *link)
{
	if (link->prev)
		tw_names_link(names, link->prev)->next = link->next;
	else
		names->free = link->next;
	if (link->next)
		tw_names_link(names, link->next)->prev = link->prev;
}

/* The table is not full. Returns an entry with no job; give it one before the next lookup. */
u32 tw_names_add(struct tw_names *names, u32 hash)
{
	u32 index = names->free ?: names->used;
	struct tw_name *name = tw_name_at(names, index);

	if (names->free) {
		tw_names_unlist(names, &name->link);
	} else {
		names->used++;
		tw_names_rehash(names, tw_bucket_parent(index));
	}
	name->hash = hash;
	tw_names_chain(names, name, index);
	return index;
}

/* The entry has no job left. */
void tw_names_remove(struct tw_names *names, u32 index)
{
	struct tw_name *name = tw_name_at(names, index);
	u32 *link = tw_names_bucket(names, name->hash);

	while (*link != index)
		link = &tw_name_at(names, *link)->chain;
	*link = name->chain;

	name->link = (struct tw_link) { .next = names->free };
	if (names->free)
		tw_names_link(names, names->free)->prev = index;
	names->free = index;
}

/* Drop up to a slice of free entries from the end. Returns true if there may be more. */
bool tw_names_shrink(struct tw_names *names)
{
	u32 left;

	for (left = TW_SLICE; left && names->used > 1; left--) {
		struct tw_name *last = tw_name_at(names, names->used - 1);

		if (tw_name_body(last))
			break;
		tw_names_unlist(names, &last->link);
		tw_names_rehash(names, --names->used);
	}
	names->capacity = DIV_ROUND_UP(names->used, TW_NAMES_PER_PAGE) * TW_NAMES_PER_PAGE;
	return !left;
}
