/* SPDX-License-Identifier: MIT */
/* Supplies, from libc, all that the core needs of a backend. module/core/base.h has the list. */
#ifndef TICKWHEEL_PORT_H
#define TICKWHEEL_PORT_H

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#include "backend/area.h"
#include "backend/single.h"
#include "backend/siphash.h"

/* The library includes the core's sources as static functions, so that it exports none of them. */
#define TW_API		static __attribute__((__unused__))
#define TW_EXTERN	TW_API
#define TW_PAGE_SIZE	AREA_PAGE_SIZE
#define TW_HIDE_LATENCY	true
#define TW_LOCKLESS_KICK true

#define tw_alloc(size)			malloc(size)
#define tw_alloc_small(size)		malloc(size)
#define tw_free_small(memory)		free(memory)
#define tw_free(memory)			free(memory)
#define tw_alloc_size(memory, size)	((void)(memory), (size))
#define tw_page_alloc(zeroed)		((zeroed) ? calloc(1, TW_PAGE_SIZE) : malloc(TW_PAGE_SIZE))
#define tw_page_free(page)		free(page)
#define tw_yield()			((void)0)

/* Only keys are written without the lock here. An id's word is under it, so its swap is plain. */
#define tw_word_load(word)		__atomic_load_n(word, __ATOMIC_RELAXED)
#define tw_word_release(word, value)	__atomic_store_n(word, value, __ATOMIC_RELEASE)
#define tw_word_try_swap(word, old, new) (*(word) == (old) && (*(word) = (new), true))
#define tw_word_publish(word, value)	tw_word_release(word, value)

#define tw_shared_load(place)		__atomic_load_n(place, __ATOMIC_RELAXED)
#define tw_shared_store(place, value)	__atomic_store_n(place, value, __ATOMIC_RELAXED)
#define tw_shared_release(place, value)	__atomic_store_n(place, value, __ATOMIC_RELEASE)

/* If no other thread can write to the area, only a signal handler can see the order of accesses. */
static inline void tw_area_barrier(const struct tw_area *area)
{
	if (area->one_writer || twl_single_threaded())
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	else
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

#define tw_little_endian(word)		le64toh(word)
#define tw_index_nospec(index, size)	(index)
#define tw_first_bit(word)		__builtin_ctzll(word)
#define tw_bit_length(word)		((word) ? 64 - __builtin_clzll(word) : 0)

/* Only a server's wheels have a quota, and it has one thread in them at a time. */
struct tw_quota {
	u64 used;
	u64 limit;	/* 0 means no limit */
};

static inline bool tw_quota_take(struct tw_quota *quota, u64 amount)
{
	if (quota && quota->limit && quota->used + amount > quota->limit)
		return false;
	if (quota)
		quota->used += amount;
	return true;
}

static inline void tw_quota_give(struct tw_quota *quota, u64 amount)
{
	if (quota)
		quota->used -= amount;
}

#define tw_trace(event, ...)		tw_no_trace(__VA_ARGS__)
#define tw_tracing(event)		false

static inline void tw_no_trace(const struct tw_label *label, ...)
{
	(void)label;
}

#define U32_MAX		(~0U)
#define U64_MAX		(~0ULL)

#ifndef __always_inline
#define __always_inline	inline __attribute__((__always_inline__))
#endif
#define __always_unused	__attribute__((__unused__))
#define __packed	__attribute__((__packed__))
#define __aligned(n)	__attribute__((__aligned__(n)))
#define noinline	__attribute__((__noinline__))
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)
#define prefetchw(p)	__builtin_prefetch(p, 1)

#define min(a, b)		((a) < (b) ? (a) : (b))
#define max(a, b)		((a) > (b) ? (a) : (b))
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define div_u64(n, d)		((u64)(n) / (d))
#define div64_u64(n, d)		((u64)(n) / (d))

#endif /* TICKWHEEL_PORT_H */
