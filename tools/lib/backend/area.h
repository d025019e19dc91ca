/* SPDX-License-Identifier: MIT */
/* The core's areas, in a process: anonymous memory, whose pages are there when touched. */
#ifndef TICKWHEEL_AREA_H
#define TICKWHEEL_AREA_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* At least the machine's page size, or releasing a page would clear its neighbours. */
#ifdef __x86_64__
#define AREA_PAGE_SIZE	4096UL
#else
#define AREA_PAGE_SIZE	65536UL
#endif

/* A wheel that outgrows this is worth huge pages. */
#define AREA_SMALL	(2UL << 20)

struct tw_area {
	char *start;
	size_t size;
};

/*
 * After mlockall(MCL_FUTURE) all of a new mapping is filled, and counts against
 * the limit. So map one page, unlock it, and let it grow.
 */
static inline void *area_map(size_t length)
{
	size_t page = getpagesize();
	void *seed, *start;

	seed = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
		    -1, 0);
	if (seed == MAP_FAILED)
		return NULL;
	/* If a sandbox refuses this, the area costs more and is as good. */
	munlock(seed, page);
	start = mremap(seed, page, length, MREMAP_MAYMOVE);
	if (start != MAP_FAILED)
		return start;
	munmap(seed, page);
	return NULL;
}

static inline int tw_area_init(struct tw_area *area, uint64_t size)
{
	size_t length = (size + AREA_PAGE_SIZE - 1) / AREA_PAGE_SIZE * AREA_PAGE_SIZE;
	char *start;

	if (length < size)
		return -ENOMEM;
	start = area_map(length);
	if (!start)
		return -ENOMEM;
	/* Only advice, which a kernel without huge pages refuses. */
	if (length > AREA_SMALL) {
		madvise(start, AREA_SMALL, MADV_NOHUGEPAGE);
		madvise(start + AREA_SMALL, length - AREA_SMALL, MADV_HUGEPAGE);
	}
	*area = (struct tw_area) { start, length };
	return 0;
}

/* @area may be zeroed. */
static inline void tw_area_destroy(struct tw_area *area)
{
	if (area->start)
		munmap(area->start, area->size);
}

static inline void *tw_area_at(const struct tw_area *area, uint64_t offset)
{
	return area->start + offset;
}

#define tw_area_find(area, offset) tw_area_at(area, offset)

static inline void *tw_area_fill(struct tw_area *area, uint64_t offset, bool optional)
{
	(void)optional;
	return tw_area_at(area, offset - offset % AREA_PAGE_SIZE);
}

/* The page must read as zeros afterwards, even if it is locked and cannot be given back. */
static inline void tw_area_release(struct tw_area *area, uint64_t offset)
{
	if (madvise(tw_area_at(area, offset), AREA_PAGE_SIZE, MADV_DONTNEED))
		memset(tw_area_at(area, offset), 0, AREA_PAGE_SIZE);
}

/* From @offset on all is zeros, but a huge page may reach there. A refusal only costs memory. */
static inline void area_release_unused(struct tw_area *area, uint64_t offset)
{
	if (offset < area->size)
		madvise(tw_area_at(area, offset), area->size - offset, MADV_DONTNEED);
}

/* What is resident. That includes the pages that were only read. */
static inline uint64_t tw_area_bytes(const struct tw_area *area)
{
	size_t page = getpagesize(), pages = area->size / page, count;
	unsigned char resident[4096];
	uint64_t bytes = 0;

	for (size_t done = 0; done < pages; done += count) {
		count = pages - done < sizeof(resident) ? pages - done : sizeof(resident);
		if (mincore(area->start + done * page, count * page, resident))
			break;
		for (size_t i = 0; i < count; i++)
			bytes += (resident[i] & 1) * page;
	}
	return bytes;
}

#endif /* TICKWHEEL_AREA_H */
