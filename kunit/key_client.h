/* SPDX-License-Identifier: GPL-2.0 */
/* A program's half of the keyed protocol, and a backend's read, for one thread with no lock. */
#ifndef TW_KEY_CLIENT_H
#define TW_KEY_CLIENT_H

#include "core/keys/keys.h"

/* Returns a byte of the mapping, after the page fault that a program would take. */
static inline void *key_touch(struct tw_wheel *wheel, u64 offset)
{
	struct tw_lines *lines = tw_keys_lines(wheel);

	while (!tw_lines_fill(lines, offset & ~(u64)(TW_PAGE_SIZE - 1)))
		tw_yield();
	return tw_area_at(&lines->map, offset);
}

static inline struct tickwheel_key_header *key_header(const struct tw_wheel *wheel)
{
	return tw_keys_lines(wheel)->header;
}

static inline struct tickwheel_line *key_line(struct tw_wheel *wheel, u32 key)
{
	return key_touch(wheel, key_header(wheel)->lines_offset +
			 (u64)(key / TICKWHEEL_LINE_KEYS) * sizeof(struct tickwheel_line));
}

static inline u64 *key_word(struct tw_wheel *wheel, u32 key)
{
	return &key_line(wheel, key)->word[key % TICKWHEEL_LINE_KEYS];
}

/* Marks the first @levels levels. Returns whether the line had no mark. */
static inline bool key_mark(struct tw_wheel *wheel, u32 key, u32 levels)
{
	u32 index = key / TICKWHEEL_LINE_KEYS, level;
	bool first = false;

	for (level = 0; level < levels; level++, index >>= TICKWHEEL_MARK_SHIFT) {
		u8 *mark = key_touch(wheel, key_header(wheel)->marks_offset[level] + index);

		first |= !level && *mark != 1;
		*mark = 1;
	}
	return first;
}

/* Returns whether the program must now kick. */
static inline bool key_set(struct tw_wheel *wheel, u32 key, u64 deadline)
{
	struct tickwheel_key_header *header = key_header(wheel);
	s64 word = TICKWHEEL_NEVER - deadline;

	*key_word(wheel, key) = word;
	if (word <= (s64)key_line(wheel, key)->bound)
		return false;
	if (key_mark(wheel, key, TICKWHEEL_MARK_LEVELS) &&
	    ++header->marked >= TICKWHEEL_RING_LINES) {
		header->marked = 0;
		return true;
	}
	return deadline < header->next_look_ns;
}

/* Gathers until there is a ticket or no work, and offers up to @room for the caller to accept. */
static inline u32 key_offer(struct tw_wheel *wheel, u32 room)
{
	tw_keys_kind.gather(wheel, room, true);
	while (!wheel->due && tw_wheel_behind(wheel)) {
		tw_keys_publish(wheel);
		tw_keys_kind.gather(wheel, room, false);
	}
	return tw_keys_kind.offer(wheel, room, 0);
}

static inline void key_trim(struct tw_wheel *wheel, u32 chunk)
{
	struct tw_lines *lines = tw_keys_lines(wheel);

	tw_lines_trim(lines, &wheel->buckets, chunk, tw_lines_idle_pages(lines, chunk));
}

#endif /* TW_KEY_CLIENT_H */
