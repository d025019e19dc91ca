// SPDX-License-Identifier: GPL-2.0
/* Pages cut from huge ones, as those of the kernel's direct map are. They are never unmapped. */
#include <sys/mman.h>

#include "kernel.h"

#define HUGE_PAGE_SIZE (2UL << 20)

static char *next, *end;
static void *freed;

void *tw_native_page(void)
{
	void *page = freed;

	if (page) {
		freed = *(void **)page;
		return page;
	}
	if (next == end) {
		page = aligned_alloc(HUGE_PAGE_SIZE, HUGE_PAGE_SIZE);
		if (!page)
			return NULL;
		madvise(page, HUGE_PAGE_SIZE, MADV_HUGEPAGE);
		next = page;
		end = next + HUGE_PAGE_SIZE;
	}
	next += PAGE_SIZE;
	return next - PAGE_SIZE;
}

void free_page(unsigned long address)
{
	*(void **)address = freed;
	freed = (void *)address;
}
