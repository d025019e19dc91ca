/* SPDX-License-Identifier: GPL-2.0 */
/* Supplies, from the kernel, all that the core needs of a backend. core/base.h has the list. */
#ifndef TW_PORT_H
#define TW_PORT_H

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
#include <linux/siphash.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/time.h>
#include <linux/vmalloc.h>

#include "area.h"
#include "quota.h"
#include "trace.h"

#define TW_API
#define TW_EXTERN	extern
#define TW_PAGE_SIZE	PAGE_SIZE
/* The budget of the hrtimers is reckoned in instructions, so the module spends the fewest. */
#define TW_HIDE_LATENCY	false
#define TW_LOCKLESS_KICK false

/* Users choose a wheel's size, so charge their cgroup, and fail before the OOM killer runs. */
#define TW_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
/*
 * Linux 6.19 and 7.0 warn of __GFP_RETRY_MAYFAIL in vmalloc. __GFP_NORETRY keeps the OOM
 * killer away too.
 */
#define TW_GFP_VMALLOC (GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN)

/* kvmalloc() would round a large block up to whole huge pages, which we could not count. */
static inline void *tw_alloc(size_t size)
{
	return size < PMD_SIZE ? kvmalloc(size, TW_GFP) : __vmalloc(size, TW_GFP_VMALLOC);
}

#define tw_alloc_small(size)	kmalloc(size, TW_GFP)
#define tw_free_small(memory)	kfree(memory) /* safe under a spinlock */
#define tw_free(memory)		kvfree(memory)
#define tw_page_alloc(zeroed)	((void *)__get_free_page(TW_GFP | ((zeroed) ? __GFP_ZERO : 0)))
#define tw_page_free(page)	free_page((unsigned long)(page))
#define tw_yield()		cond_resched()

/* Returns the memory that tw_alloc(@size) really took. */
static inline size_t tw_alloc_size(const void *memory, size_t size)
{
	return is_vmalloc_addr(memory) ? PAGE_ALIGN(size) : ksize(memory);
}

#define tw_word_load(word)		((u64)atomic64_read((const atomic64_t *)(word)))
#define tw_word_release(word, value)	atomic64_set_release((atomic64_t *)(word), value)
#define tw_word_try_swap(word, old, new) \
	((u64)atomic64_cmpxchg((atomic64_t *)(word), old, new) == (old))

/*
 * These are plain accesses, so no program can make them loop by writing to the same place. A
 * 32-bit machine may split a 64-bit word in two.
 */
#define tw_shared_load(place)		READ_ONCE(*(place))
#define tw_shared_store(place, value)	WRITE_ONCE(*(place), value)
/* Each caller of these two says what it pairs with. */
#define tw_shared_release(place, value)	smp_store_release(place, value)
#define tw_area_barrier(area)		smp_mb() /* a full barrier against the area's writers */

/*
 * Store a 64-bit word that programs only read, without tearing it. A 32-bit machine tries
 * only once, so that a program which does write there cannot make us loop.
 */
static inline void tw_word_publish(u64 *word, u64 value)
{
	if (BITS_PER_LONG == 64)
		tw_word_release(word, value);
	else
		atomic64_cmpxchg((atomic64_t *)word, tw_word_load(word), value);
}

static inline u64 tw_hash(const u64 seed[2], const void *bytes, size_t size)
{
	const siphash_key_t key = { { seed[0], seed[1] } };

	return siphash(bytes, size, &key);
}

#define tw_little_endian(word)		le64_to_cpu((__force __le64)(word))
#define tw_index_nospec(index, size)	array_index_nospec(index, size)
#define tw_first_bit(word)		__ffs64(word)
#define tw_bit_length(word)		fls64(word)

#define tw_trace(event, ...)		trace_tickwheel_##event(__VA_ARGS__)
#define tw_tracing(event)		trace_tickwheel_##event##_enabled()

#endif /* TW_PORT_H */
