/* SPDX-License-Identifier: MIT */
/*
 * Atomic operations for private memory in a process that has only one thread. They must still
 * be atomic against that thread's signal handlers, but need not lock the cache line, which is
 * most of what an atomic operation costs on x86.
 */
#ifndef TICKWHEEL_SINGLE_H
#define TICKWHEEL_SINGLE_H

#include <stdbool.h>
#include <stdint.h>

#if __has_include("sys/single_threaded.h")
#include <sys/single_threaded.h>

/* If this is true it stays so until the calling thread itself makes another. */
static inline bool twl_single_threaded(void)
{
	return __libc_single_threaded;
}
#else
static inline bool twl_single_threaded(void)
{
	return false;
}
#endif

/* Store @new if *@word is *@old, and return true. Otherwise load *@old and return false. */
static inline bool twl_single_try_swap(int64_t *word, int64_t *old, int64_t new)
{
	bool swapped;

#ifdef __x86_64__
	/* A signal cannot arrive in the middle of one instruction. */
	__asm__ volatile("cmpxchgq %3, %1"
			 : "=@ccz"(swapped), "+m"(*word), "+a"(*old) : "r"(new) : "memory");
#else
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	swapped = __atomic_compare_exchange_n(word, old, new, false, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
	return swapped;
}

static inline int64_t twl_single_swap(int64_t *word, int64_t new)
{
	int64_t old = __atomic_load_n(word, __ATOMIC_RELAXED);

	while (!twl_single_try_swap(word, &old, new))
		;
	return old;
}

#endif /* TICKWHEEL_SINGLE_H */
