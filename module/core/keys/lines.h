/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Stores the lines of a keyed wheel. A line of deadlines is in the mapping, and its link in
 * the buckets is private. A chunk is one page of links and the sixteen pages of lines that
 * it serves.
 *
 *   map     | header, marks ... | lines ...
 *   links   | one for each line ...
 */
#ifndef TW_LINES_H
#define TW_LINES_H

#include "../buckets.h"
#include "marks.h"
#include "words.h"

#define TW_PAGE_LINES	((u32)(TW_PAGE_SIZE / sizeof(struct tickwheel_line)))
#define TW_CHUNK_LINES	((u32)(TW_PAGE_SIZE / sizeof(struct tw_link)))
#define TW_CHUNK_PAGES	(TW_CHUNK_LINES / TW_PAGE_LINES)

struct tw_lines {
	struct tw_area map;
	struct tw_area links;
	struct tickwheel_key_header *header;
	struct tw_marks marks;
	u32 offset;	/* where the first line is in @map */
	u32 count;
};

TW_API int tw_lines_init(struct tw_lines *lines, u32 keys);
TW_API void tw_lines_destroy(struct tw_lines *lines);
TW_API void tw_lines_describe(struct tw_lines *lines);
TW_API void *tw_lines_fill(struct tw_lines *lines, u64 offset);
TW_API u32 tw_lines_idle_pages(const struct tw_lines *lines, u32 chunk);
TW_API u32 tw_lines_next_pages(const struct tw_lines *lines, u32 *line, u32 end);
TW_API void tw_lines_trim(struct tw_lines *lines, struct tw_buckets *b, u32 chunk, u32 pages);

static inline u64 tw_lines_offset(const struct tw_lines *lines, u32 line)
{
	return lines->offset + (u64)line * sizeof(struct tickwheel_line);
}

static inline u64 tw_lines_map_size(const struct tw_lines *lines)
{
	return tw_lines_offset(lines, DIV_ROUND_UP(lines->count, TW_PAGE_LINES) * TW_PAGE_LINES);
}

static inline struct tickwheel_line *tw_lines_at(const struct tw_lines *lines, u32 line)
{
	return tw_area_at(&lines->map, tw_lines_offset(lines, line));
}

/* Returns the line, or NULL if its page does not exist. If it exists, so does its link. */
static inline struct tickwheel_line *tw_lines_find(const struct tw_lines *lines, u32 line)
{
	return tw_area_find(&lines->map, tw_lines_offset(lines, line));
}

/* Returns the next line whose page may exist, given that the page of @line does not. */
static inline u32 tw_lines_skip(const struct tw_lines *lines, u32 line)
{
	return (tw_area_skip(&lines->map, tw_lines_offset(lines, line)) - lines->offset) /
	       sizeof(struct tickwheel_line);
}

/* A line's index in the buckets is one more than its number, so a zeroed link is not filed. */
static inline struct tw_link *tw_lines_link(const void *table, u32 index)
{
	const struct tw_lines *lines = table;

	return tw_area_at(&lines->links, (u64)(index - 1) * sizeof(struct tw_link));
}

static __always_inline struct tw_links tw_lines_links(const struct tw_lines *lines)
{
	return (struct tw_links) { tw_lines_link, lines };
}

static __always_inline void tw_lines_unfile(const struct tw_lines *lines, struct tw_buckets *b,
					    struct tw_link *link)
{
	if (link->next) {
		tw_buckets_remove(b, tw_lines_links(lines), link);
		link->next = 0;
	}
}

#endif /* TW_LINES_H */
