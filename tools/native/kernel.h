/* SPDX-License-Identifier: GPL-2.0 */
/*
 * As much of the kernel's API as the wheel uses, for one thread in userspace.
 * The headers under include/ are links to this one.
 */
#ifndef TW_NATIVE_KERNEL_H
#define TW_NATIVE_KERNEL_H

#include <assert.h>
#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#define U64_MAX			(~0ULL)
#define PAGE_SIZE		4096UL

#define __packed		__attribute__((__packed__))
#define __aligned(n)		__attribute__((__aligned__(n)))
#define noinline		__attribute__((__noinline__))
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define prefetchw(p)		__builtin_prefetch(p, 1)

#ifndef min
#define min(a, b)		({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#endif
#ifndef max
#define max(a, b)		({ __auto_type a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })
#endif
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))

static inline unsigned int order_base_2(u32 n)
{
	return n > 1 ? 32 - __builtin_clz(n - 1) : 0;
}

static inline u64 DIV64_U64_ROUND_UP(u64 n, u64 d)
{
	return (n + d - 1) / d;
}

#define div64_u64(n, d)			((u64)(n) / (d))
#define mul_u64_u64_shr(a, b, shift)	((u64)((__uint128_t)(a) * (b) >> (shift)))

/* With one thread and no mapping, nothing needs to be atomic or ordered. */
typedef s64 atomic64_t;

#define WRITE_ONCE(x, value)		((x) = (value))
#define smp_store_release(p, value)	(*(p) = (value)) /* see above */
#define atomic64_read(p)		(*(p))
#define atomic64_set_release(p, value)	(*(p) = (value))

static inline s64 atomic64_cmpxchg(atomic64_t *word, s64 old, s64 value)
{
	s64 found = *word;

	if (found == old)
		*word = value;
	return found;
}

static inline u32 array_index_nospec(u32 index, u32 size)
{
	(void)size;
	return index;
}

static inline void cond_resched(void)
{
}

void *tw_native_page(void);
void free_page(unsigned long address);

#define __get_free_page(...)		((unsigned long)tw_native_page())
#define get_zeroed_page(...)		((unsigned long)tw_native_zero(tw_native_page()))

static inline void *tw_native_zero(void *page)
{
	return page ? memset(page, 0, PAGE_SIZE) : NULL;
}

#define kvmalloc(size, ...)		malloc(size)
#define kvmalloc_array(n, size, ...)	calloc(n, size)
#define kvfree(p)			free(p)

#define DECLARE_EVENT_CLASS(...)	struct tw_no_trace
#define TRACE_EVENT(name, ...)		static inline void trace_##name(u64 w, ...) { (void)w; }
#define DEFINE_EVENT(class, name, ...)	TRACE_EVENT(name, class)

#endif /* TW_NATIVE_KERNEL_H */
