// SPDX-License-Identifier: GPL-2.0
/*
 * The baseline's wheel. It is compiled apart from its caller, as every other implementation is.
 *
 * Read a tick as digits of six bits. A timer waits on the level of the highest digit in which
 * its tick differs from the wheel's, in the slot of that digit. So the lowest occupied level
 * always has the next work, in its lowest occupied slot.
 */
#include "intrusive-wheel.h"

static inline void clear_slot(struct intrusive_wheel *wheel, struct intrusive_link *head)
{
	size_t index = head - wheel->slots;

	*head = (struct intrusive_link) { head, head };
	wheel->occupied[index / INTRUSIVE_SLOTS] &= ~(1ULL << index % INTRUSIVE_SLOTS);
}

void intrusive_init(struct intrusive_wheel *wheel, u64 now_ns)
{
	for (size_t i = 0; i < ARRAY_SIZE(wheel->slots); i++)
		clear_slot(wheel, &wheel->slots[i]);
	wheel->tick = now_ns / MSEC;
}

static inline void file(struct intrusive_wheel *wheel, struct intrusive_timer *timer, u64 due)
{
	u32 level = (__builtin_clzll((due ^ wheel->tick) | 1) ^ 63) / INTRUSIVE_SHIFT;
	u32 slot = (due >> level * INTRUSIVE_SHIFT) % INTRUSIVE_SLOTS;
	struct intrusive_link *head = &wheel->slots[level * INTRUSIVE_SLOTS + slot];
	struct intrusive_link *last = head->prev;

	timer->link = (struct intrusive_link) { head, last };
	last->next = &timer->link;
	head->prev = &timer->link;
	if (last == head)
		wheel->occupied[level] |= 1ULL << slot;
}

static inline void unfile(struct intrusive_wheel *wheel, struct intrusive_timer *timer)
{
	struct intrusive_link *next = timer->link.next, *prev = timer->link.prev;

	/* Both neighbours are the head only if this was the slot's last timer. */
	if (__builtin_expect(next == prev, 0))
		return clear_slot(wheel, next);
	prev->next = next;
	next->prev = prev;
}

void intrusive_start(struct intrusive_wheel *wheel, struct intrusive_timer *timer, u64 deadline_ns)
{
	if (timer->link.next)
		unfile(wheel, timer);
	timer->due = (deadline_ns + MSEC - 1) / MSEC;
	file(wheel, timer, timer->due);
}

void intrusive_stop(struct intrusive_wheel *wheel, struct intrusive_timer *timer)
{
	if (!timer->link.next)
		return;
	unfile(wheel, timer);
	timer->link.next = NULL;
}

/* Returns the tick at which the next occupied slot begins, and sets *@index to that slot. */
static inline u64 next_slot(const struct intrusive_wheel *wheel, u32 *index)
{
	for (u32 level = 0; level < INTRUSIVE_LEVELS; level++) {
		u32 shift = level * INTRUSIVE_SHIFT, slot;

		if (!wheel->occupied[level])
			continue;
		slot = __builtin_ctzll(wheel->occupied[level]);
		*index = level * INTRUSIVE_SLOTS + slot;
		return ((wheel->tick >> shift & -(u64)INTRUSIVE_SLOTS) + slot) << shift;
	}
	return INTRUSIVE_NEVER;
}

u64 intrusive_next(const struct intrusive_wheel *wheel)
{
	u32 index;
	u64 tick = next_slot(wheel, &index);

	return tick == INTRUSIVE_NEVER ? tick : tick * MSEC;
}

/* A callback may stop any timer, so they are taken one at a time. */
static void fire(struct intrusive_wheel *wheel, struct intrusive_link *head)
{
	while (head->next != head) {
		struct intrusive_timer *timer = (struct intrusive_timer *)head->next;

		unfile(wheel, timer);
		timer->link.next = NULL;
		timer->callback(timer);
	}
}

static void cascade(struct intrusive_wheel *wheel, struct intrusive_link *head)
{
	struct intrusive_link *link = head->next;

	clear_slot(wheel, head);
	while (link != head) {
		struct intrusive_timer *timer = (struct intrusive_timer *)link;

		link = link->next;
		file(wheel, timer, timer->due);
	}
}

void intrusive_run(struct intrusive_wheel *wheel, u64 now_ns)
{
	u64 present = now_ns / MSEC, tick;
	u32 index;

	while ((tick = next_slot(wheel, &index)) <= present) {
		wheel->tick = tick;
		if (index < INTRUSIVE_SLOTS)
			fire(wheel, &wheel->slots[index]);
		else
			cascade(wheel, &wheel->slots[index]);
	}
	wheel->tick = present;
}
