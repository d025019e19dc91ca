// SPDX-License-Identifier: MIT
/* Sets, clears, gets and claims keys. These calls touch only shared memory, unless they kick. */
#include "backend/single.h"
#include "keys.h"

/* A CPU can have about this many keys on their way from memory at once. */
#define PREFETCHES_IN_FLIGHT 32

/*
 * Returns the array of @length bytes at *@offset, or NULL if it does not fit in the mapping.
 * A process that shares the wheel may have written garbage to the offset.
 */
static void *region(void *base, uint64_t size, const __u64 *offset, uint64_t length)
{
	uint64_t start = __atomic_load_n(offset, __ATOMIC_RELAXED);

	if (start > size || length > size - start || start % sizeof(int64_t))
		return NULL;
	return (char *)base + start;
}

int twl_keys_attach(struct tickwheel *tw, void *base, uint64_t size, uint32_t count)
{
	uint64_t last = (count - 1) / TICKWHEEL_LINE_KEYS;
	struct tickwheel_key_header *header = base;
	struct twl_keys *keys = twl_keys_of(tw);

	tw->manual_ns = &header->manual_ns;
	tw->kernel_keys = tw->local ? 0 : count;
	tw->local_keys = tw->local ? count : 0;
	keys->header = header;
	for (int level = 0; level < TICKWHEEL_MARK_LEVELS; level++) {
		keys->marks[level] = region(base, size, &header->marks_offset[level],
					    (last >> (level * TICKWHEEL_MARK_SHIFT)) + 1);
		if (!keys->marks[level])
			return -EPROTO;
	}
	keys->words = region(base, size, &header->lines_offset,
			     (last + 1) * sizeof(struct tickwheel_line));
	return keys->words ? 0 : -EPROTO;
}

int twl_keys_map(struct tickwheel *tw, const struct tickwheel_info *info,
		 unsigned int flags __attribute__((__unused__)), bool inherited)
{
	/* The rescan also repairs the header's offsets, which are read next. */
	int err = inherited ? twl_call(tw, TICKWHEEL_IOC_RESCAN, NULL) : 0;

	return err ?: twl_device_map(tw, info->map_size) ?:
	       twl_keys_attach(tw, tw->map, info->map_size, info->max_timers);
}

void twl_keys_set_offset(struct tickwheel *tw, int64_t offset_ns)
{
	__atomic_store_n(&tw->process->reach[twl_keys_id], offset_ns ? 0 : tw->kernel_keys,
			 __ATOMIC_RELAXED);
}

/* Kick the wheel. Returns @result, or an error, after which the wheel may sleep past a deadline. */
noinline int twl_keys_kick(struct tickwheel *tw, int result)
{
	int err, saved_errno = errno;

	/* A local kick only sets the timerfd, so further sets need none until the wheel scans. */
	if (tw->local) {
		__atomic_store_n(&twl_keys_of(tw)->header->quiet_ns, 0, __ATOMIC_RELAXED);
		__atomic_store_n(&twl_keys_of(tw)->header->next_look_ns, 0, __ATOMIC_SEQ_CST);
	}
	err = tw->backend->kick(tw);
	errno = saved_errno;
	return err ?: result;
}

/*
 * Mark @line on one level, and return true if it was not marked there. The order of these
 * accesses pairs with the barrier in tw_marks_descend().
 */
static inline bool mark_level(struct tickwheel *tw, size_t line, int level)
{
	if (likely(twl_mark_load(tw, line, level) == 1))
		return false;
	__atomic_store_n(twl_mark(tw, line, level), 1, __ATOMIC_SEQ_CST);
	return true;
}

/* Count a newly marked line. Returns true if there are now enough to kick for. */
static inline bool count_line(struct tickwheel_key_header *header)
{
	uint32_t marked = __atomic_load_n(&header->marked, __ATOMIC_RELAXED) + 1;

	if (marked >= TICKWHEEL_RING_LINES)
		marked = 0;
	__atomic_store_n(&header->marked, marked, __ATOMIC_RELAXED);
	return !marked;
}

/* Mark @line, whose bound is later than @word, and kick if need be. Returns as twl_keys_kick(). */
noinline int twl_keys_mark(struct tickwheel *tw, size_t line, int64_t word, int result)
{
	bool fresh;

	twl_keys_touch(tw, line);
	fresh = mark_level(tw, line, 0);
	mark_level(tw, line, 1);
	mark_level(tw, line, 2);
	mark_level(tw, line, 3);
	if (fresh && count_line(twl_keys_of(tw)->header))
		return twl_keys_kick(tw, result);
	return twl_key_marked(tw, word, result);
}

/*
 * Whether the fast path will do for a wheel in the kernel: @key is in range, and this process
 * is known to run on host time.
 */
static inline bool is_plain(const struct tickwheel *tw, uint32_t key)
{
	return likely(key < __atomic_load_n(&tw->process->reach[twl_keys_id], __ATOMIC_RELAXED));
}

/* The same for a local wheel: @key is in range, and this is not a forked child. */
static inline bool is_plain_local(const struct tickwheel *tw, uint32_t key)
{
	return likely(key < tw->local_keys) && likely(tw->process->creator);
}

static int refuse(const struct tickwheel *tw)
{
	return twl_keys_check(tw) ?: -ERANGE;
}

static int check(struct tickwheel *tw, uint32_t key, int64_t *offset_ns)
{
	return key < twl_keys_count(tw) ? twl_clock_offset(tw, offset_ns) : refuse(tw);
}

/* Do as twl_key_stored() does, for a local wheel in a process with one thread. */
static inline int stored_single(struct tickwheel *tw, int64_t *words, size_t index, int64_t word,
				int result)
{
	if (likely(word <= __atomic_load_n(&words[index | TICKWHEEL_LINE_KEYS], __ATOMIC_RELAXED)))
		return result;
	return twl_keys_note_or_mark(tw, index, word, result);
}

static inline always_inline int set(struct tickwheel *tw, uint32_t key, int64_t word, bool single)
{
	int64_t *words = twl_keys_of(tw)->words;
	size_t index = twl_key_index(key);

	if (single)
		return stored_single(tw, words, index, word,
				     twl_single_swap(&words[index], word) > 0);
	return twl_key_stored(tw, words, index, word,
			      __atomic_exchange_n(&words[index], word, __ATOMIC_SEQ_CST) > 0);
}

/* This is kept out of line, or the path for a wheel in the kernel would get longer. */
static noinline int set_local(struct tickwheel *tw, uint32_t key, int64_t word)
{
	return likely(twl_single_threaded()) ? set(tw, key, word, true) : set(tw, key, word, false);
}

static noinline int set_shifted(struct tickwheel *tw, uint32_t key, uint64_t deadline_ns)
{
	int64_t offset_ns;

	return check(tw, key, &offset_ns) ?:
	       set(tw, key, tw_word_of(tw_time_shift(deadline_ns, -offset_ns)), false);
}

int tickwheel_key_set(struct tickwheel *tw, uint32_t key, uint64_t deadline_ns)
{
	if (likely(deadline_ns <= TICKWHEEL_NEVER)) {
		if (is_plain(tw, key))
			return set(tw, key, TICKWHEEL_NEVER - deadline_ns, false);
		if (is_plain_local(tw, key))
			return set_local(tw, key, TICKWHEEL_NEVER - deadline_ns);
	}
	return set_shifted(tw, key, deadline_ns);
}

int tickwheel_key_clear(struct tickwheel *tw, uint32_t key)
{
	if (key >= tw->kernel_keys) {
		if (unlikely(key >= tw->local_keys))
			return refuse(tw);
		if (twl_single_threaded())
			return twl_single_swap(twl_key_word(tw, key), 0) > 0;
	}
	return __atomic_exchange_n(twl_key_word(tw, key), 0, __ATOMIC_SEQ_CST) > 0;
}

int tickwheel_key_get(struct tickwheel *tw, uint32_t key, uint64_t *deadline_ns)
{
	int64_t offset_ns = 0, word;
	int err = is_plain(tw, key) || is_plain_local(tw, key) ? 0 : check(tw, key, &offset_ns);

	if (err)
		return err;
	word = __atomic_load_n(twl_key_word(tw, key), __ATOMIC_ACQUIRE);
	*deadline_ns = tw_time_shift(tw_time_of(word), offset_ns);
	return 0;
}

/*
 * The keys need no check, because a prefetch cannot fault. This must be inlined, or the compiler
 * may drop it as a function that has no effect.
 */
static inline always_inline void prefetch(uintptr_t words, const uint32_t *keys, size_t count)
{
	const size_t size = sizeof(int64_t);

#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++) {
		size_t index = twl_key_index(keys[i]);

		__builtin_prefetch((void *)(words + index * size), 1);
		__builtin_prefetch((void *)(words + (index | TICKWHEEL_LINE_KEYS) * size));
	}
}

void tickwheel_key_prefetch(struct tickwheel *tw, const uint32_t *keys, size_t count)
{
	uintptr_t words = twl_keys_count(tw) ? (uintptr_t)twl_keys_of(tw)->words : 0;

	prefetch(words, keys, count);
	/*
	 * A CPU drops prefetches while its queue of misses is full, so a long list is asked for
	 * twice. That is known to pay only for a local wheel, the one that has been timed natively.
	 */
	if (tw->local && count > PREFETCHES_IN_FLIGHT)
		prefetch(words, keys, count);
}

static inline always_inline int claim(struct tickwheel *tw, uint32_t key, int64_t old,
				      int64_t word, bool single)
{
	int64_t *words = twl_keys_of(tw)->words;
	size_t index = twl_key_index(key);

	if (single)
		return twl_single_try_swap(&words[index], &old, word) ?
		       stored_single(tw, words, index, word, 1) : 0;
	if (!__atomic_compare_exchange_n(&words[index], &old, word, false, __ATOMIC_SEQ_CST,
					 __ATOMIC_SEQ_CST))
		return 0;
	return word ? twl_key_stored(tw, words, index, word, 1) : 1;
}

static noinline int claim_shifted(struct tickwheel *tw, const struct tickwheel_ticket *ticket,
				  uint64_t next_ns)
{
	int64_t offset_ns, old;
	int err = check(tw, ticket->key, &offset_ns);

	if (err)
		return err;
	/* Another process's deadline before our time 0 shows as 0, which does not convert back. */
	old = __atomic_load_n(twl_key_word(tw, ticket->key), __ATOMIC_RELAXED);
	if (tw_time_shift(tw_time_of(old), offset_ns) != ticket->deadline_ns)
		old = tw_word_of(tw_time_shift(ticket->deadline_ns, -offset_ns));
	return claim(tw, ticket->key, old, tw_word_of(tw_time_shift(next_ns, -offset_ns)), false);
}

int tickwheel_key_claim(struct tickwheel *tw, const struct tickwheel_ticket *ticket,
			uint64_t next_ns)
{
	if (likely((ticket->deadline_ns | next_ns) <= TICKWHEEL_NEVER)) {
		int64_t old = TICKWHEEL_NEVER - ticket->deadline_ns;
		int64_t word = TICKWHEEL_NEVER - next_ns;

		if (is_plain(tw, ticket->key))
			return claim(tw, ticket->key, old, word, false);
		if (is_plain_local(tw, ticket->key))
			return claim(tw, ticket->key, old, word, twl_single_threaded());
	}
	return claim_shifted(tw, ticket, next_ns);
}

int tickwheel_key_wait(struct tickwheel *tw, struct tickwheel_ticket *tickets, size_t count,
		       int64_t timeout_ns)
{
	int64_t offset_ns = 0;
	int ret = is_plain(tw, 0) || is_plain_local(tw, 0) ? 0 : check(tw, 0, &offset_ns);

	if (!ret)
		ret = twl_wait(tw, tickets, count, sizeof(*tickets), timeout_ns);
	for (int i = 0; offset_ns && i < ret; i++)
		tickets[i].deadline_ns = tw_time_shift(tickets[i].deadline_ns, offset_ns);
	return ret;
}

int tickwheel_key_rescan(struct tickwheel *tw)
{
	return twl_keys_check(tw) ?: twl_call(tw, TICKWHEEL_IOC_RESCAN, NULL);
}
