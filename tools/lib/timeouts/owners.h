/* SPDX-License-Identifier: MIT */
/*
 * Records which timeout has which key. Keys are given out from blocks, each with its own
 * free list, so that a block's memory can be given back in one short step.
 */
#ifndef TICKWHEEL_OWNERS_H
#define TICKWHEEL_OWNERS_H

#include <stdbool.h>
#include <stdint.h>

#define NO_BLOCK	(-1)
#define SPARE_BLOCKS	32

struct twl_block {
	uint32_t left;		/* how many of its keys no timeout has */
	int32_t free;		/* the last key released, or -1 */
	uint32_t fresh;		/* the first key that was never given out */
	int32_t below;		/* the next block that has keys left */
	bool spare;		/* it is among the spares */
};

/**
 * struct twl_owners - the blocks of keys
 * @blocks: the blocks, by number
 * @shift: log2 of the keys in a block
 * @count: how many blocks have been used
 * @end: the first key after those blocks
 * @room: the length of @blocks, and the blocks that have slots
 * @top: the block to take the next key from, or NO_BLOCK
 * @spares: the last blocks that fell empty. They keep their memory for the next burst.
 * @oldest_spare: the element of @spares to replace next
 */
struct twl_owners {
	struct twl_block *blocks;
	unsigned int shift;
	uint32_t count;
	uint32_t end;
	uint32_t room;
	int32_t top;
	int32_t spares[SPARE_BLOCKS];
	unsigned int oldest_spare;
};

#endif /* TICKWHEEL_OWNERS_H */
