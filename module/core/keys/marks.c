// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Lays out the tree of marks, and walks down it. See marks.h. */
#include "marks.h"

/* A group is the 64 bytes of one level that lie under one byte of the level above. */
#define TW_GROUP	64U
#define TW_MARK_TOP	(TICKWHEEL_MARK_LEVELS - 1)

static_assert(TW_GROUP >> TICKWHEEL_MARK_SHIFT == 1, "a group's marks are the bits of a word");

/* Lay the levels out from @offset, top first and in whole groups. Returns where they end. */
u32 tw_marks_init(struct tw_marks *marks, u32 lines, u32 offset)
{
	int i;

	*marks = (struct tw_marks) { .level[0].count = lines };
	for (i = 1; i <= TICKWHEEL_MARK_LEVELS; i++)
		marks->level[i].count = DIV_ROUND_UP(marks->level[i - 1].count, TW_GROUP);
	for (i = TW_MARK_TOP; i >= 0; i--) {
		marks->level[i].offset = offset;
		offset += marks->level[i + 1].count * TW_GROUP;
	}
	return offset;
}

/* Returns a bit for each marked byte of @group. Its level has @left bytes from @group on. */
static inline u64 tw_group_gather(const u8 *group, u32 left)
{
	const u64 *word = (const u64 *)group;
	u64 marked = 0;
	u32 i;

	/* A level is laid out in whole groups, so all of this one can be read. */
#pragma GCC unroll 8
	for (i = 0; i < TW_GROUP; i += 8) {
		u64 bytes = tw_shared_load(word++);

		/* The product brings bit 0 of each byte into the top byte. */
		if (unlikely(bytes))
			marked |= ((tw_little_endian(bytes) & 0x0101010101010101ULL) *
				   0x0102040810204080ULL >> 56) << i;
	}
	return likely(left >= TW_GROUP) ? marked : marked & ((1ULL << left) - 1);
}

bool tw_marks_any(const struct tw_marks *marks, const struct tw_area *map)
{
	const struct tw_mark_level *top = &marks->level[TW_MARK_TOP];
	/* The top level shares the header's page, which is always there. */
	const u8 *bytes = tw_area_at(map, top->offset);
	u32 first;

	for (first = 0; first < top->count; first += TW_GROUP) {
		if (tw_group_gather(bytes + first, top->count - first))
			return true;
	}
	return false;
}

/* Begin a walk, with every group of the top level still to be read. */
void tw_marks_begin(struct tw_marks *marks)
{
	struct tw_mark_level *root = &marks->level[TICKWHEEL_MARK_LEVELS];

	root->pending = (1ULL << root->count) - 1;
}

/*
 * Follow one pending mark down a level, from the lowest level that has one. Level 0 has
 * none. Returns TW_MARKS_NOT_YET, or TW_MARKS_DONE if no mark was pending.
 */
u32 tw_marks_descend(struct tw_marks *marks, const struct tw_area *map)
{
	struct tw_mark_level *level = &marks->level[1];
	u32 index;

	for (; !level->pending; level++) {
		if (level == &marks->level[TICKWHEEL_MARK_LEVELS])
			return TW_MARKS_DONE;
	}
	index = tw_marks_take(level);
	/*
	 * This pairs with the order in which a program marks one level before the next. Either we
	 * see its mark on the level below, or it sees that this one is clear.
	 */
	tw_area_barrier(map);

	level--;
	level->first = index * TW_GROUP;
	level->group = tw_area_find(map, level->offset + level->first);
	if (level->group)
		level->pending = tw_group_gather(level->group, level->count - level->first);
	return TW_MARKS_NOT_YET;
}
