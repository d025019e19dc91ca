// SPDX-License-Identifier: MIT
/* Sorts a batch of tickets, by merging the stretches that are in order already. See batch.h. */
#include "batch.h"

/*
 * Drop @ticket, whose key no timeout has, and clear that key. A wheel that came from
 * tickwheel_adopt() may still hold the deadlines of its previous user.
 */
static noinline void drop_ownerless(struct twl_batch *batch, const struct twl_queue *queue,
				    struct tickwheel_ticket *ticket)
{
	int64_t *word = &queue->words[twl_key_index(ticket->key)];

	if (!twl_ticket_is_stale(ticket, word))
		__atomic_store_n(word, 0, __ATOMIC_RELAXED);
	*ticket = *--batch->end;
}

/*
 * Start fetching the tickets' slots and then their timeouts, so that the misses overlap. Only
 * the first @keys keys have slots, but a prefetch cannot fault.
 */
static void find_timeouts(struct twl_batch *batch, const struct twl_queue *queue, uint32_t keys)
{
	const struct twl_slot *slots = queue->slots;
	struct tickwheel_ticket *ticket;

	for (ticket = batch->next; ticket < batch->end; ticket++)
		__builtin_prefetch(&slots[ticket->key]);
	for (ticket = batch->next; ticket < batch->end;) {
		if (likely(ticket->key < keys && slots[ticket->key].timeout))
			__builtin_prefetch(&slots[ticket++->key].timeout->order, 1);
		else
			drop_ownerless(batch, queue, ticket);
	}
}

static inline uint64_t order_of(const struct twl_slot *slots, const struct tickwheel_ticket *ticket)
{
	return slots[ticket->key].timeout->order;
}

static inline bool before(const struct twl_slot *slots, const struct tickwheel_ticket *a,
			  const struct tickwheel_ticket *b)
{
	if (a->deadline_ns != b->deadline_ns)
		return a->deadline_ns < b->deadline_ns;
	return order_of(slots, a) < order_of(slots, b);
}

/* Store where each sorted stretch begins, and then @count. Returns how many stretches there are. */
static size_t find_stretches(const struct twl_slot *slots, const struct tickwheel_ticket *tickets,
			     size_t count, uint16_t *starts)
{
	size_t stretches = 1;

	starts[0] = 0;
	for (size_t i = 1; i < count; i++) {
		starts[stretches] = i;
		stretches += before(slots, &tickets[i], &tickets[i - 1]);
	}
	starts[stretches] = count;
	return stretches;
}

/* Merge the stretch from @left to @middle with the one from there to @end, into @to. */
static inline void merge(const struct twl_slot *slots, const struct tickwheel_ticket *left,
			 const struct tickwheel_ticket *middle, const struct tickwheel_ticket *end,
			 struct tickwheel_ticket *to)
{
	const struct tickwheel_ticket *right = middle;

	while (left < middle && right < end)
		*to++ = before(slots, right, left) ? *right++ : *left++;
	while (left < middle)
		*to++ = *left++;
	while (right < end)
		*to++ = *right++;
}

/* Sort the batch. Afterwards each of its keys has a timeout, until a callback releases that. */
void twl_batch_sort(struct twl_batch *batch, const struct twl_queue *queue, uint32_t keys)
{
	struct tickwheel_ticket *from = batch->tickets, *to = from + BATCH_TICKETS;
	uint16_t starts[BATCH_TICKETS + 2];
	size_t count, stretches;

	find_timeouts(batch, queue, keys);
	count = batch->end - from;
	stretches = find_stretches(queue->slots, from, count, starts);
	while (stretches > 1) {
		struct tickwheel_ticket *spare = from;

		/* An odd stretch at the end is merged with an empty one. */
		starts[stretches + 1] = count;
		for (size_t i = 0; i < stretches; i += 2) {
			merge(queue->slots, from + starts[i], from + starts[i + 1],
			      from + starts[i + 2], to + starts[i]);
			starts[i / 2] = starts[i];
		}
		stretches = (stretches + 1) / 2;
		starts[stretches] = count;
		from = to;
		to = spare;
	}
	batch->next = from;
	batch->end = from + count;
}
