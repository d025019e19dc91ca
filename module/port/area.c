// SPDX-License-Identifier: GPL-2.0
/* Allocates and frees the pages of an area. See area.h. */
#include "port.h"

int tw_area_init(struct tw_area *area, u64 size)
{
	u32 room = ((size - 1) >> PAGE_SHIFT) / TW_AREA_FANOUT + 1;

	*area = (struct tw_area) { .directory = kvcalloc(room, sizeof(void *), TW_GFP) };
	if (!area->directory)
		return -ENOMEM;
	area->room = room;
	return 0;
}

/* @area may be all zeros, as it is before tw_area_init(). */
void tw_area_destroy(struct tw_area *area)
{
	u32 i, j;

	for (i = 0; i < area->room; i++) {
		for (j = 0; area->directory[i] && j < TW_AREA_FANOUT; j++)
			tw_page_free(area->directory[i][j]);
		tw_page_free(area->directory[i]);
		cond_resched();
	}
	kvfree(area->directory);
}

u64 tw_area_bytes(const struct tw_area *area)
{
	return (u64)READ_ONCE(area->pages) * PAGE_SIZE +
	       tw_alloc_size(area->directory, area->room * sizeof(void *));
}

/* Returns the page at *@place, after allocating it if there is none; or NULL. */
static void *tw_area_provide(struct tw_area *area, void **place, gfp_t gfp)
{
	void *page = *place;

	if (page)
		return page;
	page = (void *)get_zeroed_page(gfp);
	if (page) {
		/* Pairs with the acquire in tw_area_find(). */
		smp_store_release(place, page);
		WRITE_ONCE(area->pages, area->pages + 1);
	}
	return page;
}

void *tw_area_fill(struct tw_area *area, u64 offset, bool optional)
{
	gfp_t gfp = optional ? TW_GFP : GFP_KERNEL_ACCOUNT | __GFP_NOWARN;
	u32 page = offset >> PAGE_SHIFT;
	void **table = tw_area_provide(area, (void **)&area->directory[page / TW_AREA_FANOUT], gfp);

	return table ? tw_area_provide(area, &table[page % TW_AREA_FANOUT], gfp) : NULL;
}

void tw_area_release(struct tw_area *area, u64 offset)
{
	u32 page = offset >> PAGE_SHIFT;
	void **table = area->directory[page / TW_AREA_FANOUT];

	if (!table || !table[page % TW_AREA_FANOUT])
		return;
	tw_page_free(table[page % TW_AREA_FANOUT]);
	WRITE_ONCE(table[page % TW_AREA_FANOUT], NULL);
	WRITE_ONCE(area->pages, area->pages - 1);
}
