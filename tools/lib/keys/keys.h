/* SPDX-License-Identifier: MIT */
/* A keyed wheel's table, in either backend. <linux/tickwheel.h> gives the protocol. */
#ifndef TICKWHEEL_KEYS_H
#define TICKWHEEL_KEYS_H

#include "handle.h"

#define LINE_WORDS	(TICKWHEEL_LINE_KEYS + 1)

int twl_keys_attach(struct tickwheel *tw, void *base, uint64_t size, uint32_t keys);
int twl_keys_map(struct tickwheel *tw, const struct tickwheel_info *info, unsigned int flags,
		 bool inherited);
int twl_keys_kick(struct tickwheel *tw, int result);
int twl_keys_mark(struct tickwheel *tw, size_t line, int64_t word, int result);

/* driven.c */
int twl_keys_take(struct tickwheel *tw, uint64_t now_ns, struct tickwheel_take *take);

/* local.c */
void twl_keys_local_fill(struct tickwheel *tw, size_t line);
void twl_keys_local_file(struct tickwheel *tw, size_t line, int64_t word);
int twl_keys_local_take(struct tickwheel *tw, uint64_t now_ns, struct tickwheel_take *take);

/* @line is given a deadline. If it has a bound, a local wheel knows of its page already. */
static inline void twl_keys_touch(struct tickwheel *tw, size_t line)
{
	const int64_t *bound = &tw->words[line * LINE_WORDS + TICKWHEEL_LINE_KEYS];

	if (!__atomic_load_n(bound, __ATOMIC_RELAXED) && tw->local)
		twl_keys_local_fill(tw, line);
}

/* In host time: until then the wheel has nothing to offer. */
static inline uint64_t twl_keys_quiet(const struct tickwheel *tw)
{
	return __atomic_load_n(&tw->key_header->quiet_ns, __ATOMIC_RELAXED);
}

/* Why a handle has no table of keys. */
static inline int twl_keys_missing(const struct tickwheel *tw)
{
	return tw->kind == &twl_keys_kind ? -EBADF : -EOPNOTSUPP;
}

/* Where a key's word is in tw->words: each earlier line adds its bound. */
static inline size_t twl_key_index(uint32_t key)
{
	return (size_t)key + key / TICKWHEEL_LINE_KEYS;
}

static inline uint8_t *twl_mark(const struct tickwheel *tw, size_t line, int level)
{
	return &tw->marks[level][line >> (level * TICKWHEEL_MARK_SHIFT)];
}

static inline uint8_t twl_mark_load(const struct tickwheel *tw, size_t line, int level)
{
	return __atomic_load_n(twl_mark(tw, line, level), __ATOMIC_SEQ_CST);
}

/* @word's line is marked. The marks and this load pair with the barrier in tw_keys_publish(). */
static inline int twl_key_marked(struct tickwheel *tw, int64_t word, int result)
{
	uint64_t look_ns = __atomic_load_n(&tw->key_header->next_look_ns, __ATOMIC_SEQ_CST);

	return unlikely(TICKWHEEL_NEVER - word < look_ns) ? twl_keys_kick(tw, result) : result;
}

/*
 * Follow up the store of @word at @index. Returns @result, so that the rare call
 * is a jump. The store and this load pair with the barrier in tw_line_visit().
 */
static inline int twl_key_stored(struct tickwheel *tw, int64_t *words, size_t index, int64_t word,
				 int result)
{
	size_t line = index / LINE_WORDS;
	uint8_t marked;

	if (word <= __atomic_load_n(&words[index | TICKWHEEL_LINE_KEYS], __ATOMIC_SEQ_CST))
		return result;

	/* Neighbours are often set in a row, and all but the first find every level marked. */
	marked = twl_mark_load(tw, line, 0);
	marked &= twl_mark_load(tw, line, 1);
	marked &= twl_mark_load(tw, line, 2);
	marked &= twl_mark_load(tw, line, 3);
	if (unlikely(marked != 1))
		return twl_keys_mark(tw, line, word, result);
	return twl_key_marked(tw, word, result);
}

#endif /* TICKWHEEL_KEYS_H */
