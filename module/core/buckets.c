// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Opens slots as their time comes, and paces the cascades.
 *
 * The cursor is the tick up to which the work is done. Here is a wheel of 4 slots and 3
 * levels, with the cursor (^) at tick 1:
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
 * One invariant makes this correct: every list is opened, and each of its entries visited,
 * no later than the earliest tick that is due in it. A visit fires the entry or files it
 * again, which gives rounds, cascading and lazy postponing alike. Where an entry sits
 * affects only the cost, so the cursor may even go back.
 *
 * The tree open_at holds the tick at which to open each list. For a list that fits in a
 * slice or is on level 0 that is its bound, and it is visited within that tick. A larger
 * upper slot opens a period early, and is visited at a steady pace. The least tick in the
 * tree is the next one with work, and the cursor skips all ticks before it.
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

/* Move all entries of list @from, which has some, to list @to, which has none. */
static void tw_list_move(struct tw_buckets *b, struct tw_links links, u32 from, u32 to)
{
	struct tw_link ends = b->list[from].link;

	b->list[to].link = ends;
	tw_link(b, links, ends.next)->prev = TW_HEAD(to);
	tw_link(b, links, ends.prev)->next = TW_HEAD(to);
	tw_list_reset(b, from);
}

/* Returns the first tick of the slot of @level that holds @tick. */
static u64 tw_slot_opens(const struct tw_buckets *b, unsigned int level, u64 tick)
{
	unsigned int shift = b->shift * level;

	return tick >> shift << shift;
}

static bool tw_slot_starts_early(const struct tw_list *slot, unsigned int level)
{
	return level && slot->filed > TW_SLICE;
}

/* Work out anew when to open a slot, whose bound has fallen or which has outgrown a slice. */
void tw_slot_schedule(struct tw_buckets *b, u32 list, unsigned int level)
{
	u64 tick = b->list[list].bound;

	/* An entry above level 0 is at least two slots past tick 0, so this cannot wrap. */
	if (tw_slot_starts_early(&b->list[list], level))
		tick = tw_slot_opens(b, level, tw_slot_opens(b, level, tick) - 1);
	tw_mintree_set(&b->open_at, list, tick);
}

/* Set an entry aside, in no slot. All deferred entries are visited when the first is due. */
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
	/* What is left of this level's last cascade is in a slot that begins now. */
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

/* Work out the visits that a cascade owes for all ticks up to the cursor, skipped ones too. */
static void tw_cascade_pace(struct tw_cascade *cascade, u64 cursor)
{
	u64 ticks = cascade->opens - cascade->from;
	u64 rate = div64_u64(cascade->left + ticks - 1, ticks);
	u64 share = min_t(u64, rate * (cursor + 1 - cascade->from), cascade->left);

	cascade->owed = max_t(u32, share, TW_SLICE);
	cascade->from = cursor + 1;
}

/* Returns the list of a cascade that owes visits, or TW_NO_LIST. */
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

/* Take the entries out of a list whose time has come, so that others can be filed there. */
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
 * @links: the way to the entries' links
 * @tick: the present, not before the cursor
 * @ahead: once nothing is overdue, also do the cascades' share of this tick
 *
 * Return: the list that has those entries at its front, or TW_NO_LIST. tw_buckets_owed()
 * says how many of them to visit.
 */
u32 tw_buckets_advance(struct tw_buckets *b, struct tw_links links, u64 tick, bool ahead)
{
	/* Every iteration but the last starts a cascade on another level, so there are few. */
	while (tw_list_empty(b, TW_URGENT)) {
		u64 next = tw_mintree_min(&b->open_at);

		if (next > tick) {
			b->cursor = tick;
			return ahead ? tw_cascade_next_owing(b) : TW_NO_LIST;
		}
		b->cursor = max(b->cursor, next);
		tw_buckets_open(b, links, tw_mintree_min_leaf(&b->open_at));
	}
	return TW_URGENT;
}

/* Returns the first tick with work, or TW_NO_TICK. With @ahead, a cascade's share is work too. */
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

/* The number of lists is made even, so that the tree which follows them is aligned. */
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
