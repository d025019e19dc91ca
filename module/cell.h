/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's half of the mapped postpone protocol; the uapi header has the
 * other. A cell holds the only copy of its timer's deadline and userspace can
 * write to it at any time, so nothing but that deadline is ever read from it,
 * and every value is a valid one.
 */
#ifndef TW_CELL_H
#define TW_CELL_H

#include <linux/atomic.h>
#include <linux/tickwheel.h>

/* struct tickwheel_cell, with the word whole on 32-bit machines too. */
struct tw_cell {
	atomic64_t word;
	u32 tag;
	u32 reserved;
};

/* The deadline, with TICKWHEEL_WORD_CLOSED if it cannot be postponed. */
static inline u64 tw_cell_load(const struct tw_cell *cell, u64 id)
{
	return atomic64_read(&cell->word) - TICKWHEEL_ID_SALT(id);
}

static inline u64 tw_cell_deadline(const struct tw_cell *cell, u64 id)
{
	return tw_cell_load(cell, id) & ~TICKWHEEL_WORD_CLOSED;
}

/* Release: whoever sees this word cannot still see an earlier occupant's tag. */
static inline void tw_cell_store(struct tw_cell *cell, u64 id, u64 value)
{
	atomic64_set_release(&cell->word, value + TICKWHEEL_ID_SALT(id));
}

/*
 * Fails if a postpone came after @value was loaded. There is no retry here,
 * since userspace could then keep the wheel's lock held.
 */
static inline bool tw_cell_try_close(struct tw_cell *cell, u64 id, u64 value)
{
	s64 word = value + TICKWHEEL_ID_SALT(id);

	return (value & TICKWHEEL_WORD_CLOSED) ||
	       atomic64_cmpxchg(&cell->word, word, word ^ TICKWHEEL_WORD_CLOSED) == word;
}

static inline void tw_cell_occupy(struct tw_cell *cell, u64 id)
{
	/* The word is in place before the tag invites a swap. */
	smp_store_release(&cell->tag, TICKWHEEL_ID_TAG(id));
}

static inline void tw_cell_vacate(struct tw_cell *cell, u64 id)
{
	tw_cell_store(cell, id, TICKWHEEL_WORD_CLOSED);
	WRITE_ONCE(cell->tag, 0);
}

#endif /* TW_CELL_H */
