/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The tree of bytes in which programs mark the lines that need a visit:
 *
 *   level 3   |1|.|.|			a byte for 262,144 lines
 *   level 2   |.|1|.|.| ...		for 4,096
 *   level 1        |.|.|1|.| ...	for 64
 *   level 0             |1|.|1| ...	for one
 *
 * A marker goes up and a pass comes down. The pass clears a byte before it reads
 * what is below, so a mark that it misses is whole for the next one.
 */
#ifndef TW_MARKS_H
#define TW_MARKS_H

#include "../base.h"

/* What tw_marks_next() returns in place of a line. */
#define TW_MARKS_DONE		U32_MAX
#define TW_MARKS_NOT_YET	(U32_MAX - 1)

struct tw_marks {
	/* The last level is private: it stands for the groups of the top one. */
	struct tw_mark_level {
		u64 pending;	/* the marks of @group that the pass has yet to follow */
		u8 *group;	/* NULL on the last level */
		u32 first;	/* the index of @group's first byte */
		u32 count;	/* bytes in the level */
		u32 offset;	/* of the level, in the mapping */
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
 * Take one step of the pass. A pass only goes forward, so no marker can make it
 * longer than the table. The caller makes a barrier before it reads the line.
 */
static inline u32 tw_marks_next(struct tw_marks *marks, const struct tw_area *map)
{
	return marks->level[0].pending ? tw_marks_take(marks->level) : tw_marks_descend(marks, map);
}

#endif /* TW_MARKS_H */
