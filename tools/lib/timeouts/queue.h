/* SPDX-License-Identifier: MIT */
/*
 * The timeouts that are due, in one array that has room for them all:
 *
 *   | a binary heap, by deadline and start | arrivals, in no order | room ...
 *
 * A run admits the arrivals once and then takes only from the heap. So what its
 * callbacks start waits for the next run.
 */
#ifndef TICKWHEEL_QUEUE_H
#define TICKWHEEL_QUEUE_H

#include "tickwheel.h"

/* A timeout's place. From PLACE_QUEUED on, it is the index of its entry plus that. */
enum { PLACE_NONE, PLACE_WHEEL, PLACE_QUEUED };

struct twl_due {
	uint64_t deadline_ns;
	uint64_t order;
	struct tickwheel_timeout *timeout;
};

struct twl_queue {
	struct twl_due *entries;
	uint32_t admitted;	/* the length of the heap */
	uint32_t count;
};

void twl_queue_admit(struct twl_queue *queue);
void twl_queue_remove(struct twl_queue *queue, const struct tickwheel_timeout *timeout);

static inline void twl_queue_put(struct twl_queue *queue, uint32_t at, struct twl_due due)
{
	queue->entries[at] = due;
	due.timeout->place = PLACE_QUEUED + at;
}

static inline void twl_queue_add(struct twl_queue *queue, struct tickwheel_timeout *timeout,
				 uint64_t deadline_ns)
{
	twl_queue_put(queue, queue->count++,
		      (struct twl_due) { deadline_ns, timeout->order, timeout });
}

#endif /* TICKWHEEL_QUEUE_H */
