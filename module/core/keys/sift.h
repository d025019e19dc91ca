/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Sifts the words of one line, for a visit: writes a ticket for each due key, and finds the
 * earliest of the others. There are two ways, which give the same result.
 */
#ifndef TW_SIFT_H
#define TW_SIFT_H

#include "lines.h"

/**
 * struct tw_sift - one sifting of a line
 * @first_key: the key of the line's first word
 * @due_word: this word and all greater ones are due
 * @from_word: due words that are greater than this get no ticket
 * @next_word: set to the greatest word that is not due, or 0
 * @ticket: where to write the next ticket
 */
struct tw_sift {
	u32 first_key;
	s64 due_word;
	s64 from_word;
	s64 next_word;
	struct tickwheel_ticket *ticket;
};

static __always_inline void tw_sift_due(struct tw_sift *sift, u32 i, s64 word)
{
	if (word <= sift->from_word)
		*sift->ticket++ = (struct tickwheel_ticket) {
			.deadline_ns = TICKWHEEL_NEVER - word,
			.key = sift->first_key + i,
		};
}

/* This way takes the fewest instructions, but its branches are hard to predict. */
static __always_inline void tw_sift_by_branches(struct tw_sift *sift,
						const struct tickwheel_line *line)
{
	u32 i;

	sift->next_word = 0;
#pragma GCC unroll 15
	for (i = 0; i < TICKWHEEL_LINE_KEYS; i++) {
		s64 word = tw_word_load(&line->word[i]);

		if (likely(word <= sift->next_word))
			continue;
		if (word < sift->due_word)
			sift->next_word = word;
		else
			tw_sift_due(sift, i, word);
	}
}

/*
 * This way has no branch for a key that is not due. Subtract the least due word from each word.
 * Those that are not due then wrap to the top of the unsigned range, still in their order.
 */
static __always_inline void tw_sift_by_mask(struct tw_sift *sift, const struct tickwheel_line *line)
{
	/* The word 0 is never due, even at the end of time. */
	u64 due = max_t(s64, sift->due_word, 1);
	/* Two maxima halve the chain of comparisons that wait for each other. */
	u64 top[2] = { -due, -due }, wrapped = 0, others;
	u32 i;

#pragma GCC unroll 15
	for (i = TICKWHEEL_LINE_KEYS; i--;) {
		u64 difference = tw_word_load(&line->word[i]) - due;

		wrapped = 2 * wrapped + (difference >> 63);
		top[i % 2] = max(top[i % 2], difference);
	}
	sift->next_word = max(top[0], top[1]) + due;

	for (others = wrapped ^ ((1U << TICKWHEEL_LINE_KEYS) - 1); others; others &= others - 1) {
		s64 word;

		i = tw_first_bit(others);
		word = tw_word_load(&line->word[i]);
		/*
		 * The word may be a reserved one. Or a program may have changed it since we first
		 * loaded it, and then that program marks the line if need be.
		 */
		if (likely(word >= (s64)due))
			tw_sift_due(sift, i, word);
	}
}

static __always_inline void tw_sift(struct tw_sift *sift, const struct tickwheel_line *line)
{
	if (TW_HIDE_LATENCY)
		tw_sift_by_mask(sift, line);
	else
		tw_sift_by_branches(sift, line);
}

#endif /* TW_SIFT_H */
