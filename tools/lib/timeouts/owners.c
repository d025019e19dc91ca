// SPDX-License-Identifier: MIT
/* Which timeout has which key, and the memory that this takes. */
#include <stdlib.h>
#include <sys/mman.h>

#include "timeouts.h"

#define FIRST_ROOM	512

int tickwheel_timeouts_new(struct tickwheel *tw, struct tickwheel_timeouts **loop)
{
	*loop = NULL;
	if (!tw->key_header)
		return -EOPNOTSUPP;
	if (twl_is_orphan(tw))
		return -ECHILD;
	*loop = calloc(1, sizeof(**loop));
	if (!*loop)
		return -ENOMEM;
	(*loop)->tw = tw;
	(*loop)->words = tw->words;
	(*loop)->local = tw->local;
	tickwheel_timeouts_refresh(*loop);
	return 0;
}

/* The owners and the queue are one mapping, so that growing is one step that may fail. */
static size_t mapping_size(size_t room)
{
	return room * (sizeof(uintptr_t) + sizeof(struct twl_due));
}

void tickwheel_timeouts_free(struct tickwheel_timeouts *loop)
{
	if (!loop)
		return;
	for (uint32_t key = 0; loop->active.count && key < loop->room; key++)
		if (twl_timeout_of(loop, key))
			tickwheel_key_clear(loop->tw, key);
	if (loop->room)
		munmap(loop->owners, mapping_size(loop->room));
	free(loop);
}

static int grow(struct tickwheel_timeouts *loop)
{
	uint32_t room = 2 * loop->room ?: FIRST_ROOM;
	uintptr_t *owners = MAP_FAILED;

	if (room <= SIZE_MAX / mapping_size(1))
		owners = mmap(NULL, mapping_size(room), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (owners == MAP_FAILED)
		return -ENOMEM;
	if (loop->room) {
		memcpy(owners, loop->owners, loop->room * sizeof(*owners));
		memcpy(owners + room, loop->queue.entries,
		       loop->queue.count * sizeof(*loop->queue.entries));
		munmap(loop->owners, mapping_size(loop->room));
	}
	loop->owners = owners;
	loop->queue.entries = (void *)(owners + room);
	loop->room = room;
	return 0;
}

static noinline int take_fresh_key(struct tickwheel_timeouts *loop)
{
	while (loop->fresh < loop->room && loop->owners[loop->fresh])
		loop->fresh++;
	if (loop->fresh >= loop->tw->keys)
		return -ENOSPC;
	if (loop->fresh == loop->room && grow(loop))
		return -ENOMEM;
	return loop->fresh++;
}

int tickwheel_timeout_init(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout,
			   tickwheel_timeout_fn callback)
{
	int key = (int)loop->free - 1;

	if (key >= 0)
		loop->free = loop->owners[key] >> 1;
	else
		key = take_fresh_key(loop);

	/* After a failure its key is in no table, so it may be released like any other. */
	*timeout = (struct tickwheel_timeout) { .callback = callback, .key = key };
	if (key < 0)
		return key;
	loop->owners[key] = (uintptr_t)timeout;
	twl_gauge_raise(&loop->held);
	return 0;
}

void tickwheel_timeout_release(struct tickwheel_timeouts *loop, struct tickwheel_timeout *timeout)
{
	uint32_t key = timeout->key;

	if (twl_timeout_of(loop, key) != timeout)
		return;
	tickwheel_timeout_stop(loop, timeout);
	loop->owners[key] = (uintptr_t)loop->free << 1 | 1;
	loop->free = key + 1;
	loop->held.count--;
	twl_timeouts_tidy(loop);
}

struct tickwheel_timeout *tickwheel_timeouts_walk(const struct tickwheel_timeouts *loop,
						  uint32_t *cursor)
{
	while (*cursor < loop->room) {
		struct tickwheel_timeout *timeout = twl_timeout_of(loop, (*cursor)++);

		if (timeout && timeout->place != PLACE_NONE)
			return timeout;
	}
	return NULL;
}

/* Give back the whole pages between @from and @to, which then read as zeros. */
static void discard(const void *from, const void *to)
{
	uintptr_t page = getpagesize();
	uintptr_t start = ((uintptr_t)from + page - 1) & -page, end = (uintptr_t)to & -page;

	if (start < end)
		madvise((void *)start, end - start, MADV_DONTNEED);
}

/* Drop the free list, so that free keys are zeros. The lowest are then used first. */
static void trim_owners(struct tickwheel_timeouts *loop)
{
	uintptr_t *end = loop->owners + loop->room, *gap = loop->owners;

	for (uintptr_t *owner = gap; owner < end; owner++) {
		if (*owner & 1) {
			*owner = 0;
		} else if (*owner) {
			discard(gap, owner);
			gap = owner + 1;
		}
	}
	discard(gap, end);
	loop->free = 0;
	loop->fresh = 0;
}

/* Returns true if the count has fallen far enough, and sets the next mark. */
static bool gauge_fell(struct twl_gauge *gauge)
{
	if (gauge->count >= gauge->trim_below)
		return false;
	gauge->trim_below = (gauge->count + BURST_FALL - 1) / BURST_FALL;
	return true;
}

void twl_timeouts_trim(struct tickwheel_timeouts *loop)
{
	if (gauge_fell(&loop->held))
		trim_owners(loop);
	if (gauge_fell(&loop->active)) {
		discard(loop->queue.entries + loop->queue.count, loop->queue.entries + loop->room);
		tickwheel_trim(loop->tw);
	}
}
