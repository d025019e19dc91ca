/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Lists what the core needs of a backend. Each backend, the kernel or a process, puts a
 * port.h on the include path. That has the kernel's names for integers, hints and
 * arithmetic, and these:
 *
 *   TW_API, TW_EXTERN	the linkage of the core's names
 *   TW_HIDE_LATENCY	whether to spend instructions on avoiding misses and mispredictions
 *   TW_LOCKLESS_KICK	whether a kick can come while the wheel is being run
 *   tw_alloc, tw_page	private memory; may sleep, and may fail
 *   struct tw_area	a range of zeroed pages that exist only once filled
 *   tw_word, tw_shared	memory that programs write at any time
 *   struct tw_quota	bytes that several wheels share
 *   tw_hash		a keyed hash that chosen input cannot collide
 *   tw_trace		a hook for each event
 */
#ifndef TW_BASE_H
#define TW_BASE_H

#include "label.h"
#include "port.h"

/* Whether @size bytes, a multiple of four, are all zeros. */
static __always_inline bool tw_words_are_zero(const void *words, size_t size)
{
	u32 any = 0, word;

	for (; size; any |= word) {
		size -= sizeof(word);
		memcpy(&word, words + size, sizeof(word));
	}
	return !any;
}

/* Whether an array of reserved integers is all zeros. */
#define tw_all_zero(array)	tw_words_are_zero(array, sizeof(array))

/* Returns the high 64 bits of @a * @b. */
static inline u64 tw_multiply_high(u64 a, u64 b)
{
#ifdef __SIZEOF_INT128__
	return (__uint128_t)a * b >> 64;
#else
	u64 middle = (a >> 32) * (u32)b + ((u64)(u32)a * (u32)b >> 32);
	u64 other = (b >> 32) * (u32)a + (u32)middle;

	return (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32);
#endif
}

#endif /* TW_BASE_H */
