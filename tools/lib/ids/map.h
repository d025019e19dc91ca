/* SPDX-License-Identifier: MIT */
/* Postpones an id through the mapping, by the protocol that <linux/tickwheel.h> gives. */
#ifndef TICKWHEEL_MAP_H
#define TICKWHEEL_MAP_H

#include "handle.h"

/* A snapshot of the fast path's state, which stays in registers across a batch. */
struct twl_view {
	struct tickwheel_cell *cells;	/* the whole mapping, with the header */
	uint64_t offset_ns;
	uint64_t floor_ns;
	uint32_t reach;			/* usable cells, not counting the header's */
};

int twl_map_create(struct tickwheel *tw, const struct tickwheel_info *info, unsigned int flags,
		   bool inherited);
bool twl_map_try(struct tickwheel *tw, uint64_t id, uint64_t deadline_ns);

static inline bool twl_map_exists(const struct tickwheel *tw)
{
	return tw->map && tw->kind == &twl_ids_kind;
}

static inline struct twl_view twl_map_view(const struct tickwheel *tw)
{
	const struct twl_process *process = tw->process;
	const struct tickwheel_map_header *header = tw->map;
	struct twl_view view;

	view.cells = tw->map;
	view.reach = __atomic_load_n(&process->reach[twl_ids_id], __ATOMIC_ACQUIRE);
	view.offset_ns = __atomic_load_n(&process->offset_ns, __ATOMIC_RELAXED);
	view.floor_ns = 0;
	if (unlikely(tw->clock == TICKWHEEL_CLOCK_REALTIME) && view.reach)
		view.floor_ns = __atomic_load_n(&header->floor_ns, __ATOMIC_RELAXED);
	return view;
}

/* An id that points into the header wraps to an index beyond any reach. */
static inline uint32_t twl_map_index(uint64_t id)
{
	return TICKWHEEL_ID_CELL(id) - TICKWHEEL_FIRST_CELL;
}

/* The id needs no check, because a prefetch cannot fault. */
static inline void twl_map_prefetch(const struct twl_view *view, uint64_t id)
{
	uintptr_t offset = TICKWHEEL_ID_CELL(id) * sizeof(*view->cells);

	__builtin_prefetch((void *)((uintptr_t)view->cells + offset), 1);
}

/* Convert to host time. This fails if the result is out of range, or not after floor_ns. */
static inline bool twl_map_host_time(const struct twl_view *view, uint64_t deadline_ns,
				     uint64_t *host_ns)
{
	*host_ns = likely(deadline_ns < TICKWHEEL_NEVER) ? deadline_ns - view->offset_ns :
							   TICKWHEEL_NEVER;
	return likely(*host_ns <= TICKWHEEL_NEVER && *host_ns > view->floor_ns);
}

/* Move a pending one-shot to a later deadline, or else change nothing. */
static inline bool twl_map_swap(const struct twl_view *view, uint64_t id, uint64_t host_ns)
{
	uint64_t salt = TICKWHEEL_ID_SALT(id);
	uint32_t tag = TICKWHEEL_ID_TAG(id);
	struct tickwheel_cell *cell;
	__u64 word;

	if (unlikely(!tag || twl_map_index(id) >= view->reach))
		return false;

	cell = &view->cells[TICKWHEEL_ID_CELL(id)];
	word = __atomic_load_n(&cell->word, __ATOMIC_ACQUIRE);
	do {
		if (unlikely(__atomic_load_n(&cell->tag, __ATOMIC_RELAXED) != tag))
			return false;
		if (unlikely(word - salt > host_ns))
			return false;
	} while (unlikely(!__atomic_compare_exchange_n(&cell->word, &word, host_ns + salt, true,
						       __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)));
	return true;
}

static inline bool twl_map_postpone(const struct twl_view *view, uint64_t id, uint64_t deadline_ns)
{
	uint64_t host_ns;

	return twl_map_host_time(view, deadline_ns, &host_ns) && twl_map_swap(view, id, host_ns);
}

/* Whether a reset could be a postpone. A delay of 0 is due at once, which needs the wheel. */
static inline bool twl_map_suits(uint64_t deadline_ns, uint64_t interval_ns, unsigned int flags)
{
	return !interval_ns && (flags == TICKWHEEL_ABSOLUTE || (!flags && deadline_ns));
}

#endif /* TICKWHEEL_MAP_H */
