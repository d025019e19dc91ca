/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Programs mark the lines that need a visit in this tree of bytes:
 *
 *   level 3   |1|.|.|			a byte for 262,144 lines
 *   level 2   |.|1|.|.| ...		for 4,096
 *   level 1        |.|.|1|.| ...	for 64
 *   level 0             |1|.|1| ...	for one
 *
 * A program marks from the bottom up, and the wheel walks from the top down. The walk clears
 * a byte before it reads what is below. So a mark that it misses is left set on every level,
 * and the next walk finds it.
 */
#ifndef TW_MARKS_H
#define TW_MARKS_H

#include "../base.h"

/* tw_marks_next() returns these in place of a line: the walk is over, or has more steps to take. */
#define TW_MARKS_DONE		U32_MAX
#define TW_MARKS_NOT_YET	(U32_MAX - 1)

struct tw_marks {
	/* The last level is not in the mapping. It has a bit for each group of the top level. */
	struct tw_mark_level {
		u64 pending;	/* the marks of @group that the walk has yet to follow */
		u8 *group;	/* NULL on the last level */
		u32 first;	/* the index of @group's first byte */
		u32 count;	/* bytes in the level */
		u32 offset;	/* where the level is in the mapping */
	} level[TICKWHEEL_MARK_LEVELS + 1];
};

TW_API u32 tw_marks_init(struct tw_marks *marks, u32 lines, u32 offset);
TW_API bool tw_marks_any(const struct tw_marks *marks, const struct tw_area *map);
TW_API void tw_marks_begin(struct tw_marks *marks);
TW_API u32 tw_marks_descend(struct tw_marks *marks, const struct tw_area *map);

/* Clear the first of @level's pending marks, and return its index. */
static inline u32 tw_marks_take(struct tw_mark_level *level)
{
	u32 bit = tw_first_bit(level->pending);

	level->pending &= level->pending - 1;
	if (level->group)
		tw_shared_store(&level->group[bit], 0);
	return level->first + bit;
}

/*
 * Take one step of the walk, and return a marked line or a TW_MARKS_* value. A walk only
 * goes forward, so no program can make it longer than the table. The caller needs a barrier
 * before it reads the line.
 */
static inline u32 tw_marks_next(struct tw_marks *marks, const struct tw_area *map)
{
	return marks->level[0].pending ? tw_marks_take(marks->level) : tw_marks_descend(marks, map);
}

#endif /* TW_MARKS_H */
