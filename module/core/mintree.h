/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A tournament tree over a fixed number of values. It gives the least of them in O(1), and
 * the leaf that has it in O(log n). Node 1 is the root, and the leaves follow the inner
 * nodes.
 */
#ifndef TW_MINTREE_H
#define TW_MINTREE_H

#include "base.h"

struct tw_mintree {
	u64 *node;
	u32 leaves;
};

static inline size_t tw_mintree_size(u32 leaves)
{
	return 2 * sizeof(u64) * leaves;
}

/* Every value starts as U64_MAX. Node 0, the root's sibling, stays so. */
static inline void tw_mintree_init(struct tw_mintree *tree, u64 *memory, u32 leaves)
{
	tree->node = memset(memory, 0xff, tw_mintree_size(leaves));
	tree->leaves = leaves;
}

static inline void tw_mintree_set(struct tw_mintree *tree, u32 leaf, u64 value)
{
	u32 i;

	for (i = tree->leaves + leaf; i && tree->node[i] != value; i /= 2) {
		tree->node[i] = value;
		value = min(value, tree->node[i ^ 1]);
	}
}

static inline u64 tw_mintree_min(const struct tw_mintree *tree)
{
	return tree->node[1];
}

static inline u32 tw_mintree_min_leaf(const struct tw_mintree *tree)
{
	u32 i = 1;

	while (i < tree->leaves)
		i = 2 * i + (tree->node[2 * i] != tree->node[i]);
	return i - tree->leaves;
}

#endif /* TW_MINTREE_H */
