/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The wheel's half of the protocol for postponing through the mapping. The uapi header has
 * the programs' half.
 *
 * A cell holds the only copy of its timer's deadline, and a program can write to it at any
 * time. So the wheel reads nothing from it but that deadline, and every value is a valid
 * one.
 */
#ifndef TW_CELL_H
#define TW_CELL_H

#include "../base.h"

/* Returns the deadline, with TICKWHEEL_WORD_CLOSED set if it cannot be postponed. */
static inline u64 tw_cell_load(const struct tickwheel_cell *cell, u64 id)
{
	return tw_word_load(&cell->word) - TICKWHEEL_ID_SALT(id);
}

static inline u64 tw_cell_deadline(const struct tickwheel_cell *cell, u64 id)
{
	return tw_cell_load(cell, id) & ~TICKWHEEL_WORD_CLOSED;
}

/* This is a release, so whoever sees the new word cannot still see an earlier occupant's tag. */
static inline void tw_cell_store(struct tickwheel_cell *cell, u64 id, u64 value)
{
	tw_word_release(&cell->word, value + TICKWHEEL_ID_SALT(id));
}

/*
 * Close the cell to postpones. This fails if one came after @value was loaded, and the
 * caller does not try again in the same visit. The instructions themselves can repeat while
 * another CPU stores to the cell: this swap on load-linked machines such as arm64 without
 * LSE, and the store above on i386.
 */
static inline bool tw_cell_try_close(struct tickwheel_cell *cell, u64 id, u64 value)
{
	u64 word = value + TICKWHEEL_ID_SALT(id);

	return (value & TICKWHEEL_WORD_CLOSED) ||
	       tw_word_try_swap(&cell->word, word, word ^ TICKWHEEL_WORD_CLOSED);
}

static inline void tw_cell_occupy(struct tickwheel_cell *cell, u64 id)
{
	/* The word must be visible before the tag is, since the tag lets programs swap it. */
	tw_shared_release(&cell->tag, TICKWHEEL_ID_TAG(id));
}

static inline void tw_cell_vacate(struct tickwheel_cell *cell, u64 id)
{
	tw_cell_store(cell, id, TICKWHEEL_WORD_CLOSED);
	tw_shared_store(&cell->tag, 0);
}

#endif /* TW_CELL_H */
