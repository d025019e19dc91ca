// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * With 4 slots and 3 levels, and the cursor (^) at tick 1:
 *
 *   level 0  |0|1|2|3|4|5|6|7|			this rotation and the next
 *               ^
 *   level 1  |   .   |   .   | 8..11 | ... | 28..31 |		likewise
 *   level 2  |  64..79, ...  |  80..95, ...  | 32..47, 96..  | 48..63, 112..  |
 *
 * An entry goes to the lowest level whose two rotations reach its tick, or else
 * to the top one, which has a single rotation and is hashed. So by the time an
 * upper slot is next in line, the level below has room for all of it, and there
 * is a whole slot's period in which to move it there.
 *
 * One invariant makes it correct: every list is opened, and each of its entries
 * visited, no later than the earliest tick due in it. A visit fires the entry or
 * files it again, which gives rounds, cascading and lazy postponing alike. Where
 * an entry sits affects only the cost, so the cursor may even go back.
 *
 * A list's key is the tick at which to open it. That is its bound if it fits in
 * a slice or is on level 0, and then it is visited within that tick. A larger
 * upper slot opens a period early and is visited at a steady pace. The least key
 * is the next tick with work; the cursor leaps over all others.
 */
#include "buckets.h"

void tw_list_reset(struct tw_buckets *b, u32 list)
{
	b->list[list] = (struct tw_list) {
		.link = { .next = TW_HEAD(list), .prev = TW_HEAD(list) },
		.bound = TW_NO_TICK,
	};
	tw_mintree_set(&b->open_at, list, TW_NO_TICK);
}

/* @from has entries and @to has none. */
static void tw_list_move(struct tw_buckets *b, struct tw_links links, u32 from, u32 to)
{
	struct tw_link ends = b->list[from].link;

	b->list[to].link = ends;
	tw_link(b, links, ends.next)->prev = TW_HEAD(to);
	tw_link(b, links, ends.prev)->next = TW_HEAD(to);
	tw_list_reset(b, from);
}

/* The tick at which the slot of @level that holds @tick begins. */
static u64 tw_slot_opens(const struct tw_buckets *b, unsigned int level, u64 tick)
{
	unsigned int shift = b->shift * level;

	return tick >> shift << shift;
}

static bool tw_slot_starts_early(const struct tw_list *slot, unsigned int level)
{
	return level && slot->filed > TW_SLICE;
}

void tw_slot_schedule(struct tw_buckets *b, u32 list, unsigned int level)
{
	u64 key = b->list[list].bound;

	/* An entry above level 0 is at least two slots past tick 0, so this cannot wrap. */
	if (tw_slot_starts_early(&b->list[list], level))
		key = tw_slot_opens(b, level, tw_slot_opens(b, level, key) - 1);
	tw_mintree_set(&b->open_at, list, key);
}

/* File an entry in no slot. All that are parked are visited when the first of them is due. */
void tw_buckets_defer(struct tw_buckets *b, struct tw_links links, u32 index, u64 due)
{
	struct tw_list *deferred = &b->list[TW_DEFERRED];

	tw_list_append(b, links, TW_DEFERRED, tw_link(b, links, index), index);
	deferred->bound = min(deferred->bound, due);
	tw_mintree_set(&b->open_at, TW_DEFERRED, deferred->bound);
}

static void tw_cascade_start(struct tw_buckets *b, struct tw_links links, u32 list,
			     unsigned int level, u64 opens)
{
	/* The previous slot of this level opens now. */
	if (!tw_list_empty(b, level))
		tw_list_move(b, links, level, TW_URGENT);

	b->cascade[level] = (struct tw_cascade) {
		.opens = opens,
		.from = b->cursor,
		.left = min(b->list[list].filed, b->entries),
	};
	b->cascading = max(b->cascading, level);
	tw_list_move(b, links, list, level);
	tw_mintree_set(&b->open_at, level, opens);
}

/* Claim the share of each tick up to the cursor, including those that were slept through. */
static void tw_cascade_pace(struct tw_cascade *cascade, u64 cursor)
{
	u64 ticks = cascade->opens - cascade->from;
	u64 rate = div64_u64(cascade->left + ticks - 1, ticks);
	u64 share = min_t(u64, rate * (cursor + 1 - cascade->from), cascade->left);

	cascade->owed = max_t(u32, share, TW_SLICE);
	cascade->from = cursor + 1;
}

/* The list of a cascade that owes visits, or TW_NO_LIST. */
static u32 tw_cascade_next_owing(struct tw_buckets *b)
{
	unsigned int level;

	while (b->cascading && tw_list_empty(b, b->cascading))
		b->cascading--;
	for (level = 1; level <= b->cascading; level++) {
		struct tw_cascade *cascade = &b->cascade[level];

		if (tw_list_empty(b, level))
			continue;
		if (cascade->from <= b->cursor)
			tw_cascade_pace(cascade, b->cursor);
		if (cascade->owed)
			return level;
	}
	return TW_NO_LIST;
}

/* Detach a list whose key has come, so that entries can be filed there again. */
static void tw_buckets_open(struct tw_buckets *b, struct tw_links links, u32 list)
{
	if (list >= TW_FIRST_SLOT) {
		unsigned int level = (list - TW_FIRST_SLOT) >> (b->shift + 1);
		const struct tw_list *slot = &b->list[list];
		u64 opens = tw_slot_opens(b, level, slot->bound);
		bool early = tw_slot_starts_early(slot, level) && opens > b->cursor;

		if (level)
			tw_trace(cascade, b->label, level, opens, slot->filed, early);
		if (early) {
			tw_cascade_start(b, links, list, level, opens);
			return;
		}
	}
	tw_list_move(b, links, list, TW_URGENT);
}

/**
 * tw_buckets_advance() - move the cursor towards @tick, to the next entries to visit
 * @b: the buckets
 * @links: their table's
 * @tick: the present, not before the cursor
 * @ahead: once nothing is overdue, take the cascades' share of this tick too
 *
 * Return: the list that has them at its front, or TW_NO_LIST. See tw_buckets_owed().
 */
u32 tw_buckets_advance(struct tw_buckets *b, struct tw_links links, u64 tick, bool ahead)
{
	/* Each turn but the last starts a cascade on another level. */
	while (tw_list_empty(b, TW_URGENT)) {
		u64 key = tw_mintree_min(&b->open_at);

		if (key > tick) {
			b->cursor = tick;
			return ahead ? tw_cascade_next_owing(b) : TW_NO_LIST;
		}
		b->cursor = max(b->cursor, key);
		tw_buckets_open(b, links, tw_mintree_min_leaf(&b->open_at));
	}
	return TW_URGENT;
}

/* The first tick with work, or TW_NO_TICK. @ahead counts the cascades' pace as work. */
u64 tw_buckets_next_tick(const struct tw_buckets *b, bool ahead)
{
	u64 next = tw_mintree_min(&b->open_at);
	unsigned int level;

	if (!tw_list_empty(b, TW_URGENT))
		return b->cursor;

	for (level = 1; ahead && level <= b->cascading; level++) {
		if (!tw_list_empty(b, level))
			next = min(next, b->cascade[level].owed ? 0 : b->cascade[level].from);
	}
	return max(next, b->cursor);
}

/* Bring the cursor as near to @tick as it gets without a visit. */
void tw_buckets_seek(struct tw_buckets *b, u64 tick)
{
	b->cursor = min(tick, tw_buckets_next_tick(b, false));
}

static u32 tw_buckets_lists(const struct tw_geometry *geo)
{
	return TW_FIRST_SLOT + (2 * geo->levels - 1) * tw_geometry_slots(geo);
}

/* Padded, for the tree that follows them. */
static size_t tw_lists_size(u32 lists)
{
	return (lists + lists % 2) * sizeof(struct tw_list);
}

static size_t tw_buckets_size(u32 lists)
{
	return tw_lists_size(lists) + tw_mintree_size(lists);
}

int tw_buckets_init(struct tw_buckets *b, const struct tw_geometry *geo,
		    const struct tw_label *label)
{
	u32 lists = tw_buckets_lists(geo), i;

	*b = (struct tw_buckets) { .shift = geo->shift, .levels = geo->levels, .label = label };
	b->list = tw_alloc(tw_buckets_size(lists));
	if (!b->list)
		return -ENOMEM;

	for (i = 0; i < geo->levels; i++) {
		b->level[i].first = TW_FIRST_SLOT + 2 * i * tw_geometry_slots(geo);
		b->level[i].mask = (i + 1 < geo->levels ? 2 : 1) * tw_geometry_slots(geo) - 1;
	}
	tw_mintree_init(&b->open_at, (void *)b->list + tw_lists_size(lists), lists);
	for (i = 0; i < lists; i++)
		tw_list_reset(b, i);
	return 0;
}

void tw_buckets_destroy(struct tw_buckets *b)
{
	tw_free(b->list);
}

u64 tw_buckets_bytes(const struct tw_buckets *b)
{
	return tw_alloc_size(b->list, tw_buckets_size(b->open_at.leaves));
}
