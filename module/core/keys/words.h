/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* How a key's word holds its deadline. The library uses these too. */
#ifndef TW_WORDS_H
#define TW_WORDS_H

#include "../times.h"

/* The word of a line that stands for @ns. Greater words are earlier. */
static inline __s64 tw_word_of(__u64 ns)
{
	return TICKWHEEL_NEVER - tw_saturate(ns);
}

/* A reserved word is never due. */
static inline __u64 tw_time_of(__s64 word)
{
	return TICKWHEEL_NEVER - (word > 0 ? word : 0);
}

#endif /* TW_WORDS_H */
