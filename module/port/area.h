/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An area is a sparse array: a range of zeroed pages that exist only once they are filled,
 * behind a directory of two levels. The caller must not fill and release at the same time. A
 * lookup may overlap filling, but not releasing.
 */
#ifndef TW_AREA_H
#define TW_AREA_H

#include <linux/math64.h>
#include <linux/mm.h>

#define TW_AREA_FANOUT	(PAGE_SIZE / sizeof(void *))

struct tw_area {
	void ***directory;
	u32 room;	/* the length of @directory */
	u32 pages;	/* the filled pages, and the directory's own */
};

int tw_area_init(struct tw_area *area, u64 size);
void tw_area_destroy(struct tw_area *area);
u64 tw_area_bytes(const struct tw_area *area);

/*
 * Allocate the page that holds @offset if it is missing, and return it, or NULL without
 * memory. If the page is @optional, its allocation never wakes the OOM killer.
 */
void *tw_area_fill(struct tw_area *area, u64 offset, bool optional);
void tw_area_release(struct tw_area *area, u64 offset);

/* Returns the memory that an area of @size bytes takes once all of it is filled. */
static inline u64 tw_area_most_bytes(u64 size)
{
	return round_up(size, PAGE_SIZE) + round_up(div_u64(size, TW_AREA_FANOUT) + 1, PAGE_SIZE);
}

/* Returns the address of the byte at @offset, whose page must exist. */
static inline void *tw_area_at(const struct tw_area *area, u64 offset)
{
	u32 page = offset >> PAGE_SHIFT;

	return area->directory[page / TW_AREA_FANOUT][page % TW_AREA_FANOUT] +
	       offset_in_page(offset);
}

/* Returns the address of the byte at @offset, or NULL if its page does not exist. */
static inline void *tw_area_find(const struct tw_area *area, u64 offset)
{
	u32 page = offset >> PAGE_SHIFT;
	/* Both loads pair with the release in tw_area_provide(). */
	void **table = smp_load_acquire(&area->directory[page / TW_AREA_FANOUT]);
	/* This acquire makes the page's zeros visible. */
	void *start = table ? smp_load_acquire(&table[page % TW_AREA_FANOUT]) : NULL;

	return start ? start + offset_in_page(offset) : NULL;
}

/* Returns the offset of the next page that may exist, given that the one at @offset does not. */
static inline u64 tw_area_skip(const struct tw_area *area, u64 offset)
{
	u32 page = offset >> PAGE_SHIFT;

	if (!READ_ONCE(area->directory[page / TW_AREA_FANOUT]))
		page |= TW_AREA_FANOUT - 1;
	return (u64)(page + 1) << PAGE_SHIFT;
}

#endif /* TW_AREA_H */
