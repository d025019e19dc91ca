/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * All that the core needs from its home, which is the kernel or a process.
 *
 *   TW_API		the linkage of the core's functions
 *   tw_alloc, tw_page	private memory; may sleep, and may fail
 *   struct tw_area	a range of zeroed pages that exist only once touched
 *   tw_word, tw_shared	memory that programs write at any time
 *   tw_trace		a hook for each event
 *
 * Besides those it uses the kernel's names for integers, hints and arithmetic.
 */
#ifndef TW_PORT_H
#define TW_PORT_H

#include "label.h"

#ifdef __KERNEL__

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/errno.h>
#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/prefetch.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "../area.h"
#include "../trace.h"

#define TW_API
#define TW_PAGE_SIZE	PAGE_SIZE

/* Users size their wheels: charge them, and fail rather than call the OOM killer. */
#define TW_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* kvmalloc() would round a large block up to whole huge pages, and not tell. */
static inline void *tw_alloc(size_t size)
{
	return size < PMD_SIZE ? kvmalloc(size, TW_GFP) : __vmalloc(size, TW_GFP);
}

#define tw_free(memory)		kvfree(memory)
#define tw_page_alloc(zeroed)	((void *)__get_free_page(TW_GFP | ((zeroed) ? __GFP_ZERO : 0)))
#define tw_page_free(page)	free_page((unsigned long)(page))
#define tw_yield()		cond_resched()

/* What tw_alloc(@size) really took. */
static inline size_t tw_alloc_size(const void *memory, size_t size)
{
	return is_vmalloc_addr(memory) ? PAGE_ALIGN(size) : ksize(memory);
}

#define tw_word_load(word)		((u64)atomic64_read((const atomic64_t *)(word)))
#define tw_word_release(word, value)	atomic64_set_release((atomic64_t *)(word), value)
#define tw_word_try_swap(word, old, new) \
	((u64)atomic64_cmpxchg((atomic64_t *)(word), old, new) == (old))

/* Plain, so that no program can make them retry. A 32-bit machine may split a word in two. */
#define tw_shared_load(place)		READ_ONCE(*(place))
#define tw_shared_store(place, value)	WRITE_ONCE(*(place), value)
/* Its callers say what each pairs with. */
#define tw_shared_release(place, value)	smp_store_release(place, value)
#define tw_barrier()			smp_mb() /* likewise */

/* Store a whole word that no program has reason to write, in one try. */
static inline void tw_word_publish(u64 *word, u64 value)
{
	if (BITS_PER_LONG == 64)
		tw_word_release(word, value);
	else
		atomic64_cmpxchg((atomic64_t *)word, tw_word_load(word), value);
}

#define tw_little_endian(word)		le64_to_cpu((__force __le64)(word))
#define tw_index_nospec(index, size)	array_index_nospec(index, size)
#define tw_first_bit(word)		__ffs64(word)
#define tw_bit_length(word)		fls64(word)

#define tw_trace(event, ...)		trace_tickwheel_##event(__VA_ARGS__)
#define tw_tracing(event)		trace_tickwheel_##event##_enabled()

#else /* a process */

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#include "../../tools/lib/area.h"

/* A process includes the core's sources in one file, so that they export no name. */
#define TW_API		static __attribute__((__unused__))
#define TW_PAGE_SIZE	AREA_PAGE_SIZE

#define tw_alloc(size)			malloc(size)
#define tw_free(memory)			free(memory)
#define tw_alloc_size(memory, size)	((void)(memory), (size))
#define tw_page_alloc(zeroed)		((zeroed) ? calloc(1, TW_PAGE_SIZE) : malloc(TW_PAGE_SIZE))
#define tw_page_free(page)		free(page)
#define tw_yield()			((void)0)

/* Only keys are shared in a process. The words of ids are under the wheel's lock. */
#define tw_word_load(word)		__atomic_load_n(word, __ATOMIC_RELAXED)
#define tw_word_release(word, value)	__atomic_store_n(word, value, __ATOMIC_RELEASE)
#define tw_word_try_swap(word, old, new) (*(word) == (old) && (*(word) = (new), true))
#define tw_word_publish(word, value)	tw_word_release(word, value)

#define tw_shared_load(place)		__atomic_load_n(place, __ATOMIC_RELAXED)
#define tw_shared_store(place, value)	__atomic_store_n(place, value, __ATOMIC_RELAXED)
#define tw_shared_release(place, value)	__atomic_store_n(place, value, __ATOMIC_RELEASE)
#define tw_barrier()			__atomic_thread_fence(__ATOMIC_SEQ_CST)

#define tw_little_endian(word)		le64toh(word)
#define tw_index_nospec(index, size)	(index)
#define tw_first_bit(word)		__builtin_ctzll(word)
#define tw_bit_length(word)		((word) ? 64 - __builtin_clzll(word) : 0)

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

#endif /* __KERNEL__ */

/* The high half of @a * @b. */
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

#endif /* TW_PORT_H */
