/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The buckets are a wheel's levels and slots. They decide where an entry waits, and when it
 * is next visited. To them an entry is only a link with an index above 0. Each kind of wheel
 * keeps the links in a table of its own.
 */
#ifndef TW_BUCKETS_H
#define TW_BUCKETS_H

#include "geometry.h"
#include "mintree.h"

/* A slice is this many visits. It is also the least that a cascade makes in a tick. */
#define TW_SLICE 256U

/* The indices of the lists that are not slots. */
enum {
	TW_URGENT,	/* entries to visit before the cursor moves */
	/* Lists 1 to levels - 1 hold the cascade of that level. */
	TW_READY = TICKWHEEL_MAX_LEVELS,	/* due entries, in order of delivery */
	TW_DEFERRED,	/* entries that are never due, or that tw_buckets_defer() set aside */
	TW_FIRST_SLOT,
};

#define TW_NO_LIST	U32_MAX

/* Indices stay below this. A link with this bit set names a list's head. */
#define TW_INDEX_LIMIT	0x80000000U
#define TW_HEAD(list)	((list) | TW_INDEX_LIMIT)

struct tw_link {
	u32 next;
	u32 prev;
};

/* This finds the link of an index. It is passed by value, so that @find is inlined. */
struct tw_links {
	struct tw_link *(*find)(const void *table, u32 index);
	const void *table;
};

/* A circular list of entries. It is packed so that the default geometry fits in 64 KB. */
struct tw_list {
	struct tw_link link;
	u64 bound;	/* no entry is due before this tick */
	u32 filed;	/* entries added since it was empty; wrapping only hurries a cascade */
} __packed __aligned(4);

/* The pace of a slot that is being emptied ahead of time. */
struct tw_cascade {
	u64 opens;	/* the tick by which it must be empty */
	u64 from;	/* the first tick whose share is not yet in @owed */
	u32 left;	/* at least the number of entries */
	u32 owed;	/* the visits to make now */
};

struct tw_buckets {
	unsigned int shift;	/* as in the geometry */
	unsigned int levels;
	struct {
		u32 first;	/* the list of its slot 0 */
		u32 mask;
	} level[TICKWHEEL_MAX_LEVELS];
	u64 cursor;		/* all ticks before this one are done */
	struct tw_list *list;	/* the special lists, then the slots, level by level */
	struct tw_mintree open_at;	/* for each list, the tick at which to open it */
	struct tw_cascade cascade[TICKWHEEL_MAX_LEVELS];
	unsigned int cascading;	/* no level above this one has a cascade */
	u32 entries;		/* at least the number of entries; the kind sets it */
	const struct tw_label *label;
};

TW_API int tw_buckets_init(struct tw_buckets *b, const struct tw_geometry *geo,
			   const struct tw_label *label);
TW_API void tw_buckets_destroy(struct tw_buckets *b);
TW_API u64 tw_buckets_bytes(const struct tw_buckets *b);

TW_API void tw_buckets_seek(struct tw_buckets *b, u64 tick);
TW_API u32 tw_buckets_advance(struct tw_buckets *b, struct tw_links links, u64 tick, bool ahead);
TW_API void tw_buckets_defer(struct tw_buckets *b, struct tw_links links, u32 index, u64 due);
TW_API u64 tw_buckets_next_tick(const struct tw_buckets *b, bool ahead);

/* The functions below run for every timer, so they are inline. These two are their rare cases. */
TW_API void tw_list_reset(struct tw_buckets *b, u32 list);
TW_API void tw_slot_schedule(struct tw_buckets *b, u32 list, unsigned int level);

static __always_inline struct tw_link *tw_link(const struct tw_buckets *b, struct tw_links links,
					       u32 index)
{
	if (index & TW_INDEX_LIMIT)
		return &b->list[index & ~TW_INDEX_LIMIT].link;
	return links.find(links.table, index);
}

static inline bool tw_list_empty(const struct tw_buckets *b, u32 list)
{
	return b->list[list].link.next == TW_HEAD(list);
}

static __always_inline void tw_list_append(struct tw_buckets *b, struct tw_links links, u32 list,
					   struct tw_link *link, u32 index)
{
	struct tw_link *head = &b->list[list].link;
	u32 last = head->prev;

	link->next = TW_HEAD(list);
	link->prev = last;
	tw_link(b, links, last)->next = index;
	head->prev = index;
}

/* Move the entries behind @last to the front of @list. There must be some. */
static __always_inline void tw_list_rotate(struct tw_buckets *b, struct tw_links links, u32 list,
					   u32 last)
{
	struct tw_link *head = &b->list[list].link, *link = tw_link(b, links, last);

	tw_link(b, links, head->prev)->next = head->next;
	tw_link(b, links, head->next)->prev = head->prev;
	*head = (struct tw_link) { .next = link->next, .prev = last };
	tw_link(b, links, link->next)->prev = TW_HEAD(list);
	link->next = TW_HEAD(list);
}

/* File an entry so that it is visited by tick @due. */
static __always_inline void tw_buckets_file(struct tw_buckets *b, struct tw_links links,
					    struct tw_link *link, u32 index, u64 due)
{
	unsigned int shift = b->shift, top = b->levels - 1, level;
	u64 slot = due, now = b->cursor;
	struct tw_list *list;
	u32 at;

	if (unlikely(due == TW_NO_TICK || due <= now)) {
		tw_list_append(b, links, due <= now ? TW_URGENT : TW_DEFERRED, link, index);
		return;
	}

	for (level = 0; level < top && (slot >> shift) - (now >> shift) > 1; level++) {
		slot >>= shift;
		now >>= shift;
	}
	at = b->level[level].first + (slot & b->level[level].mask);
	list = &b->list[at];
	tw_list_append(b, links, at, link, index);
	if (unlikely(++list->filed == TW_SLICE + 1 || due < list->bound)) {
		list->bound = min(list->bound, due);
		tw_slot_schedule(b, at, level);
	}
}

/*
 * Whether an entry that is @due by @present should wait outside the slots while a cursor
 * that is far behind catches up. In the top level it would be visited in every round. Only
 * entries beyond a quarter of the lag are deferred, so the lag shrinks by that much each
 * time the deferred list is opened.
 */
static inline bool tw_buckets_should_defer(const struct tw_buckets *b, u64 due, u64 present)
{
	u64 wait = due - b->cursor;

	return unlikely(due <= present) && wait >> (b->shift * b->levels) >= 4 &&
	       wait > (present - b->cursor) / 4;
}

static __always_inline void tw_buckets_remove(struct tw_buckets *b, struct tw_links links,
					      const struct tw_link *link)
{
	u32 next = link->next, prev = link->prev;

	/* Both neighbours are the head only if this was the last entry. */
	if (unlikely(next == prev)) {
		tw_list_reset(b, next & ~TW_INDEX_LIMIT);
		return;
	}
	tw_link(b, links, prev)->next = next;
	tw_link(b, links, next)->prev = prev;
}

/* Do as tw_buckets_remove() does, for the @link that follows the list's @head. */
static __always_inline void tw_list_remove_first(struct tw_buckets *b, struct tw_links links,
						 struct tw_link *head, const struct tw_link *link)
{
	u32 next = link->next;

	if (unlikely(next & TW_INDEX_LIMIT)) {
		tw_list_reset(b, next & ~TW_INDEX_LIMIT);
		return;
	}
	head->next = next;
	links.find(links.table, next)->prev = link->prev;
}

/* This must be inlined, or the compiler may drop it as a function that has no effect. */
static __always_inline void tw_buckets_prefetch_remove(const struct tw_buckets *b,
						       struct tw_links links,
						       const struct tw_link *link)
{
	prefetchw(tw_link(b, links, link->prev));
	prefetchw(tw_link(b, links, link->next));
}

/* Returns the due entry behind @after, or the first if @after is NULL. There must be one. */
static inline u32 tw_buckets_next_ready(const struct tw_buckets *b, const struct tw_link *after)
{
	return after ? after->next : b->list[TW_READY].link.next;
}

/* Returns how many visits to make from the front of @list, which tw_buckets_advance() named. */
static inline u32 tw_buckets_owed(const struct tw_buckets *b, u32 list)
{
	return list == TW_URGENT ? U32_MAX : b->cascade[list].owed;
}

/* Record that @visits of the visits that @list owed have been made. */
static inline void tw_buckets_pay(struct tw_buckets *b, u32 list, u32 visits)
{
	if (list == TW_URGENT)
		return;
	b->cascade[list].owed -= visits;
	b->cascade[list].left -= visits;
}

/* Advance to the next visit and record it. Returns its entry, which the caller removes, or 0. */
static inline u32 tw_buckets_next_visit(struct tw_buckets *b, struct tw_links links, u64 tick,
					bool ahead)
{
	u32 list;

	if (!tw_list_empty(b, TW_URGENT))
		return b->list[TW_URGENT].link.next;
	list = tw_buckets_advance(b, links, tick, ahead);
	if (list == TW_NO_LIST)
		return 0;
	tw_buckets_pay(b, list, 1);
	return b->list[list].link.next;
}

#endif /* TW_BUCKETS_H */
