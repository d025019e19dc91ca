// SPDX-License-Identifier: MIT
/* Turns the tickets of a sorted batch into callbacks, or into places in the queue. */
#include "timeouts.h"

/* Have the wheel offer @key, though it may have done so before. */
noinline void twl_timeouts_offer_again(struct tickwheel_timeouts *loop, uint32_t key)
{
	size_t index = twl_key_index(key);
	int64_t *words = loop->queue.words;

	/* The last argument is only what the call is to return, which is of no use here. */
	twl_key_stored(loop->tw, words, index, __atomic_load_n(&words[index], __ATOMIC_RELAXED), 0);
}

/* Queue a ticket's timeout, if it still has that deadline. */
static inline void queue_ticket(struct tickwheel_timeouts *loop,
				const struct tickwheel_ticket *ticket)
{
	uint32_t key = ticket->key;
	int64_t *word = twl_timeouts_word(loop, key);
	struct tickwheel_timeout *timeout = loop->queue.slots[key].timeout;

	if (twl_ticket_is_stale(ticket, word))
		return;
	if (likely(timeout && timeout->place == PLACE_WHEEL)) {
		twl_queue_add(&loop->queue, timeout, key);
	} else if (!timeout || timeout->place == PLACE_IDLE) {
		/* The deadline is a leftover, as in drop_ownerless() in batch.c. */
		__atomic_store_n(word, 0, __ATOMIC_RELAXED);
		return;
	}
	/* This run will not call it back, so the wheel must still wake the loop for it. */
	if (unlikely((int64_t)ticket->deadline_ns > loop->limit))
		twl_timeouts_offer_again(loop, key);
}

/* Move what is left of the batch to the queue. */
void twl_tickets_queue(struct tickwheel_timeouts *loop)
{
	struct twl_batch *batch = &loop->batch;

	for (const struct tickwheel_ticket *ticket = batch->next; ticket < batch->end; ticket++)
		queue_ticket(loop, ticket);
	twl_batch_clear(batch);
}

/* Returns the timeout of @ticket, or NULL unless it waits in the wheel for that very deadline. */
static inline struct tickwheel_timeout *timeout_of(const struct tickwheel_timeouts *loop,
						   const struct tickwheel_ticket *ticket,
						   const int64_t *word)
{
	struct tickwheel_timeout *timeout = loop->queue.slots[ticket->key].timeout;

	if (likely(!twl_ticket_is_stale(ticket, word) && timeout && timeout->place == PLACE_WHEEL))
		return timeout;
	return NULL;
}

/*
 * Drop the tickets at the front of the batch that have nothing to call back. Returns true if
 * the next one has a deadline up to @last.
 */
static inline always_inline bool begin_by(struct tickwheel_timeouts *loop, int64_t last)
{
	struct twl_batch *batch = &loop->batch;

	for (; !twl_batch_is_empty(batch); batch->next++) {
		if (timeout_of(loop, batch->next, twl_timeouts_word(loop, batch->next->key)))
			return (int64_t)batch->next->deadline_ns <= last;
		/* This queues nothing, but clears a leftover deadline. */
		queue_ticket(loop, batch->next);
	}
	return false;
}

bool twl_tickets_begin_by(struct tickwheel_timeouts *loop, int64_t last)
{
	return begin_by(loop, last);
}

/* Run up to @most callbacks from the batch, for deadlines up to @last. */
void twl_tickets_call_back(struct tickwheel_timeouts *loop, int64_t last, uint64_t most)
{
	/* A callback that finds the clock stepped back empties the batch. */
	for (; most && begin_by(loop, last); most--) {
		const struct tickwheel_ticket *ticket = loop->batch.next++;
		struct tickwheel_timeout *timeout = loop->queue.slots[ticket->key].timeout;

		twl_timeouts_deactivate(loop, timeout, twl_timeouts_word(loop, ticket->key));
		twl_timeout_fire(loop, timeout, ticket->deadline_ns);
	}
}
