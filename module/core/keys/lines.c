// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lines.h"

int tw_lines_init(struct tw_lines *lines, u32 keys)
{
	u32 count = DIV_ROUND_UP(keys, TICKWHEEL_LINE_KEYS), end;

	*lines = (struct tw_lines) { .count = count };
	end = tw_marks_init(&lines->marks, count, sizeof(*lines->header));
	lines->offset = DIV_ROUND_UP(end, TW_PAGE_SIZE) * TW_PAGE_SIZE;

	if (!tw_area_init(&lines->map, tw_lines_map_size(lines)) &&
	    !tw_area_init(&lines->links, (u64)count * sizeof(struct tw_link)))
		lines->header = tw_area_fill(&lines->map, 0, true);
	if (!lines->header) {
		tw_lines_destroy(lines);
		return -ENOMEM;
	}
	tw_lines_describe(lines);
	return 0;
}

void tw_lines_destroy(struct tw_lines *lines)
{
	tw_area_destroy(&lines->links);
	tw_area_destroy(&lines->map);
}

/* Write the layout to the header. It is never read back. */
void tw_lines_describe(struct tw_lines *lines)
{
	int i;

	tw_shared_store(&lines->header->lines_offset, lines->offset);
	for (i = 0; i < TICKWHEEL_MARK_LEVELS; i++)
		tw_shared_store(&lines->header->marks_offset[i], lines->marks.level[i].offset);
}

/*
 * A program has touched the page at @offset of the mapping. Returns it, or NULL
 * without memory. Filling and trimming exclude each other; visits may go on.
 */
void *tw_lines_fill(struct tw_lines *lines, u64 offset)
{
	if (offset >= lines->offset) {
		u32 line = (offset - lines->offset) / sizeof(struct tickwheel_line);

		if (!tw_area_fill(&lines->links, (u64)line * sizeof(struct tw_link), false))
			return NULL;
	}
	return tw_area_fill(&lines->map, offset, false);
}

/* The first line of page @page of @chunk, or NULL if there is no such page. */
static struct tickwheel_line *tw_chunk_page(const struct tw_lines *lines, u32 chunk, u32 page)
{
	u32 line = chunk * TW_CHUNK_LINES + page * TW_PAGE_LINES;

	return line < lines->count ? tw_lines_find(lines, line) : NULL;
}

/* Bounds do not count: a stale one is only a visit that would find nothing. */
static bool tw_page_idle(const struct tickwheel_line *line)
{
	const struct tickwheel_line *end = line + TW_PAGE_LINES;
	int i;

	for (; line < end; line++) {
		for (i = 0; i < TICKWHEEL_LINE_KEYS; i++) {
			if (tw_shared_load(&line->word[i]))
				return false;
		}
	}
	return true;
}

/* A bit for each page of @chunk that is there and seems to hold no deadline. */
u32 tw_lines_idle_pages(const struct tw_lines *lines, u32 chunk)
{
	u32 pages = 0, i;

	for (i = 0; i < TW_CHUNK_PAGES; i++) {
		const struct tickwheel_line *page = tw_chunk_page(lines, chunk, i);

		if (page && tw_page_idle(page))
			pages |= 1U << i;
	}
	return pages;
}

/*
 * A step of a walk from *@line up to @end, which it moves on. Returns a bit for each
 * page of that line's chunk that the walk covers, or 0 if the line's own is not there.
 */
u32 tw_lines_next_pages(const struct tw_lines *lines, u32 *line, u32 end)
{
	u32 first = *line % TW_CHUNK_LINES / TW_PAGE_LINES, last;

	if (!tw_lines_find(lines, *line)) {
		*line = tw_lines_skip(lines, *line);
		return 0;
	}
	*line = min((*line / TW_CHUNK_LINES + 1) * TW_CHUNK_LINES, end);
	last = (*line - 1) % TW_CHUNK_LINES / TW_PAGE_LINES;
	return (2U << last) - (1U << first);
}

/* Free those of @pages that still hold no deadline. No program may be able to reach them. */
void tw_lines_trim(struct tw_lines *lines, struct tw_buckets *b, u32 chunk, u32 pages)
{
	bool empty = true;
	u32 i, j;

	for (i = 0; i < TW_CHUNK_PAGES; i++) {
		const struct tickwheel_line *page = tw_chunk_page(lines, chunk, i);
		u32 first = chunk * TW_CHUNK_LINES + i * TW_PAGE_LINES;

		if (!page)
			continue;
		if (!(pages >> i & 1) || !tw_page_idle(page)) {
			empty = false;
			continue;
		}
		for (j = 0; j < TW_PAGE_LINES; j++)
			tw_lines_unfile(lines, b, tw_lines_link(lines, first + j + 1));
		tw_area_release(&lines->map, tw_lines_offset(lines, first));
	}
	if (empty)
		tw_area_release(&lines->links, (u64)chunk * TW_PAGE_SIZE);
}
