// SPDX-License-Identifier: MIT
/* Maps an id wheel's cells, and keeps the fast path in step as the wheel grows or we fork. */
#include "map.h"

/* A 32-bit process maps only 64 MiB of each wheel, which is its first four million timers. */
#define MAX_MAP_SIZE	(sizeof(void *) > 4 ? SIZE_MAX : 64 << 20)

/* A failure to map is no error, since every operation works by ioctl too. */
int twl_map_create(struct tickwheel *tw, const struct tickwheel_info *info, unsigned int flags,
		   bool inherited __attribute__((__unused__)))
{
	size_t size = info->map_size < MAX_MAP_SIZE ? info->map_size : MAX_MAP_SIZE;

	/* If fork() does not wipe our state, a child could postpone with its parent's offset. */
	if ((flags & TICKWHEEL_NO_MAP) || tw->pid || !(info->features & TICKWHEEL_FEATURE_MAP) ||
	    twl_device_map(tw, size))
		return 0;
	tw->manual_ns = &((struct tickwheel_map_header *)tw->map)->manual_ns;
	return 0;
}

/* Extend the fast path to every cell that is both allocated and mapped. */
static void refresh(struct tickwheel *tw)
{
	const struct tickwheel_map_header *header = tw->map;
	uint32_t *reach = &tw->process->reach[twl_ids_id];
	size_t cells = __atomic_load_n(&header->capacity, __ATOMIC_ACQUIRE);
	size_t mapped = tw->map_size / sizeof(struct tickwheel_cell);
	int64_t offset_ns;

	if (cells > mapped)
		cells = mapped;
	if (cells <= __atomic_load_n(reach, __ATOMIC_RELAXED) + TICKWHEEL_FIRST_CELL)
		return;
	if (twl_clock_offset(tw, &offset_ns))
		return;

	/*
	 * This release orders the offset before the reach. A racing thread may store a smaller
	 * reach, which only costs an ioctl or another refresh.
	 */
	__atomic_store_n(reach, cells - TICKWHEEL_FIRST_CELL, __ATOMIC_RELEASE);
}

/* Postpone with a fresh view, for a caller whose own may be older than the timer's cell. */
bool twl_map_try(struct tickwheel *tw, uint64_t id, uint64_t deadline_ns)
{
	struct twl_view view = twl_map_view(tw);

	if (unlikely(twl_map_index(id) >= view.reach)) {
		refresh(tw);
		view = twl_map_view(tw);
	}
	return twl_map_postpone(&view, id, deadline_ns);
}
