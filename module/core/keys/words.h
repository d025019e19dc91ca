/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Converts between a deadline and the word that holds it in a line. The library uses this too. */
#ifndef TW_WORDS_H
#define TW_WORDS_H

#include "../times.h"

/* Returns the word that stands for @ns. A greater word is an earlier time, and 0 is never. */
static inline __s64 tw_word_of(__u64 ns)
{
	return TICKWHEEL_NEVER - tw_saturate(ns);
}

/* Returns the deadline that @word stands for. Negative words are reserved, and never due. */
static inline __u64 tw_time_of(__s64 word)
{
	return TICKWHEEL_NEVER - (word > 0 ? word : 0);
}

#endif /* TW_WORDS_H */
