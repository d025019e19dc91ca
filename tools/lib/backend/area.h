/* SPDX-License-Identifier: MIT */
/*
 * Implements the core's sparse arrays in a process. An area is anonymous memory, with a bit
 * for each page that was filled. It is divided into extents, and asks for a huge page for an
 * extent once the one before it is dense.
 */
#ifndef TICKWHEEL_AREA_H
#define TICKWHEEL_AREA_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* This must be at least the machine's page size, or releasing a page would clear its neighbours. */
#ifdef __x86_64__
#define AREA_PAGE_SIZE	4096UL
#else
#define AREA_PAGE_SIZE	65536UL
#endif

/* An extent covers one huge page, or a few. */
#define EXTENT_PAGES	(AREA_PAGE_SIZE == 4096 ? 512UL : 64UL)
#define EXTENT_SIZE	(EXTENT_PAGES * AREA_PAGE_SIZE)

/* An extent with this many pages is dense, so the next one is worth a huge page. */
#define EXTENT_DENSE	(EXTENT_PAGES * 3 / 4)

struct area_extent {
	uint64_t filled[EXTENT_PAGES / 64];
	uint32_t count;
	bool huge;
};

/* Extents are aligned in memory, so the first has @lead pages that lie before @start. */
struct tw_area {
	char *start;
	size_t size;
	size_t lead;
	struct area_extent *extents;
	bool one_writer;	/* only the thread that runs the wheel writes to it */
};

/*
 * After mlockall(MCL_FUTURE), all of a new mapping is filled and counts against the limit on
 * locked memory. So map one page, unlock it, and then grow it.
 */
static inline void *area_map(size_t length)
{
	size_t page = getpagesize();
	void *seed, *start;

	seed = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
		    -1, 0);
	if (seed == MAP_FAILED)
		return NULL;
	/* If a sandbox refuses this, the area still works, but takes more memory. */
	munlock(seed, page);
	start = mremap(seed, page, length, MREMAP_MAYMOVE);
	if (start != MAP_FAILED)
		return start;
	munmap(seed, page);
	return NULL;
}

/* @area may be all zeros, as it is before tw_area_init(). */
static inline void tw_area_destroy(struct tw_area *area)
{
	if (area->start)
		munmap(area->start, area->size);
	free(area->extents);
}

/* The caller must destroy @area even if this fails. */
static inline int tw_area_init(struct tw_area *area, uint64_t size)
{
	size_t length = (size + AREA_PAGE_SIZE - 1) / AREA_PAGE_SIZE * AREA_PAGE_SIZE;

	if (length < size)
		return -ENOMEM;
	*area = (struct tw_area) {
		.start = area_map(length),
		.size = length,
		.extents = calloc(length / EXTENT_SIZE + 3, sizeof(*area->extents)),
	};
	if (!area->start || !area->extents)
		return -ENOMEM;
	area->lead = (uintptr_t)area->start % EXTENT_SIZE / AREA_PAGE_SIZE;
	/* This is only advice, which a kernel without huge pages refuses. */
	madvise(area->start, length, MADV_NOHUGEPAGE);
	return 0;
}

static inline void *tw_area_at(const struct tw_area *area, uint64_t offset)
{
	return area->start + offset;
}

/* Pages are numbered from the start of the first extent. */
static inline size_t area_page(const struct tw_area *area, uint64_t offset)
{
	return area->lead + offset / AREA_PAGE_SIZE;
}

/* Returns the offset of @page, clamped to the area. */
static inline size_t area_offset(const struct tw_area *area, size_t page)
{
	size_t offset = page > area->lead ? (page - area->lead) * AREA_PAGE_SIZE : 0;

	return offset < area->size ? offset : area->size;
}

static inline uint64_t *area_bits(const struct tw_area *area, size_t page)
{
	return &area->extents[page / EXTENT_PAGES].filled[page % EXTENT_PAGES / 64];
}

static inline bool area_has(const struct tw_area *area, size_t page)
{
	return __atomic_load_n(area_bits(area, page), __ATOMIC_ACQUIRE) >> page % 64 & 1;
}

static inline bool area_extent_used(const struct tw_area *area, size_t page)
{
	return __atomic_load_n(&area->extents[page / EXTENT_PAGES].count, __ATOMIC_RELAXED);
}

static inline void *tw_area_find(const struct tw_area *area, uint64_t offset)
{
	return area_has(area, area_page(area, offset)) ? tw_area_at(area, offset) : NULL;
}

static inline size_t area_skip(const struct tw_area *area, size_t page)
{
	return (area_extent_used(area, page) ? page : page | (EXTENT_PAGES - 1)) + 1;
}

static inline uint64_t tw_area_skip(const struct tw_area *area, uint64_t offset)
{
	return area_offset(area, area_skip(area, area_page(area, offset)));
}

/* Give madvise() pages @first up to @end. A refusal costs only memory or time. */
static inline void area_advise(const struct tw_area *area, size_t first, size_t end, int advice)
{
	size_t from = area_offset(area, first), to = area_offset(area, end);
	int saved_errno = errno;

	if (from < to)
		madvise(area->start + from, to - from, advice);
	errno = saved_errno;
}

/* Note that @page is filled. Returns how many its extent now has, or 0 if it had this one. */
static inline uint32_t area_add(struct tw_area *area, size_t page)
{
	uint64_t bit = 1ULL << page % 64;

	if (__atomic_fetch_or(area_bits(area, page), bit, __ATOMIC_SEQ_CST) & bit)
		return 0;
	return __atomic_add_fetch(&area->extents[page / EXTENT_PAGES].count, 1, __ATOMIC_SEQ_CST);
}

/* This takes no lock, and is safe in a signal handler. */
static inline void *tw_area_fill(struct tw_area *area, uint64_t offset, bool optional)
{
	size_t page = area_page(area, offset), next = page / EXTENT_PAGES + 1;

	(void)optional;
	if (area_add(area, page) == EXTENT_DENSE) {
		area->extents[next].huge = true;
		area_advise(area, next * EXTENT_PAGES, (next + 1) * EXTENT_PAGES, MADV_HUGEPAGE);
	}
	return tw_area_at(area, offset - offset % AREA_PAGE_SIZE);
}

/* Give back what is resident but not filled: the rest of a huge page, or stored zeros. */
static inline void area_release_gaps(const struct tw_area *area, size_t page, size_t end)
{
	size_t gap = page;

	while (page < end) {
		if (area_has(area, page)) {
			area_advise(area, gap, page, MADV_DONTNEED);
			gap = ++page;
		} else {
			page = area_skip(area, page);
		}
	}
	area_advise(area, gap, end, MADV_DONTNEED);
}

static inline void area_split_huge(struct tw_area *area, size_t number)
{
	size_t first = number * EXTENT_PAGES;

	if (!area->extents[number].huge)
		return;
	area->extents[number].huge = false;
	area_advise(area, first, first + EXTENT_PAGES, MADV_NOHUGEPAGE);
	area_release_gaps(area, first, first + EXTENT_PAGES);
}

/* The page must read as zeros afterwards, even if it is locked and cannot be given back. */
static inline void tw_area_release(struct tw_area *area, uint64_t offset)
{
	size_t page = area_page(area, offset), number = page / EXTENT_PAGES;

	if (!area_has(area, page))
		return;
	*area_bits(area, page) &= ~(1ULL << page % 64);
	area->extents[number].count--;
	/* The next extent is huge because this one was dense, and may be nearly unused. */
	area_split_huge(area, number);
	area_split_huge(area, number + 1);
	if (madvise(tw_area_at(area, offset), AREA_PAGE_SIZE, MADV_DONTNEED))
		memset(tw_area_at(area, offset), 0, AREA_PAGE_SIZE);
}

/* Returns the resident bytes of the extents that are in use. */
static inline uint64_t tw_area_bytes(const struct tw_area *area)
{
	size_t size = getpagesize(), end = area_page(area, area->size);
	unsigned char resident[EXTENT_SIZE / 4096];
	uint64_t bytes = 0;

	for (size_t page = 0; page < end; page += EXTENT_PAGES) {
		size_t from = area_offset(area, page), to = area_offset(area, page + EXTENT_PAGES);

		if (!area_extent_used(area, page) ||
		    mincore(area->start + from, to - from, resident))
			continue;
		for (size_t i = 0; i < (to - from) / size; i++)
			bytes += (resident[i] & 1) * size;
	}
	return bytes;
}

#endif /* TICKWHEEL_AREA_H */
