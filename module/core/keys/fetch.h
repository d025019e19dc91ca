/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Fetches the lines of a list ahead of their visits. Each step along a list waits for the miss
 * of the step before, and that wait is most of what a visit costs. So we walk from both ends at
 * once, which halves it, and the lines themselves arrive meanwhile.
 */
#ifndef TW_FETCH_H
#define TW_FETCH_H

#include "lines.h"

/* One call takes this many steps from each end. */
#define TW_FETCH_STEPS 16U

static __always_inline void tw_line_prefetch(const struct tw_lines *lines, u32 index)
{
	struct tickwheel_line *line = tw_lines_at(lines, index - 1);

	prefetchw(line->word);
	prefetchw(&line->bound);
}

/*
 * Fetch lines of @list, which is not empty. Returns how many visits from its front need no
 * further call. The list may be put in another order.
 */
static inline u32 tw_lines_fetch(const struct tw_lines *lines, struct tw_buckets *b, u32 list)
{
	const struct tw_link *head = &b->list[list].link;
	u32 front = head->next, back = head->prev, i;

	for (i = 0; i < TW_FETCH_STEPS; i++) {
		tw_line_prefetch(lines, front);
		tw_line_prefetch(lines, back);
		if (front == back)
			return 2 * TW_FETCH_STEPS;
		front = tw_lines_link(lines, front)->next;
		if (front == back)
			return 2 * TW_FETCH_STEPS;
		back = tw_lines_link(lines, back)->prev;
	}
	/*
	 * Tickets that keep the order in which their lines were filed are cheaper to sort. So only
	 * a cascade is reordered, and not one of consecutive lines, whose links seldom miss.
	 */
	if (list == TW_URGENT || front == head->next + TW_FETCH_STEPS)
		return TW_FETCH_STEPS;
	tw_list_rotate(b, tw_lines_links(lines), list, back);
	return 2 * TW_FETCH_STEPS;
}

#endif /* TW_FETCH_H */
