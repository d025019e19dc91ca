// SPDX-License-Identifier: MIT
#include <stdbool.h>

#include "queue.h"

static inline bool before(const struct twl_due *a, const struct twl_due *b)
{
	return a->deadline_ns < b->deadline_ns + (a->order < b->order);
}

static inline void sift_up(struct twl_queue *queue, uint32_t at, struct twl_due due)
{
	for (; at && before(&due, &queue->entries[(at - 1) / 2]); at = (at - 1) / 2)
		twl_queue_put(queue, at, queue->entries[(at - 1) / 2]);
	twl_queue_put(queue, at, due);
}

void twl_queue_admit(struct twl_queue *queue)
{
	for (; queue->admitted < queue->count; queue->admitted++)
		sift_up(queue, queue->admitted, queue->entries[queue->admitted]);
}

/* The last entry most likely belongs near the bottom, so the gap goes there first. */
static void heap_remove(struct twl_queue *queue, uint32_t at)
{
	const struct twl_due *entries = queue->entries;
	uint32_t last = --queue->admitted;

	if (at == last)
		return;
	for (uint32_t child; (child = 2 * at + 1) < last; at = child) {
		child += child + 1 < last && before(&entries[child + 1], &entries[child]);
		twl_queue_put(queue, at, entries[child]);
	}
	sift_up(queue, at, entries[last]);
}

/* The caller gives @timeout its new place. */
void twl_queue_remove(struct twl_queue *queue, const struct tickwheel_timeout *timeout)
{
	uint32_t at = timeout->place - PLACE_QUEUED;

	if (at < queue->admitted) {
		heap_remove(queue, at);
		at = queue->admitted;
	}
	if (at != --queue->count)
		twl_queue_put(queue, at, queue->entries[queue->count]);
}
