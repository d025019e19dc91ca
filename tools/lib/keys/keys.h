/* SPDX-License-Identifier: MIT */
/*
 * A program's half of the keyed protocol, in either backend. <linux/tickwheel.h> gives its
 * steps.
 */
#ifndef TICKWHEEL_KEYS_H
#define TICKWHEEL_KEYS_H

#include "handle.h"

#include "../../../module/core/keys/words.h"

#define LINE_WORDS	(TICKWHEEL_LINE_KEYS + 1)

/**
 * struct twl_keys - the handle of a keyed wheel
 * @tw: the part that every kind has. If it is limited there is no table, and the other
 *	fields are zero.
 * @words: the lines, as one array
 * @marks: the array of marks of each level
 * @header: the start of the table
 *
 * In the kernel, the fast path serves every key once this process is known to run on host time.
 * A local wheel always runs on its process's time.
 */
struct twl_keys {
	struct tickwheel tw;
	int64_t *words;
	uint8_t *marks[TICKWHEEL_MARK_LEVELS];
	struct tickwheel_key_header *header;
};

static inline struct twl_keys *twl_keys_of(const struct tickwheel *tw)
{
	return (struct twl_keys *)tw;
}

static inline uint32_t twl_keys_count(const struct tickwheel *tw)
{
	return tw->kernel_keys | tw->local_keys;
}

/* Returns 0 if the handle has a table of keys, or else the error that says why not. */
static inline int twl_keys_check(const struct tickwheel *tw)
{
	if (tw->kind != &twl_keys_kind)
		return -EOPNOTSUPP;
	return tw->limited ? -EBADF : 0;
}

int twl_keys_attach(struct tickwheel *tw, void *base, uint64_t size, uint32_t count);
int twl_keys_map(struct tickwheel *tw, const struct tickwheel_info *info, unsigned int flags,
		 bool inherited);
void twl_keys_set_offset(struct tickwheel *tw, int64_t offset_ns);
int twl_keys_kick(struct tickwheel *tw, int result);
int twl_keys_mark(struct tickwheel *tw, size_t line, int64_t word, int result);

/* driven.c */
int twl_keys_take(struct tickwheel *tw, uint64_t now_ns, struct tickwheel_take *take);

/* local.c */
void twl_keys_local_fill(struct tickwheel *tw, size_t line);
void twl_keys_local_set_one_writer(struct tickwheel *tw, bool one_writer);
int twl_keys_local_take(struct tickwheel *tw, uint64_t now_ns, struct tickwheel_take *take);

/* refile.c */
void twl_keys_refile(struct tickwheel *tw, size_t line, int64_t word);
int twl_keys_note_or_mark(struct tickwheel *tw, size_t index, int64_t word, int result);
void twl_keys_finish_refiling(struct tickwheel *tw);

/*
 * Call this when @line gets a deadline, to tell a local wheel that the line's page is in
 * use. If the line has a bound, the wheel knows that already.
 */
static inline void twl_keys_touch(struct tickwheel *tw, size_t line)
{
	const int64_t *bound = &twl_keys_of(tw)->words[line * LINE_WORDS + TICKWHEEL_LINE_KEYS];

	if (!__atomic_load_n(bound, __ATOMIC_RELAXED) && tw->local)
		twl_keys_local_fill(tw, line);
}

/* Returns the host time until which the wheel has nothing to offer. */
static inline uint64_t twl_keys_quiet(const struct tickwheel *tw)
{
	return __atomic_load_n(&twl_keys_of(tw)->header->quiet_ns, __ATOMIC_RELAXED);
}

/* Returns the index of a key's word. Each earlier line adds one word, for its bound. */
static inline size_t twl_key_index(uint32_t key)
{
	return (size_t)key + key / TICKWHEEL_LINE_KEYS;
}

static inline int64_t *twl_key_word(const struct tickwheel *tw, uint32_t key)
{
	return &twl_keys_of(tw)->words[twl_key_index(key)];
}

static inline uint8_t *twl_mark(const struct tickwheel *tw, size_t line, int level)
{
	return &twl_keys_of(tw)->marks[level][line >> (level * TICKWHEEL_MARK_SHIFT)];
}

static inline uint8_t twl_mark_load(const struct tickwheel *tw, size_t line, int level)
{
	return __atomic_load_n(twl_mark(tw, line, level), __ATOMIC_SEQ_CST);
}

/*
 * Kick if @word, whose line is marked, is before the kick threshold. The marks and this load
 * pair with the barrier in tw_keys_publish().
 */
static inline int twl_key_marked(struct tickwheel *tw, int64_t word, int result)
{
	const struct tickwheel_key_header *header = twl_keys_of(tw)->header;
	uint64_t threshold_ns = __atomic_load_n(&header->next_look_ns, __ATOMIC_SEQ_CST);

	return unlikely(TICKWHEEL_NEVER - word < threshold_ns) ? twl_keys_kick(tw, result) : result;
}

/*
 * After @word was stored at @index, mark its line and kick as needed. This returns @result,
 * so that the rare call is a tail call. The store and the load of the bound pair with the
 * barrier in tw_line_visit().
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
