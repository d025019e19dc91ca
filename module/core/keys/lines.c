// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Lays out a keyed wheel's mapping, and allocates and trims the pages of its lines. */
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

/* Write the layout to the header. The wheel never reads it back, since programs can change it. */
void tw_lines_describe(struct tw_lines *lines)
{
	int i;

	tw_shared_store(&lines->header->lines_offset, lines->offset);
	for (i = 0; i < TICKWHEEL_MARK_LEVELS; i++)
		tw_shared_store(&lines->header->marks_offset[i], lines->marks.level[i].offset);
}

/*
 * Allocate the page at @offset of the mapping, which a program has touched, and the links of
 * its lines. Returns the page, or NULL without memory. Visits may go on meanwhile, but a
 * trim may not.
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

/* Returns the first line of page @page of @chunk, or NULL if that page does not exist. */
static struct tickwheel_line *tw_chunk_page(const struct tw_lines *lines, u32 chunk, u32 page)
{
	u32 line = chunk * TW_CHUNK_LINES + page * TW_PAGE_LINES;

	return line < lines->count ? tw_lines_find(lines, line) : NULL;
}

/* Whether a page has no deadline. A stale bound only stands for a visit that would find nothing. */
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

/* Returns a bit for each page of @chunk that exists and, at this moment, holds no deadline. */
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
 * Take one step through the lines from *@line up to @end, and move *@line on. Returns a bit
 * for each page that the step covered in that line's chunk, or 0 if that line's page does
 * not exist.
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

/*
 * Free those of @pages that still hold no deadline. The caller has made sure that no program
 * can write to them.
 */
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
