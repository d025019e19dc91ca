/* SPDX-License-Identifier: MIT */
/*
 * The batch holds the tickets that one run has taken from the wheel, and sorts them as the
 * queue would: by deadline, and then by start. As a rule the run calls all of them back from
 * here, and no timeout is ever linked into the queue. Between two runs the batch is empty.
 *
 * Stopping or restarting a timeout leaves its ticket here, so each ticket is checked against
 * its key's word when its turn comes.
 */
#ifndef TICKWHEEL_BATCH_H
#define TICKWHEEL_BATCH_H

#include "queue.h"

#define BATCH_TICKETS 1024

/**
 * struct twl_batch - the tickets in hand
 * @next: the first that is yet to be dealt with
 * @end: the end of them
 * @tickets: room for them. They are taken into the first half, and sorted between the two.
 */
struct twl_batch {
	struct tickwheel_ticket *next;
	struct tickwheel_ticket *end;
	struct tickwheel_ticket tickets[2 * BATCH_TICKETS];
};

void twl_batch_sort(struct twl_batch *batch, const struct twl_queue *queue, uint32_t keys);

/*
 * Whether the key was stopped or given another deadline after the wheel wrote @ticket. A word
 * and the deadline that it stands for add up to TICKWHEEL_NEVER.
 */
static inline bool twl_ticket_is_stale(const struct tickwheel_ticket *ticket, const int64_t *word)
{
	return __atomic_load_n(word, __ATOMIC_RELAXED) + ticket->deadline_ns != TICKWHEEL_NEVER;
}

static inline void twl_batch_clear(struct twl_batch *batch)
{
	batch->next = batch->tickets;
	batch->end = batch->tickets;
}

static inline bool twl_batch_is_empty(const struct twl_batch *batch)
{
	return batch->next == batch->end;
}

/* Returns how many more tickets a batch that is not yet sorted can take. */
static inline size_t twl_batch_room(const struct twl_batch *batch)
{
	return batch->tickets + BATCH_TICKETS - batch->end;
}

#endif /* TICKWHEEL_BATCH_H */
